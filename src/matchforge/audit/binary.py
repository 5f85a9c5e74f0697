"""One library or program, read on any OS without loading it."""

import mmap
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import BinaryIO

from matchforge.audit.fatbin import DeviceCode, read_device_code
from matchforge.audit.libraries import is_msvc_runtime
from matchforge.audit.linkage import CorruptBinaryError, Data, Linkage, named_libraries
from matchforge.versions import numbers

MAGICS = (b"\x7fELF", b"MZ")

_STATIC_CUDART = b"CUDA driver version is insufficient for CUDA runtime version"
_STORE_CONSTANT = re.compile(rb"\xc7[\x00-\x03\x06\x07]([\x00-\xff][\x1b-\x4d])\0\0")  # mov dword [reg], n
_SYMBOL_VERSION = re.compile(r"([A-Z]+)_([0-9]{1,4}(?:\.[0-9]{1,4})*)")
_PYTHON_TAG = re.compile(r"(?:\.cpython-|\.cp|^python)(3[0-9]{1,2}t?)(?:m?-|\.dll$)", re.IGNORECASE)
_FIRST_STABLE_ABI = "3.2"
_GLIBC_FEATURES = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}


@dataclass(frozen=True)
class Binary:
    path: str  # inside its wheel, archive or directory
    linkage: Linkage
    by_name: tuple[str, ...]  # the libraries that its strings name, beyond its imports
    gpu: DeviceCode
    static_cudart: int | None  # the CUDA major of a runtime that is linked in, where only that tells

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def linked(self) -> tuple[str, ...]:
        """A library that patchelf took out of the imports still shows in the symbol versions."""
        link = self.linkage
        return tuple(dict.fromkeys((*link.imports, *link.delay_imports, *link.versions)))

    @cached_property
    def symbol_floors(self) -> dict[str, str]:
        """The newest version that it needs of GLIBC, GLIBCXX, CXXABI and so on."""
        names = (_GLIBC_FEATURES.get(name, name) for used in self.linkage.versions.values() for name in used)
        found = [match for name in names if (match := _SYMBOL_VERSION.fullmatch(name))]
        return {match[1]: match[2] for match in sorted(found, key=lambda match: numbers(match[2]))}

    @property
    def python_abi(self) -> str | None:
        """For an extension module: `cp312`, `cp313t`, `abi3`, or `unknown` if it does not say."""
        module = self.name.partition(".")[0]
        if f"PyInit_{module}" not in self.linkage.exports:
            return None
        for name in (self.name, *self.linkage.imports):
            if tagged := _PYTHON_TAG.search(name):
                return f"cp{tagged[1]}"
        is_stable = self.name.endswith(".abi3.so") or "python3.dll" in map(str.lower, self.linkage.imports)
        return "abi3" if is_stable else "unknown"

    @property
    def oldest_python(self) -> str:
        """For an abi3 module: the first Python whose stable ABI has every symbol that it imports."""
        import abi3info

        imported = self.linkage.undefined.union(*self.linkage.symbols.values())
        stable = {**abi3info.FUNCTIONS, **abi3info.DATAS}
        versions = [str(entry.added) for symbol, entry in stable.items() if symbol.name in imported]
        return max([_FIRST_STABLE_ABI, *versions], key=numbers)

    @property
    def msvc_runtime(self) -> str | None:
        return self.linkage.linker if any(map(is_msvc_runtime, self.linked)) else None


def read_binary(path: str, stream: BinaryIO, *, gpu: bool = True) -> Binary | None:
    """Read an open file that starts with one of MAGICS. `gpu=False` leaves its GPU code, the bulk, unread."""
    with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not (linkage := _read_linkage(stream, data)):
            return None
        known = {
            name.lower() for name in (*linkage.imports, *linkage.delay_imports, PurePosixPath(path).name)
        }
        by_name = sorted(name for name in named_libraries(data, linkage) if name.lower() not in known)
        code = read_device_code(data) if gpu else DeviceCode()
        cudart = _static_cudart(data, linkage) if gpu and not code.cuda else None
    return Binary(path, linkage, tuple(by_name), code, cudart)


def _read_linkage(stream: BinaryIO, data: Data) -> Linkage | None:
    try:
        if data[:2] == b"MZ":
            from matchforge.audit.pe import read_pe

            linkage: Linkage | None = read_pe(data)
        else:
            from matchforge.audit.elf import read_elf

            linkage = read_elf(stream, data)
    except (ImportError, CorruptBinaryError):
        raise
    except Exception as error:  # Given a broken file, both parsers raise errors of every kind.
        raise CorruptBinaryError(f"its headers are broken or cut short ({str(error)[:80]})") from None
    if linkage and any(end > len(data) for _, end in (*linkage.constants, *linkage.code)):
        raise CorruptBinaryError("it is cut short")
    return linkage


def _static_cudart(data: Data, linkage: Linkage) -> int | None:
    """The runtime has no version string. cudaRuntimeGetVersion stores a number such as 12080: find that."""
    if all(data.find(_STATIC_CUDART, *span) < 0 for span in linkage.constants):
        return None
    stored = {
        int.from_bytes(n, "little") for span in linkage.code for n in _STORE_CONSTANT.findall(data, *span)
    }
    majors = {number // 1000 for number in stored if number % 10 == 0 and number % 1000 < 100}
    return majors.pop() if len(majors) == 1 else None


@dataclass
class Contents:
    name: str  # of the wheel, archive, directory or library
    packaged: bool = True  # False for one library, whose neighbours are not known
    binaries: list[Binary] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # base names
    preloads: list[str] = field(default_factory=list)  # what its Python files load through ctypes
    damaged: dict[str, str] = field(default_factory=dict)  # the reason, by path

    @cached_property
    def file_names(self) -> set[str]:
        """A loader looks for a file of the name that was asked for, so a SONAME alone supplies nothing."""
        return {*self.links, *(binary.name for binary in self.binaries)}

    def holds(self, library: str) -> bool:
        if library.lower().endswith((".dll", ".pyd", ".exe")):
            return any(library.lower() == name.lower() for name in self.file_names)
        return library in self.file_names
