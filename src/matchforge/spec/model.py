"""The base of every model, and errors that name the file, the line and the key."""

import json
import re
from collections.abc import Generator
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, RootModel, ValidationError

from matchforge.errors import UsageError, did_you_mean
from matchforge.files import write_atomic
from matchforge.spec.document import Document, KeyPath, read_bytes


def matching(pattern: str, meaning: str) -> AfterValidator:
    """A validator for text. `meaning` says in an error what was expected."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {meaning}")
        return text

    return AfterValidator(check)


def _inside(text: str) -> str:
    path = PureWindowsPath(text)
    if path.drive or path.root or ".." in path.parts or "\0" in text:
        raise ValueError(f"{text!r} must be a relative path with no '..'")
    return text.replace("\\", "/")


NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9._+-]*"
Name = Annotated[str, matching(NAME_PATTERN, "a name of letters, digits and . _ + -")]
FileName = Annotated[str, matching(r"(?!\.+$)[^/\\:\x00-\x1f]+", "a plain file name")]
Sha256 = Annotated[str, matching(r"[0-9a-fA-F]{64}", "a sha256 of 64 hex digits"), AfterValidator(str.lower)]
Sha1 = Annotated[str, matching(r"[0-9a-fA-F]{40}", "40 hex digits"), AfterValidator(str.lower)]
Dotted = Annotated[str, matching(r"[0-9]+(\.[0-9]+)*", "a version such as 12.8")]
Keyword = Annotated[str, AfterValidator(str.lower), matching(r"[a-z0-9_]+", "one plain word")]
RelativePath = Annotated[str, AfterValidator(_inside)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True)


class OpenModel(Model):
    """A part of a stored file. A key from a later release is ignored, and kept when it is written."""

    model_config = ConfigDict(extra="allow")

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        yield from ((name, getattr(self, name)) for name in type(self).model_fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def json_start(self, last: str) -> str:
        """This object as JSON, up to the value of the key `last`, which the caller lays out."""
        return json.dumps(self.model_dump(mode="json", exclude={last}) | {last: 0}).removesuffix("0}")


def later_field(default: Any = None, **options: Any) -> Any:
    """A field that the first release lacks, and would refuse. It is written only where it is set."""
    return Field(default, exclude_if=lambda value: not value, **options)


class Stored(OpenModel):
    """A JSON file that outlives the release that wrote it."""

    FORMAT: ClassVar[int] = 1
    format: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_bytes(path), path)

    @classmethod
    def parse(cls, content: str | bytes, name: object) -> Self:
        data = parse_json(content, name)
        found = str(data.get("format") if isinstance(data, dict) else None).removesuffix(".0")
        if not re.fullmatch(r"[0-9]{1,9}", found):
            raise UsageError(
                f"{name} is not a {cls.__name__} file: it has no format number.", "Check the path."
            )
        if int(found) > cls.FORMAT:
            raise UsageError(
                f"{name} has format {found}; this matchforge reads up to {cls.FORMAT}.", "Upgrade matchforge."
            )
        return validate(cls, Document(Path(str(name)), data))

    def dumps(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n"

    def write(self, path: Path) -> None:
        write_atomic(path, self.dumps())


def parse_json(text: str | bytes, name: object) -> Any:
    """JSON with no repeated key. `name` is the file's, for errors."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise UsageError(f"{name}: duplicate key '{repeated}'.", "Keep one of them.")
        return mapping

    try:
        # Floats stay text, so an unquoted 12.10 is still 12.10.
        return json.loads(text, object_pairs_hook=unique, parse_float=str)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{name}:{error.lineno}: not JSON: {error.msg}.", "Fix it, or write it again."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 or UTF-16 text.", "Save the file as UTF-8.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{name} is nested too deeply or holds a huge number.", "Check the file.") from None


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], document: Document) -> M:
    """In all but a stored file, an unknown key is a mistake."""
    try:
        return model.model_validate(document.data, extra=None if issubclass(model, Stored) else "forbid")
    except ValidationError as failure:
        # A misspelt key is also a missing one, and in a union the deepest attempt is the intended one.
        error = max(failure.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    keys = _written_keys(document.data, error["loc"])
    problem, fix = error["msg"].removeprefix("Value error, "), "Correct that value."
    if error["type"] == "extra_forbidden":
        problem, fix = "unknown key", did_you_mean(str(keys[-1]), _keys_allowed(model, keys[:-1]))
    elif error["type"] == "missing":
        keys, problem, fix = (*keys, error["loc"][-1]), "this key is missing", "Add it."
    elif error["type"] == "literal_error":
        fix = did_you_mean(str(error["input"]), re.findall("'([^']*)'", error["ctx"]["expected"]))
    elif error["input"] is None:
        problem, fix = "this is empty", "Fill it in."
    elif error["type"] in ("model_type", "dict_type"):
        problem, fix = "expected `key: value` lines", "Check the indentation."
    elif error["type"] == "tuple_type":
        problem, fix = "expected a list", "Write [a, b], or one `- item` on each line."
    where = document.where(keys) if document.places else document.path
    raise UsageError(f"{where}: {'.'.join(map(str, keys)) or 'top level'}: {problem}.", fix)


def _written_keys(data: Any, location: KeyPath) -> KeyPath:
    """Pydantic's location without the names of union members, which are not in the file."""
    keys: list[str | int] = []
    for part in location:
        if isinstance(data, dict) and part in data or isinstance(data, list) and isinstance(part, int):
            data = data[part]  # type: ignore[index]
            keys.append(part)
    return tuple(keys)


def _keys_allowed(annotation: Any, keys: KeyPath) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if issubclass(annotation, RootModel):
            return _keys_allowed(annotation.model_fields["root"].annotation, keys)
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        if not keys:
            return set(fields)
        return _keys_allowed(fields[str(keys[0])].annotation, keys[1:]) if keys[0] in fields else set()
    remaining = keys[1:] if get_origin(annotation) in (tuple, dict) else keys
    return {key for member in get_args(annotation) for key in _keys_allowed(member, remaining)}
