"""Renders the files of `docker/` and `packer/`, and writes them out."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from matchforge.files import write_atomic
from matchforge.paths import package_data


def render_template(folder: str, name: str, /, **values: object) -> str:
    """Render one of the package's Jinja templates."""
    jinja = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    return jinja.from_string(shipped_text(folder, name)).render(values)


def shipped_text(folder: str, name: str) -> str:
    """Read a package data file with LF line ends, so that a Windows checkout gives the same image tag."""
    return (package_data(folder) / name).read_text(encoding="utf-8")


def write_files(files: Mapping[str, str], folder: Path) -> list[str]:
    """Write each text to its relative path under `folder`, and return the sorted paths."""
    for name, text in files.items():
        write_atomic(folder / name, text)
    return sorted(files)
