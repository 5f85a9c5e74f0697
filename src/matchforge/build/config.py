"""The build configuration, and the names that a target's expressions may use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from matchforge.compat.combination import Combination
from matchforge.compat.rules import violations
from matchforge.inputs.lock_requests import LockRequest, component_request, source_request, wheels_request
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Input
from matchforge.spec.target import LocalSource, Target
from matchforge.spec.template import Context, evaluate, expand
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import toolchain_context
from matchforge.toolchain.portable_msvc import MsvcChoice
from matchforge.versions import Arch, Version


@dataclass(frozen=True)
class LocalInput:
    """A directory or archive that the user gave in place of a locked input."""

    entry: Input
    path: Path


def expression_context(
    target: Loaded[Target],
    toolchain: Loaded[Toolchain],
    python: str,
    version: str = "",
    source: str = "",
    features: Mapping[str, bool] | None = None,
    arch: tuple[str, ...] = (),
) -> Context:
    """The names that a target's expressions may use. Each choice can depend on those before it."""
    return {
        **toolchain_context(toolchain.spec, python),
        "version": Version(version),
        "source": source,
        "features": {name: (features or {}).get(name, False) for name in target.spec.features},
        "extended": len(target.paths) > 1,
        "arch": arch,
        "cmake_arch": ";".join(map(_cmake_arch, arch)),
    }


def spec_for(target: Loaded[Target], context: Context) -> Target:
    """The target with the overlays whose conditions hold."""
    overlays = target.spec.overlays.items()
    return target.with_overlays(tuple(file for file, condition in overlays if evaluate(condition, context)))


def own_code(target: Loaded[Target], source: str, version: str) -> Path | None:
    """The directory that a target names as its source, in place of a download."""
    main = target.spec.sources[source].versions.get(version)
    if not isinstance(main, LocalSource):
        return None
    keys = ("sources", source, "versions", version, "folder")
    written_in, _ = target.document.places.get(keys, (target.paths[-1], 0))
    return written_in.parent / main.folder.replace("\\", "/")


@dataclass(frozen=True)
class BuildConfig:
    """One build with every choice made. `Resolver` makes it from a request, and planning reads only this."""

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
    signed: bool = False  # whether the settings' `sign` command runs on its binaries

    @cached_property
    def context(self) -> Context:
        """The names that the target's expressions may use in this build."""
        return expression_context(
            self.target, self.toolchain, self.python, self.version, self.source, self.features, self.arch
        )

    @cached_property
    def spec(self) -> Target:
        """The target, with the overlays that apply to this build."""
        return spec_for(self.target, self.context)

    @cached_property
    def versions(self) -> Combination:
        """The versions that this build combines, for the compatibility rules to check."""
        toolchain = self.toolchain.spec
        return Combination(
            os=toolchain.os,
            target=self.target.name,
            target_version=self.version,
            compiler=toolchain.compiler,
            msvc=toolchain.msvc,
            gcc=toolchain.gcc,
            python=None if self.any_python else self.python,
            arch=self.arch,
            cuda=self.product("cuda"),
            cudnn=self.product("cudnn"),
            tensorrt=self.product("tensorrt"),
            waived=tuple(self.target.spec.needs),
        )

    @cached_property
    def uses(self) -> tuple[str, ...]:
        """The names of the optional toolchain components that this build asks for."""
        return expand(self.spec.uses, self.context)

    def product(self, name: str) -> str | None:
        """The version of CUDA, cuDNN or TensorRT, if this build uses it."""
        return getattr(self.toolchain.spec, name) if name in self.uses else None

    @property
    def any_python(self) -> bool:
        """Whether one build serves every Python version."""
        return not self.spec.wheel or self.spec.wheel.any_python

    @property
    def builds_on_windows(self) -> bool:
        return self.toolchain.spec.runs_on == "windows"

    @property
    def own_code(self) -> Path | None:
        return own_code(self.target, self.source, self.version)

    @property
    def package_build_name(self) -> str:
        """For a package: the choices that may change what its back end asks for, as a key of its lock."""
        words = [self.toolchain.spec.os, self.python]
        if self.product("cuda"):
            words.append(f"cuda{self.product('cuda')}")
        words += [f"{name}{version}" for name, version in self.spec.axes.items()]
        words += sorted(name for name, on in self.features.items() if on)
        return " ".join(words)

    def unmet_need(self) -> str | None:
        """Why the target itself rules this build out, if it does."""
        for reason, condition in self.target.spec.needs.items():
            if not evaluate(condition, self.context):
                return reason
        reasons = [
            violation.reason
            for violation in violations(self.versions)
            if violation.level == "refuse" and "target" in violation.keys
        ]
        reasons += self._axis_refusals()
        return " ".join(reasons).removesuffix(".") or None

    def _axis_refusals(self) -> list[str]:
        """Why an axis cannot work with this CUDA or Python, as far as `check` has rules for it."""
        known = {name: version for name, version in self.spec.axes.items() if hasattr(self.versions, name)}
        if not known:
            return []
        versions: dict[str, Any] = {**known, "os": self.versions.os, "cuda": self.product("cuda")}
        found = violations(Combination(**versions, python=self.python))
        return [violation.reason for violation in found if violation.level == "refuse"]

    @property
    def version_is_locked(self) -> bool:
        """False for a version that is under `pinned`, or that only a local source has."""
        return self.version in self.spec.sources[self.source].versions

    def source_part(self) -> LockRequest:
        """The lock request for the source."""
        return self._with_lock_flags(
            source_request(self.source, self.spec.sources[self.source], self.version)
        )

    def build_wheels_part(self) -> LockRequest:
        """The lock request for the wheels in `build_requires`."""
        requirements = expand(self.spec.build_requires, self.context)
        request = wheels_request("build", requirements, self.toolchain.spec.runs_on, self.python)
        return self._with_lock_flags(request)

    def smoke_wheels_parts(self) -> dict[str, LockRequest]:
        """The lock requests for the smoke test's wheels, by Python version.

        A build that serves every Python may be tested with any, so it has a request for each.
        """
        requirements = expand(self.spec.smoke.requires, self.context)
        toolchain = self.toolchain.spec
        pythons = toolchain.pythons if self.any_python else (self.python,)
        return {
            python: self._with_lock_flags(wheels_request("smoke", requirements, toolchain.os, python))
            for python in pythons
        }

    def _with_lock_flags(self, request: LockRequest) -> LockRequest:
        """Add the flags that `lock` needs for a pinned version or an extra Python."""
        target = self.target.name if self.version_is_locked else f"{self.target.name}=={self.version}"
        python = "" if self.python in self.toolchain.spec.pythons else f" --python {self.python}"
        if self.version_is_locked and not python:
            return request
        return replace(request, lock_flags=f"--target {target}{python}")

    def parts(self) -> Iterator[LockRequest]:
        """Every lock request that the target's lock must satisfy for this build."""
        yield self.source_part()
        yield self.build_wheels_part()
        yield from self.smoke_wheels_parts().values()
        for name, tool in self.spec.tools.items():
            if evaluate(tool.when, self.context):
                yield component_request(f"{name} {self.toolchain.spec.runs_on}", tool, self.context)


def _cmake_arch(arch: str) -> str:
    """An architecture as CMAKE_CUDA_ARCHITECTURES has it: 8.6 is `86-real`, and 8.6+PTX is `86`."""
    parsed = Arch.parse(arch)
    number = parsed.name.replace(".", "")
    return number if parsed.ptx else f"{number}-real"
