"""A target under one set of choices, and the names that its expressions may use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from matchforge.inputs.parts import Part, component_part, source_part, wheels_part
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Input
from matchforge.spec.target import Folder, Target
from matchforge.spec.template import Context, Version, expand, holds
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.locked import toolchain_context
from matchforge.toolchain.portable_msvc import MsvcChoice

GPU_PRODUCTS = ("cuda", "cudnn", "tensorrt")


@dataclass(frozen=True)
class LocalInput:
    """A folder or archive that the user gave in place of a locked input."""

    entry: Input
    path: Path


@dataclass(frozen=True)
class Recipe:
    target: Loaded[Target]
    toolchain: Loaded[Toolchain]
    version: str
    python: str
    source: str
    arch: tuple[str, ...] = ()
    features: Mapping[str, bool] = field(default_factory=dict)
    build_number: int = 0
    local_source: LocalInput | None = None
    local_tensorrt: LocalInput | None = None
    msvc: MsvcChoice = MsvcChoice()
    installed_tools: str = ""  # a hash of the tools that come from this machine, MSVC aside
    depends_on_machine: bool = False  # False if the request, the specs and the locks alone decide the plan

    @cached_property
    def context(self) -> Context:
        return {
            **toolchain_context(self.toolchain.spec, self.python),
            "version": Version(self.version),
            "source": self.source,
            "features": {name: self.features.get(name, False) for name in self.target.spec.features},
            "arch": self.arch,
            "cmake_arch": ";".join(_cmake_arch(arch) for arch in self.arch),
        }

    @cached_property
    def uses(self) -> tuple[str, ...]:
        return expand(self.target.spec.uses, self.context)

    def product(self, name: str) -> str | None:
        """The version of CUDA, cuDNN or TensorRT, if this build uses it."""
        return getattr(self.toolchain.spec, name) if name in self.uses else None

    @property
    def any_python(self) -> bool:
        return not self.target.spec.wheel or self.target.spec.wheel.any_python

    @property
    def builds_on_windows(self) -> bool:
        return self.toolchain.spec.runs_on == "windows"

    @property
    def own_code(self) -> Path | None:
        """The folder that the target names as its source, in place of a download."""
        main = self.target.spec.sources[self.source].versions[self.version]
        if not isinstance(main, Folder):
            return None
        written_in, _ = self.target.document.places[
            "sources", self.source, "versions", self.version, "folder"
        ]
        return written_in.parent / main.folder.replace("\\", "/")

    def unmet_need(self) -> str | None:
        needs = self.target.spec.needs.items()
        return next((reason for reason, condition in needs if not holds(condition, self.context)), None)

    def source_part(self) -> Part:
        return source_part(self.source, self.target.spec.sources[self.source], self.version)

    def build_wheels_part(self) -> Part:
        requirements = expand(self.target.spec.build_requires, self.context)
        return wheels_part("build", requirements, self.toolchain.spec.runs_on, self.python)

    def smoke_wheels_parts(self) -> dict[str, Part]:
        """By Python version: a wheel that serves them all may be tested with any."""
        requirements = expand(self.target.spec.smoke.requires, self.context)
        pythons = self.toolchain.spec.pythons if self.any_python else (self.python,)
        return {
            python: wheels_part("smoke", requirements, self.toolchain.spec.os, python) for python in pythons
        }

    def parts(self) -> Iterator[Part]:
        """All that the target's lock must hold for this build."""
        yield self.source_part()
        yield self.build_wheels_part()
        yield from self.smoke_wheels_parts().values()
        for name, tool in self.target.spec.tools.items():
            if holds(tool.when, self.context):
                yield component_part(f"{name} {self.toolchain.spec.runs_on}", tool, self.context)


def _cmake_arch(arch: str) -> str:
    number = arch.removesuffix("+PTX").replace(".", "")
    return number if arch.endswith("+PTX") else f"{number}-real"
