"""The starting files of a new target, and JSON schemas for an editor."""

import json
import keyword
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from matchforge.errors import UsageError
from matchforge.files import atomic_path, walk_files, write_atomic
from matchforge.paths import pipeline_directories
from matchforge.spec.pipeline import Pipeline
from matchforge.spec.settings import Settings
from matchforge.spec.target import Target
from matchforge.spec.toolchain import Toolchain

MODELS: dict[str, type[BaseModel]] = {
    "target": Target,
    "toolchain": Toolchain,
    "pipeline": Pipeline,
    "settings": Settings,
}


def new_target(name: str) -> list[Path]:
    """A small library that builds as it stands."""
    module = name.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or keyword.iskeyword(module):
        raise UsageError(
            f"'{name}' cannot name a target.", "Use lower-case letters, digits and dashes: my-library"
        )
    directory = pipeline_directories()[0] / "targets" / name
    if directory.exists():
        raise UsageError(f"{directory} exists already.", "Choose another name, or edit that target.")
    with atomic_path(directory) as draft:
        for relative, template in walk_files(Path(__file__).with_name("starter")):
            text = template.read_text(encoding="utf-8").replace("@name@", name).replace("@module@", module)
            write_atomic(draft / relative.removesuffix(".in"), text)
    return [*(path for _, path in walk_files(directory)), *write_schemas()]


def write_schemas() -> list[Path]:
    paths = []
    for kind, model in MODELS.items():
        paths.append(pipeline_directories()[0] / "schemas" / f"{kind}.schema.json")
        write_atomic(paths[-1], json.dumps(schema(model), indent=1) + "\n")
    return paths


def schema(model: type[BaseModel]) -> dict[str, Any]:
    document: dict[str, Any] = _as_written(model.model_json_schema())
    return document | {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def _as_written(node: Any) -> Any:
    """An editor reads 12.10 and true as a number and a switch, and sees a file without what it `extends`."""
    if isinstance(node, list):
        return [_as_written(item) for item in node]
    if not isinstance(node, dict):
        return node
    loose = {
        key: _as_written(value) for key, value in node.items() if key != "required" or isinstance(value, dict)
    }
    if loose.get("additionalProperties") is True:  # Only a stored file may have unknown keys.
        loose["additionalProperties"] = False
    return loose | {"type": ["string", "number", "boolean"]} if node.get("type") == "string" else loose
