"""Derives a toolchain for a stack: the versions of CUDA, cuDNN and TensorRT that a user names.

It reads only the specs and data/stacks.yaml, and gives a draft, which `save_stack.py` locks and writes.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import yaml

from matchforge.compat.check import check, ensure
from matchforge.compat.combination import Combination
from matchforge.compat.rules import violations
from matchforge.errors import IncompatibleError, UsageError
from matchforge.paths import pipeline_directories
from matchforge.spec.document import Document, overlay, read_yaml
from matchforge.spec.load import Loaded, load_toolchain
from matchforge.spec.model import validate
from matchforge.spec.names import Layer, spec_files
from matchforge.spec.toolchain import Toolchain
from matchforge.versions import (
    PRODUCTS,
    Arch,
    Version,
    dotted,
    numbers,
    parse_arch,
    parse_cuda,
    parse_cudnn,
    parse_version,
)

Changes = dict[str, Any]  # a part of a toolchain's YAML


@dataclass(frozen=True)
class Stack:
    """The versions that are asked for. An empty one is left to the toolchain."""

    cuda: str = ""
    cudnn: str = ""
    tensorrt: str = ""

    @classmethod
    def parse(cls, cuda: str, cudnn: str, tensorrt: str) -> Self:
        """Parse the flags' values, in any form that `check` takes."""
        return cls(
            cuda=cuda and dotted(parse_cuda(cuda)),
            cudnn=cudnn and dotted(parse_cudnn(cudnn)),
            tensorrt=tensorrt and dotted(parse_version(tensorrt, "tensorrt", "10.9 or 8.6.1.6")),
        )

    def __bool__(self) -> bool:
        return bool(self.cuda or self.cudnn or self.tensorrt)

    def beyond(self, toolchain: Toolchain) -> Self:
        """The part of the stack that the toolchain does not have."""
        has = [name for name in PRODUCTS if _is_release(getattr(toolchain, name), getattr(self, name))]
        return replace(self, **dict.fromkeys(map(str, has), ""))


def derive_toolchain(stack: Stack, named: str, system: str) -> Loaded[Toolchain]:
    """Return a toolchain with this stack: an existing one, or a draft. Raises if there can be none.

    It extends the toolchain `named`, if there is one, and else the nearest shipped one for `system`.
    """
    given = load_toolchain(named) if named else None
    system = given.spec.os if given else system
    if system == "linux":  # conda-forge has one toolkit for each major.minor.
        stack = replace(stack, cuda=Version(stack.cuda).series)
    _refuse_conflicts(Combination(os=system, cuda=stack.cuda, cudnn=stack.cudnn, tensorrt=stack.tensorrt))
    base = _base(stack, given, system)
    missing = stack.beyond(base.spec)
    if not missing:
        return base
    name = _name(base, stack, missing)
    if name in spec_files("toolchain"):
        return _existing(name, stack)
    draft = make_draft(name, base, _changes(base, missing))
    ensure(Combination.of_toolchain(draft.spec))
    return draft


def nearest_toolchain(cuda: str, system: str) -> str:
    """Name the shipped toolchain that has this CUDA, or from which one with it would be derived."""
    return _base(Stack.parse(cuda, "", ""), None, system).name


@cache
def stack_facts(system: str) -> dict[str, Any]:
    """What data/stacks.yaml says for an OS."""
    facts: dict[str, Any] = read_yaml(Path(__file__).with_name("data") / "stacks.yaml").data[system]
    return facts


def _is_release(version: str | None, wanted: str) -> bool:
    """Whether `version` is a release of `wanted`, as 12.4.1 is of 12.4. Anything is one of nothing."""
    return numbers(version or "")[: len(numbers(wanted))] == numbers(wanted)


def _is_refused(versions: Combination) -> bool:
    return any(violation.level == "refuse" for violation in violations(versions))


def _refuse_conflicts(versions: Combination) -> None:
    """Raise for a refusal. Warnings wait until every version is known."""
    if check(versions).verdict == "refuse":
        ensure(versions)


def _base(stack: Stack, given: Loaded[Toolchain] | None, system: str) -> Loaded[Toolchain]:
    """The toolchain to extend. A shipped one gives way to the shipped one of the CUDA that is asked for."""
    shipped = stack_facts(system)["bases"]
    if given and given.name not in (*shipped, f"{system}-cpu"):
        if not given.spec.locked or "cuda" not in given.spec.components:
            lacks = "has no CUDA" if given.spec.locked else "uses what this machine has installed"
            raise UsageError(
                f"{given.name} {lacks}, so --cuda, --cudnn and --tensorrt cannot change it.",
                f"Leave --toolchain out, or name one such as {shipped[0]}.",
            )
        return given
    if given and given.spec.cuda and not stack.cuda:
        return given
    bases = [load_toolchain(name) for name in shipped]
    return max(bases, key=lambda base: _nearness(base.spec, stack))  # The first of equals is the newest.


def _nearness(base: Toolchain, stack: Stack) -> tuple[bool, ...]:
    """The sort key of a shipped toolchain for a stack. Higher is nearer."""
    missing = stack.beyond(base)
    same_series = _is_release(base.cuda, Version(stack.cuda).series)
    same_major = _is_release(base.cuda, Version(stack.cuda).major)
    libraries = Combination(os=base.os, cuda=base.cuda, cudnn=stack.cudnn, tensorrt=stack.tensorrt)
    has_archive = not missing.tensorrt or bool(_tensorrt_archives(base.os, base.cuda or "", stack.tensorrt))
    return not missing, same_series, same_major, not _is_refused(libraries), has_archive


def _name(base: Loaded[Toolchain], stack: Stack, missing: Stack) -> str:
    is_shipped = base.name in stack_facts(base.spec.os)["bases"]
    cuda = missing.cuda or Version(base.spec.cuda or "").series
    words = [base.spec.os if is_shipped else base.name, f"cuda{cuda}"]
    if missing.cudnn:
        words.append(f"cudnn{stack.cudnn}")
    if missing.tensorrt:
        words.append(f"trt{stack.tensorrt}")
    return "-".join(words)


def _existing(name: str, stack: Stack) -> Loaded[Toolchain]:
    """Load the toolchain that an earlier command wrote. The team may have edited it since."""
    toolchain = load_toolchain(name)
    if stack.beyond(toolchain.spec):
        raise UsageError(
            f"{toolchain.paths[-1]} does not have the versions in its name.",
            f"Rename that file, or build with --toolchain {name} alone.",
        )
    return toolchain


def _changes(base: Loaded[Toolchain], missing: Stack) -> list[Changes]:
    """What turns the base into a toolchain with the missing versions."""
    spec = base.spec
    cuda = spec.cuda or ""
    changes: list[Changes] = []
    if missing.cuda:
        cuda = _cuda_release(spec.os, missing.cuda)
        changes += [{"cuda": cuda, "arch": _default_arch(spec, cuda)}, _host_compiler(spec, cuda)]
    cudnn = missing.cudnn
    if Version(cuda).major != Version(spec.cuda or "").major:  # The base's libraries are for its own CUDA.
        cudnn = cudnn or _base(Stack(cuda=cuda), None, spec.os).spec.cudnn or ""
        changes.append({"tensorrt": None, "components": {"tensorrt": {"when": "tensorrt"}}})
    if cudnn:
        changes.append(_cudnn_wheel(spec, cuda, cudnn))
    if missing.tensorrt:
        changes.append(_tensorrt_archive(spec, cuda, missing.tensorrt))
    return changes


def _cuda_release(system: str, wanted: str) -> str:
    """The release to lock for a CUDA version."""
    releases = stack_facts(system)["cuda"]
    matching = [release for release in releases if _is_release(release, Version(wanted).series)]
    if matching:
        return wanted if len(numbers(wanted)) > 2 else str(matching[-1])
    raise not_available(f"CUDA {wanted}", system, [*shipped_cuda(system), *releases])


def shipped_cuda(system: str) -> list[str]:
    """The CUDA versions of the shipped toolchains."""
    return [load_toolchain(name).spec.cuda or "" for name in stack_facts(system)["bases"]]


def not_available(what: str, system: str, versions: list[str], other_fix: str = "") -> IncompatibleError:
    """The error for a version that cannot be had, with the `versions` that can."""
    series = sorted({Version(version).series for version in versions}, key=numbers)
    choices = f"Choose from {', '.join(series)}. " if series else ""
    return IncompatibleError(f"{what} cannot be had for {system.title()}.", f"{choices}{other_fix}".strip())


def _default_arch(base: Toolchain, cuda: str) -> str:
    """The base's architectures that this CUDA compiles for, with PTX for the newest."""
    names = [Arch.parse(arch).name for arch in parse_arch(base.arch)]
    usable = [name for name in names if not _is_refused(Combination(os=base.os, cuda=cuda, arch=(name,)))]
    return ",".join(usable) + "+PTX" if usable else ""


def _host_compiler(base: Toolchain, cuda: str) -> Changes:
    """No change if nvcc accepts the base's compiler, and else the first other one that it accepts."""
    own = Combination(os=base.os, cuda=cuda, gcc=base.gcc, msvc=base.msvc)
    options: list[Changes] = [{}, *stack_facts(base.os)["compilers"]]
    for changes in options:
        versions = replace(own, gcc=changes.get("gcc", base.gcc), msvc=changes.get("msvc", base.msvc))
        if not _is_refused(versions):
            return dict(changes)
    return {}  # The check of the draft then says which compiler it would need.


def _cudnn_wheel(base: Toolchain, cuda: str, version: str) -> Changes:
    """Take cuDNN from NVIDIA's wheel, as the package index has nearly every release for both systems."""
    if Version(cuda) < "11":
        raise not_available(f"cuDNN {version} for CUDA {cuda}", base.os, [base.cudnn or ""])
    component = {**_without_inputs(base, "cudnn"), **stack_facts(base.os)["cudnn"]}
    if "write" in component:
        major = Version(version).major
        component["write"] = {name: text.replace("MAJOR", major) for name, text in component["write"].items()}
    component["wheel"] = {
        "requirement": "nvidia-cudnn-cu{{ cuda.major }}=={{ cudnn }}.*",
        "subdir": "nvidia/cudnn",
    }
    return {"cudnn": version, "components": {"cudnn": component}}


def _tensorrt_archives(system: str, cuda: str, version: str = "") -> list[dict[str, str]]:
    """The known archives of a TensorRT version for this CUDA, oldest first."""
    archives = [
        archive for archive in stack_facts(system)["tensorrt"] if archive["cuda"] == Version(cuda).major
    ]
    return [archive for archive in archives if _is_release(archive["version"], version)]


def _tensorrt_archive(base: Toolchain, cuda: str, version: str) -> Changes:
    archives = _tensorrt_archives(base.os, cuda, version)
    if not archives:
        known = [archive["version"] for archive in _tensorrt_archives(base.os, cuda)]
        own_copy = "For another, download it from NVIDIA and give its path as --tensorrt."
        raise not_available(f"TensorRT {version} for CUDA {cuda}", base.os, known, own_copy)
    file = {"name": "tensorrt", **archives[-1]}
    del file["cuda"]
    component = {**_without_inputs(base, "tensorrt"), "files": [None, file]}
    return {"tensorrt": file["version"], "components": {"tensorrt": component}}


def _without_inputs(base: Toolchain, name: str) -> Changes:
    """Remove whatever a component of the base downloads."""
    if name not in base.components:
        raise UsageError(f"The toolchain has no component '{name}' to change.", "Leave --toolchain out.")
    removals = {"conda": [None], "files": [None], "redist": None, "wheel": None}
    return {key: removal for key, removal in removals.items() if getattr(base.components[name], key)}


def make_draft(name: str, base: Loaded[Toolchain], changes: list[Changes]) -> Loaded[Toolchain]:
    """Make the toolchain that its file will load as."""
    own: Changes = {"extends": base.name, "description": f"{base.name} with other versions"}
    components: dict[str, Changes] = {}
    for change in changes:
        own |= {key: value for key, value in change.items() if key != "components"}
        for component, keys in change.get("components", {}).items():
            components.setdefault(component, {}).update(keys)
    if components:
        own["components"] = components
    path = pipeline_directories()[0] / "toolchains" / f"{name}.yaml"
    top = Document(path, own)
    document = overlay(base.document, top)
    return Loaded(
        kind="toolchain",
        name=name,
        spec=validate(Toolchain, document),
        document=document,
        paths=(*base.paths, path),
        layers=(Layer(top),),
        draft=yaml.safe_dump(own, sort_keys=False, width=200),
    )
