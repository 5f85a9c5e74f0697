"""All that could be imported from a release still can, under the same name and with the same arguments.

To add a release's surface, run this file with that release on PYTHONPATH, and save what it prints.
"""

import ast
import dataclasses
import inspect
import json
import sys
from importlib import import_module
from pathlib import Path

import pytest
from invoke import Task
from pydantic import BaseModel

import matchforge

RELEASED = {
    f"{path.stem} {module}": (module, names)
    for path in Path(__file__).parent.glob("api-*.json")
    for module, names in json.loads(path.read_text() or "{}").items()
}


def parameters(function):
    """Such as `plan`, `offline=` for one with a default, and `*jobs` for one that takes only a keyword."""
    if inspect.isclass(function) and issubclass(function, BaseModel) and function is not BaseModel:
        function.model_rebuild()  # A model has no signature until it is first used.
    try:
        found = inspect.signature(function.body if isinstance(function, Task) else function).parameters
    except (TypeError, ValueError):
        return None
    fixed = (p for p in found.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return ["*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty) for p in fixed]


def member_names(cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return {*dir(cls), *fields, *getattr(cls, "model_fields", ()), *getattr(cls, "__annotations__", ())}


def accepts(now, then, by_keyword):
    """Whether every call that suited the parameters `then` suits `now`."""
    names = [name.strip("*=") for name in now]
    positional = [name.strip("=") for name in then if name[0] != "*"]
    in_place = by_keyword or [name.strip("=") for name in now[: len(positional)]] == positional
    were_required = {name.strip("*") for name in then if name[-1] != "="}
    required = {name.strip("*") for name in now if name[-1] != "="}
    return in_place and {name.strip("*=") for name in then} <= set(names) and required <= were_required


@pytest.mark.parametrize(("module", "names"), RELEASED.values(), ids=RELEASED)
def test_every_released_name_still_works(module, names):
    broken = []
    for dotted, then in names.items():
        name, _, member = dotted.partition(".")
        found = getattr(import_module(module), name, broken)
        if found is broken or member and not hasattr(found, member) and member not in member_names(found):
            broken.append(dotted)
        elif then is not None:
            now = parameters(getattr(found, member) if member else found)
            if not accepts(now, then.split(), by_keyword=isinstance(found, Task)):
                broken.append(f"{dotted}({then}) is now {now}")
    assert broken == []


def surface(module, path):
    def described(value):
        found = parameters(value) if callable(value) else None
        return None if found is None else " ".join(found)

    def defined(body):
        for node in body:
            targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
            names = [n.id for t in targets if t for n in ast.walk(t) if isinstance(n, ast.Name)]
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign):
                yield from ((name, node) for name in names or [node.name] if name[0] != "_")

    loaded = import_module(module)
    names = dict.fromkeys(getattr(loaded, "__all__", ()))
    for name, node in defined(ast.parse(path.read_text()).body):
        value = getattr(loaded, name)
        names[name] = described(value) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None
        for member, inner in defined(node.body) if isinstance(node, ast.ClassDef) else ():
            is_method = isinstance(inner, ast.FunctionDef)
            names[f"{name}.{member}"] = described(getattr(value, member)) if is_method else None
    return names


if __name__ == "__main__":
    root = Path(matchforge.__file__).parent
    lines = []
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root.parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        # The smoke test's own files import each other by bare names, and so only run as scripts.
        if not any(part[0] == "_" for part in module.split(".")) and ".smoke.payload." not in module:
            lines.append(f"{json.dumps(module)}: {json.dumps(surface(module, path))}")
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
