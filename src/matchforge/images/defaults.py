"""`pipelines/images/images.yaml`: what images hold besides the toolchain."""

from functools import reduce
from typing import Literal

from pydantic import Field

from matchforge.paths import pipeline_directories
from matchforge.spec.document import overlay, read_yaml
from matchforge.spec.lock import Input
from matchforge.spec.model import Model, Name, RelativePath, validate


class Probe(Model):
    """How to read a component's version once it is installed."""

    path: RelativePath = Field(description="A pattern, in the component's directory.")
    arguments: tuple[str, ...] = Field((), description="Given, the file is run; otherwise it is read.")
    parts: tuple[str, ...] = Field(min_length=1, description="Expressions whose groups make the version.")


class ImageDefaults(Model):
    base: dict[Literal["linux", "windows"], str]
    runner: Input
    probes: dict[Name, Probe] = {}


def load_defaults() -> ImageDefaults:
    paths = (directory / "images" / "images.yaml" for directory in reversed(pipeline_directories()))
    documents = (read_yaml(path) for path in paths if path.is_file())
    return validate(ImageDefaults, reduce(overlay, (found for found in documents if found.data is not None)))
