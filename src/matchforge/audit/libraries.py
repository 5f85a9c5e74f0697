"""What a library's file name says: whose it is, and of which release. The facts are in `data/`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from matchforge.spec.document import read_yaml
from matchforge.spec.lock import Input
from matchforge.spec.manifest import BuildMetadata, ToolchainFacts
from matchforge.spec.model import Dotted, Model, validate
from matchforge.spec.report import RuntimeLibrary
from matchforge.versions import Product, dotted, numbers

_DATA = Path(__file__).with_name("data")
_CUDA_MAJORS = range(5, 40)
_SO = re.compile(r"lib(?P<stem>.+?)\.so(?:\.(?P<number>[0-9]{1,4})(?P<rest>(?:\.[0-9]+)*))?")
_DLL = re.compile(r"(?P<stem>.+?)(?:64|32)?(?:_(?P<number>[0-9]{1,4})(?P<rest>(?:[._][0-9]+)*))?\.dll")
_REPAIR_HASH = re.compile(r"(-[0-9a-f]{8,32})+(?=\.)")  # auditwheel and delvewheel rename what they bundle


class Family(Model):
    stems: tuple[str, ...]
    product: Product
    archive: str
    wheel: str | None = None
    wheels_from: int = 0
    abi: dict[int, tuple[int, ...]] = {}
    unversioned: frozenset[int] = frozenset()

    def numbers(self, major: int) -> tuple[int, ...]:
        """The numbers that its file names carry in that major release of the product."""
        if major in self.abi or not self.abi or major < max(self.abi):
            return self.abi.get(major, (major,))
        return ()


class Nvidia(Model):
    families: tuple[Family, ...]
    wheel_suffix: dict[Product, dict[int, str]]
    wheels_from: dict[Product, Dotted]
    driver: tuple[str, ...]
    cuda_of_ptx: dict[int, frozenset[int]]


class Platforms(Model):
    system: dict[str, tuple[str, ...]]
    msvc_runtime: tuple[str, ...]
    debug_runtime: tuple[str, ...]
    manylinux: dict[Dotted, dict[str, Dotted]]
    manylinux_aliases: dict[str, Dotted]


@cache
def nvidia() -> Nvidia:
    return validate(Nvidia, read_yaml(_DATA / "nvidia.yaml"))


@cache
def platforms() -> Platforms:
    return validate(Platforms, read_yaml(_DATA / "platforms.yaml"))


@dataclass(frozen=True)
class NvidiaLibrary:
    stem: str
    family: Family
    number: int | None  # the version in its name
    majors: frozenset[int]  # the releases of its product that have a file of this name; empty if not known

    @property
    def product(self) -> Product:
        return self.family.product


def _plain(name: str) -> str:
    return _REPAIR_HASH.sub("", name.lower())


def matches(name: str, patterns: Iterable[str]) -> bool:
    plain = _plain(name)
    return any(fnmatchcase(plain, pattern) for pattern in patterns)


@cache
def identify(name: str) -> NvidiaLibrary | None:
    """Which library of CUDA, cuDNN or TensorRT this is, if any."""
    match = _SO.fullmatch(_plain(name)) or _DLL.fullmatch(_plain(name))
    if not match or not (
        family := next((f for f in nvidia().families if matches(match["stem"], f.stems)), None)
    ):
        return None
    if not match["number"]:
        majors = family.unversioned if match.re is _DLL else frozenset()
        return NvidiaLibrary(match["stem"], family, None, majors)
    return NvidiaLibrary(match["stem"], family, *_release(family, int(match["number"]), match["rest"]))


def _release(family: Family, number: int, rest: str) -> tuple[int | None, frozenset[int]]:
    if number >= 2000:  # CUPTI's DLLs are named by year
        return None, frozenset()
    if family.product != "cuda":
        return number, frozenset({number})
    if number >= 50:  # cudart64_110.dll, cufft64_90.dll: the toolkit's major and minor
        return number // 10, frozenset({number // 10})
    if rest == ".0":  # likewise libcufft.so.10.0
        return number, frozenset({number})
    return number, frozenset(major for major in _CUDA_MAJORS if number in family.numbers(major))


def is_driver(name: str) -> bool:
    return matches(name, nvidia().driver)


def is_msvc_runtime(name: str) -> bool:
    return matches(name, platforms().msvc_runtime)


def is_debug_runtime(name: str) -> bool:
    return matches(name, platforms().debug_runtime)


def is_system(name: str) -> bool:
    """Whether the OS, its C++ runtime or the interpreter supplies it."""
    listed = any(matches(name, names) for names in platforms().system.values()) or is_msvc_runtime(name)
    return listed and not is_debug_runtime(name) and _plain(name) == name.lower()


def suppliers(
    libraries: Iterable[str], label: BuildMetadata, archives: Mapping[str, Input]
) -> tuple[RuntimeLibrary, ...]:
    """`archives` holds the toolchain's locked vendor files by name. What has no supplier is left out."""
    names = sorted(set(libraries), key=lambda name: (name.lower(), name))
    return tuple(filter(None, (_supplier(name, label.toolchain, archives) for name in names)))


def _supplier(name: str, toolchain: ToolchainFacts, archives: Mapping[str, Input]) -> RuntimeLibrary | None:
    if is_driver(name):
        return RuntimeLibrary(library=name, supplier="driver")
    if known := identify(name):
        version = getattr(toolchain, known.product)
        if not version or (known.majors and numbers(version)[0] not in known.majors):
            return None
        if wanted := requirement(known, toolchain.cuda or "", version):
            return RuntimeLibrary(library=name, supplier="wheel", requirement=wanted)
        installer = archives.get("cuda") if known.product == "cuda" else None
        if archive := archives.get(known.family.archive) or installer:
            return RuntimeLibrary(library=name, supplier="archive", archive=archive.identity())
    # A build with the machine's own toolchain is linked to the machine's own libraries.
    if is_system(name) or not (toolchain.locked or is_debug_runtime(name)):
        return RuntimeLibrary(library=name, supplier="os")
    return None


def requirement(library: NvidiaLibrary, cuda: str, version: str) -> str | None:
    """What pip installs for a library of `version` of its product, or None where NVIDIA has no such wheel."""
    family, rules = library.family, nvidia()
    if not (family.wheel and cuda and library.number):
        return None
    suffix = rules.wheel_suffix[family.product].get(numbers(cuda)[0])
    too_old = _before(cuda, rules.wheels_from["cuda"]) or _before(version, rules.wheels_from[family.product])
    if suffix is None or too_old or numbers(cuda)[0] < family.wheels_from:
        return None
    # Where its version follows the product's, an older minor may lack a symbol that the build links to.
    floor = library.number if family.abi else dotted(numbers(version)[:2])
    return f"{family.wheel}{suffix}>={floor},<{library.number + 1}"


def _before(version: str, first: str) -> bool:
    """A bare major stands for its newest release."""
    return numbers(version) < numbers(first)[: len(numbers(version))]
