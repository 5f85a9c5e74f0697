"""Gets an image into the engine: one that is there, else the registry's, else a new one."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import psutil

from matchforge.errors import OperationError, PrerequisiteError
from matchforge.files import locked
from matchforge.images import limits, registry
from matchforge.images.contents import ImageContents, choose_contents
from matchforge.images.context import build_context
from matchforge.images.dockerfile import COMPONENTS_LABEL, DockerImage, LocalImage
from matchforge.images.engine import Engine, engine_faults, follow
from matchforge.paths import cache_dir
from matchforge.spec.lock import Input
from matchforge.spec.settings import Images, load_settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImageProvider:
    engine: Engine
    offline: bool = False
    local: Mapping[Input, Path] = field(default_factory=dict)  # inputs that the user gave as a path

    @cached_property
    def settings(self) -> Images:
        return load_settings().images

    def exactly(self, image: DockerImage) -> Literal["reused", "pulled", "built"]:
        with locked(cache_dir() / "images" / image.version, f"making {image.tag}"):
            if self.engine.inspect(image.tag):
                return "reused"
            if self._pull(image):
                return "pulled"
            self._build(image)
        return "built"

    def at_least(self, image: DockerImage) -> str:
        """The name of an image that holds these components. What no image holds is added to the nearest."""
        if self.nearest(image).layers:
            whole = replace(image, contents=choose_contents(image.contents.toolchain))
            own = (c for c in image.contents.components if c.folder in whole.folders)
            part = replace(image, contents=ImageContents.of(image.contents.toolchain, own))
            if self.nearest(part).layers and not self._pull(part):
                self._pull(whole)
        image = self.nearest(image)
        if image.parent and not image.layers:
            return image.parent.reference
        self.exactly(image)
        return image.tag

    def nearest(self, image: DockerImage) -> DockerImage:
        """The image, on top of whichever of the engine's holds most of it, and nothing out of date."""
        current = image.folders | choose_contents(image.contents.toolchain).folders
        fitting = (
            held
            for held in self._held(image)
            if held.folders >= image.folders or held.folders <= current and held.folders & image.folders
        )
        best = max(
            fitting, key=lambda held: (len(held.folders & image.folders), -len(held.folders)), default=None
        )
        return replace(image, parent=best)

    def _held(self, image: DockerImage) -> Iterator[LocalImage]:
        with engine_faults("list its images"):
            listed = self.engine.api.images(filters={"label": COMPONENTS_LABEL})
        for found in listed:
            directories = frozenset(found["Labels"][COMPONENTS_LABEL].split())
            # The tag proves the base and the scripts. Labels alone are inherited by anyone's derived image.
            ending = f":{image.version_with(directories)}"
            yield from (
                LocalImage(tag, directories) for tag in found["RepoTags"] or () if tag.endswith(ending)
            )

    def _pull(self, image: DockerImage) -> bool:
        if self.offline or not self.settings.registry or image.parent:
            return False
        return registry.pull_if_there(self.engine, image, self.settings)

    def _build(self, image: DockerImage) -> None:
        logger.info(f"Building the image {image.tag}.")
        options = self._build_options(self._base(image.parent.reference if image.parent else image.base))
        with build_context(image, self.local, self.offline) as context, engine_faults(f"build {image.tag}"):
            events = self.engine.api.build(
                fileobj=context,
                custom_context=True,
                tag=image.tag,
                rm=True,
                forcerm=True,
                decode=True,
                **options,
            )
            if error := follow(events):
                raise OperationError(
                    f"The image did not build: {error}", "The lines above say why. Finished layers are kept."
                )

    def _build_options(self, base: Mapping[str, Any]) -> dict[str, object]:
        """The builder has no storage option: on Windows it gives its containers 127 GB by itself."""
        if not (isolation := limits.isolation(self.engine.info, base, self.settings)):
            return {"network_mode": "none"}
        free = psutil.virtual_memory().available / limits.GIB
        memory = limits.memory_gib(self.engine.info, free, self.settings) * limits.GIB
        return {"isolation": isolation, "container_limits": {"memory": memory}}

    def _base(self, reference: str) -> Mapping[str, Any]:
        if found := self.engine.inspect(reference):
            return found
        error = "--offline was given" if self.offline else registry.pull(self.engine, reference)
        if found := self.engine.inspect(reference):
            return found
        raise PrerequisiteError(
            f"Cannot pull the base image {reference}: {error}",
            "Check the network, or set `images.base` in matchforge.yaml to one that the engine can get.",
        )
