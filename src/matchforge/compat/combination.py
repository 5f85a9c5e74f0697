"""What is to be checked, and what it may stand for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from matchforge import versions
from matchforge.compat.facts import facts, product_facts, target_file
from matchforge.versions import Arch, Numbers, Span, dotted, numbers, parse_version, spans

if TYPE_CHECKING:
    from matchforge.spec.toolchain import Toolchain

_RELEASE = re.compile(r"v?[0-9]{1,4}(\.[0-9]{1,9})*(\.[x*])?([-+.]?(rc|post|dev|cu|cpu).*)?")


@dataclass(frozen=True)
class Combination:
    """Versions as people write them. What is left out is not checked."""

    os: str | None = None
    target: str | None = None
    target_version: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    tensorrt: str | None = None
    msvc: str | None = None
    gcc: str | None = None
    clang: str | None = None
    driver: str | None = None
    python: str | None = None
    torch: str | None = None
    arch: tuple[str, ...] = ()
    prebuilt: bool = False
    compiler: str | None = None  # gcc, msvc or mingw; only for the versions of a real toolchain
    waived: tuple[str, ...] = ()  # the `why` of each rule that the target's `needs` replaces

    @classmethod
    def of_toolchain(cls, toolchain: "Toolchain") -> "Combination":
        """All that a toolchain holds, whatever is built with it."""
        return cls(**toolchain.model_dump(include={"os", "gcc", "msvc", *versions.PRODUCTS}))


@dataclass(frozen=True, eq=False)  # Hashed by identity: the readers below are cached, and so are verdicts.
class Value:
    """One version, and every release that it may mean: `VS2022` means fifteen."""

    shown: str
    readings: tuple[Span | str, ...]
    known: bool = True


@dataclass
class ParsedCombination:
    """A combination read into values, by the keys that rules use."""

    values: dict[str, Value]
    gpus: list[dict[str, Value]]
    systems: tuple[str, ...]
    files: list[str]
    waived: tuple[str, ...] = ()


@lru_cache(maxsize=1024)
def word(text: str, shown: str = "") -> Value:
    return Value(shown or text, (text,))


def parse_msvc(text: str) -> tuple[Span, str]:
    """The toolsets behind `14.39`, `19.39`, `1939`, `17.9`, `VS2022` or `v143`, and a name for them."""
    studio = facts("cuda")["visual_studio"]
    # In "Visual Studio 17 2022" and "VS 2022 17.9" the most exact number counts.
    found = re.findall(r"[0-9]+(?:\.[0-9]+)+", text) or re.findall(r"(?i)(?<![x0-9])(?<!update )[0-9]+", text)
    version = parse_version(found[-1] if found else text, "msvc", "14.39, 19.39, 17.9, VS2022 or v143")
    toolsets = _toolsets(version, studio)
    name = versions.in_words(toolsets)
    same = name == text.strip() or text.strip().startswith(f"{name}.")
    return spans(toolsets)[0], name if same else f"{text.strip()} (toolset {name})"


def _toolsets(version: Numbers, studio: dict[str, dict[str, str]]) -> str:
    major, first = version[0], str(version[0])
    if len(version) == 1:
        year = studio["platform_toolsets"].get(first) or studio["majors"].get(first) or first
        if major in (14, 19):
            return "14"
        if year in studio["years"]:
            return studio["years"][year]
        if not re.fullmatch("1[6-9][0-9]{2}([0-9]{5})?", first):
            return first
        return _from_compiler(int(first[:2]), int(first[2:4]))
    if major == 19 or version[:2] == (18, 0) and version[2:] > (999,):
        return _from_compiler(major, version[1])
    if major == 14 and 0 < version[1] < 5:  # 14.2 is how CMake and Boost name all of 14.2x
        return "14.30..14.44" if version[1] == 3 else f"14.{version[1]}0..14.{version[1]}9"
    if major == 18 and version[1]:  # which 18.x brought 14.51 is not known
        return studio["years"]["2026"]
    return studio["updates"].get(dotted(version[:2]), dotted(version[:2]))


def _from_compiler(major: int, minor: int) -> str:
    return f"14.{minor}" if major == 19 else f"{major - 6}.0"


def _numbers(key: str, examples: str) -> Callable[[str], Numbers]:
    return lambda text: parse_version(text, key, examples)


_PARSERS: dict[str, Callable[[str], Numbers]] = {
    "target": _numbers("target", "NAME==1.21.0"),
    "cuda": versions.parse_cuda,
    "cudnn": versions.parse_cudnn,
    "tensorrt": _numbers("tensorrt", "10.9 or 8.6.1.6"),
    "gcc": _numbers("gcc", "13 or 13.4.0"),
    "clang": _numbers("clang", "18 or 18.1.8"),
    "driver": versions.parse_driver,
    "python": versions.parse_python,
    "torch": lambda text: versions.parse_torch(text)[0],
    "arch": lambda text: Arch.parse(text).capability,
}


@lru_cache(maxsize=4096)
def read_value(key: str, text: str, target: str | None = None) -> Value:
    subject = product_facts(key, target)
    if key == "msvc":
        span, name = parse_msvc(text)
    else:
        version = _PARSERS[key](text)
        span, name = Span.of(version), text.strip() if key in ("driver", "arch") else dotted(version)
    inside = tuple(release for release in subject.releases.values() if release.within((span,)))
    known = bool(inside) or span.within(subject.known) is not False
    return Value(f"{subject.label} {name}", inside or (span,), known)


def parse_combination(given: Combination) -> ParsedCombination:
    file = target_file(given.target) if given.target else None
    values = {
        key: read_value(key, text)
        for key in (*versions.PRODUCTS, "msvc", "gcc", "clang", "driver", "python", "torch")
        if (text := getattr(given, key))
    }
    values["use"] = word("prebuilt" if given.prebuilt else "source")
    if given.compiler:
        values["compiler"] = word(given.compiler)
        values["device"] = word("cuda") if given.cuda else word("cpu", "the CPU")
    if given.target:
        values["torch_extension"] = word(facts(file).get("torch_extension", "false") if file else "false")
        values["target"] = _target(given.target, (given.target_version or "").strip(), file)
    if given.torch and (built_for := versions.parse_torch(given.torch)[1]) is not None:
        values["torch_cuda"] = _torch_cuda(values["torch"], built_for)
    gpus = [
        {"arch": read_value("arch", str(arch)), "suffix": word(arch.suffix)}
        for arch in map(Arch.parse, versions.parse_arch(",".join(given.arch)))
    ]
    return ParsedCombination(
        values, gpus, _systems(given), ["cuda", "libraries", *([file] if file else [])], given.waived
    )


@lru_cache(maxsize=1024)
def _target(name: str, version: str, file: str | None) -> Value:
    if not file:
        return Value(f"the target {name}", (), known=False)
    target = product_facts("target", file)
    if not target.releases:
        return Value(target.label, (Span.of(numbers(version)),))
    if not version:
        return Value(target.label, tuple(target.releases.values()))
    if _RELEASE.fullmatch(version):
        return read_value("target", version, file)
    return Value(f"{name} {version}", (), known=False)  # a branch or a commit


@lru_cache(maxsize=1024)
def _torch_cuda(torch: Value, built_for: Numbers) -> Value:
    if not built_for:
        return word("cpu", f"{torch.shown} for the CPU")
    cuda = read_value("cuda", dotted(built_for))
    return Value(f"{torch.shown} for {cuda.shown}", cuda.readings, cuda.known)


def _systems(given: Combination) -> tuple[str, ...]:
    if given.os:
        return (versions.parse_os(given.os),)
    if given.msvc:
        return ("windows",)
    if given.gcc or given.clang or given.driver and len(versions.parse_driver(given.driver)) == 3:
        return ("linux",)
    return ("linux", "windows")
