"""What a library's file name says: whose it is, and of which release. The facts are in `data/`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from matchforge.compat.versions import Product
from matchforge.spec.document import read_yaml
from matchforge.spec.model import Dotted, Model, validate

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
