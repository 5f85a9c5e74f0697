"""Versions, ranges of versions and GPU architectures, as people write them."""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from matchforge.errors import UsageError

Numbers = tuple[int, ...]
Product = Literal["cuda", "cudnn", "tensorrt"]
# NVIDIA's products that a build can use: their keys in specs and flags, and their names.
PRODUCTS: dict[Product, str] = {"cuda": "CUDA", "cudnn": "cuDNN", "tensorrt": "TensorRT"}
_ANY = sys.maxsize
# The updates of 10.1 are told apart by build number, unlike those of other toolkits.
_BUILDS: dict[Numbers, Numbers] = {
    (10, 1, 0): (10, 1, 105),
    (10, 1, 1): (10, 1, 168),
    (10, 1, 2): (10, 1, 243),
}
_NUMBER = r"[0-9]{1,9}"
_LEADING_NUMBERS = re.compile(r"[vV]?([0-9]+(?:\.[0-9]+)*)")
_DOTTED = re.compile(rf"[a-z+_ -]*?(?:==?)?({_NUMBER}(?:\.{_NUMBER})*)(?:\.[x*])*(?:[-+_ ~].*|\.?[a-z].*)?")
_ARCH = re.compile(
    r"(sm_?|compute_?|cc)?(?:([1-9][0-9]?)\.([0-9])|([2-9]|[1-9][0-9])([0-9]))([af]?)(\+ptx|-virtual|-real)?"
)


class Span(NamedTuple):
    """Every release from `low` to `high`. `12.4` is a span too: it stands for each 12.4.x."""

    low: Numbers
    high: Numbers

    @classmethod
    def of(cls, first: Numbers, last: Numbers | None = None) -> "Span":
        low = first
        while low and not low[-1]:
            low = low[:-1]
        return cls(low, (*(first if last is None else last), _ANY))

    def within(self, allowed: "tuple[Span, ...]") -> bool | None:
        """None where some of its releases are allowed and some are not."""
        if any(span.low <= self.low and self.high <= span.high for span in allowed):
            return True
        return None if any(span.low <= self.high and self.low <= span.high for span in allowed) else False


class Version(str):
    """Text that orders by its numbers. Empty stands for absent: it is false, and neither older nor newer."""

    @property
    def numbers(self) -> tuple[int, ...]:
        return numbers(self)

    @property
    def major(self) -> str:
        return self.split(".")[0]

    @property
    def series(self) -> str:
        """Major and minor."""
        return ".".join(self.split(".")[:2])

    def _compare(self, other: object) -> int:
        if not isinstance(other, str | int):
            raise TypeError(f"put the version {other} in quotes")
        theirs = Version(other).numbers
        # Compared as far as the other side is written: 1.21.1 is not newer than '1.21'.
        ours = (*self.numbers, 0, 0, 0)[: len(theirs)]
        return (ours > theirs) - (ours < theirs)

    def __lt__(self, other: object) -> bool:
        return bool(self) and self._compare(other) < 0

    def __le__(self, other: object) -> bool:
        return bool(self) and self._compare(other) <= 0

    def __gt__(self, other: object) -> bool:
        return bool(self) and self._compare(other) > 0

    def __ge__(self, other: object) -> bool:
        return bool(self) and self._compare(other) >= 0


def numbers(text: str) -> Numbers:
    """The leading numbers of a version: (1, 21, 0) for `1.21.0rc1`, and none for an empty text."""
    found = _LEADING_NUMBERS.match(text)
    return tuple(map(int, found[1].split("."))) if found else ()


def split_target(text: str) -> tuple[str, str]:
    """`NAME` or `NAME==VERSION`, as every command takes it after --target. The version may be empty."""
    name, _, version = text.partition("==")
    version = version.strip()
    return name.strip(), version[1:] if re.match("[vV][0-9]", version) else version


def dotted(version: Numbers) -> str:
    return ".".join(map(str, version))


@lru_cache(maxsize=1024)
def spans(text: str) -> tuple[Span, ...]:
    """The rule files' ranges, ends included: `11.8`, `11.0..12.3`, `..12`, `10.5..`, joined by commas.

    Words among them, such as `absent`, are left out.
    """
    ends = [part.strip().split("..") for part in text.split(",") if part and not part.strip()[0].isalpha()]
    return tuple(Span.of(numbers(pair[0]), numbers(pair[-1])) for pair in ends)


def in_words(text: str) -> str:
    """A range of the rule files, for a message."""

    def one(part: str) -> str:
        first, dots, last = part.strip().partition("..")
        if not dots:
            return first
        return (
            f"{first} to {last}" if first and last else f"{first} or newer" if first else f"{last} or older"
        )

    *others, last = map(one, text.removeprefix("cpu, ").split(","))
    return f"{', '.join(others)} or {last}" if others else last


def parse_version(text: str, key: str, examples: str) -> Numbers:
    """The numbers in `v9.1`, `gcc-13`, `12.x`, `1.21.0rc1` or `11.4.0-1ubuntu1`."""
    if not (match := _DOTTED.fullmatch(text.strip().lower()[:200])):
        raise UsageError(f"Cannot read {text[:80]!r} as a version for --{key}.", f"Write it like {examples}.")
    return numbers(match[1])


def parse_cuda(text: str) -> Numbers:
    """`12.4.1`, `v11.3`, `cu124`, `cuda-12-4`, `12.4 Update 1`, or the runtime's own `12040`."""
    plain = re.sub(r"\s*update\s*|(?<=[0-9])[-_u](?=[0-9])", ".", text.lower())
    version = parse_version(plain, "cuda", "12.4, 12.4.1 or cu124")
    if len(version) == 1 and version[0] >= 1000:
        return version[0] // 1000, version[0] % 1000 // 10
    if len(version) == 1 and version[0] >= 50:
        return divmod(version[0], 10)
    return _BUILDS.get(version, version)


def parse_cudnn(text: str) -> Numbers:
    """`9.1.0.70`, or the number that `cudnnGetVersion` returns: `8907`, `90100`."""
    version = parse_version(text, "cudnn", "9, 8.9.7 or 90100")
    if len(version) > 1 or version[0] < 1000:
        return version
    major, rest = divmod(version[0], 10000 if version[0] >= 90000 else 1000)
    return major, *divmod(rest, 100)


def parse_driver(text: str) -> Numbers:
    """`550.54.15`, `R550`, or Device Manager's `31.0.15.5161`, whose last five digits are 551.61."""
    version = parse_version(text, "driver", "550.54.15 or 551.61")
    if len(version) == 4 and version[0] < 100:
        return divmod(version[2] % 10 * 10000 + version[3], 100)
    return version


def parse_python(text: str) -> Numbers:
    """`3.12`, `3.12.4`, `cp312` or `py38`."""
    version = parse_version(text, "python", "3.12 or cp312")
    digits = str(version[0])
    return (int(digits[0]), int(digits[1:])) if len(version) == 1 and len(digits) > 1 else version


def parse_torch(text: str) -> tuple[Numbers, Numbers | None]:
    """The release, and the CUDA in its local version: `()` for `+cpu`, None where it does not say."""
    release = parse_version(text, "torch", "2.6.0 or 2.6.0+cu124")
    if local := re.search(r"\+cu([0-9]{2,3})\b", text.lower()):
        return release, divmod(int(local[1]), 10)
    return release, () if "+cpu" in text.lower() else None


def parse_os(text: str) -> str:
    name = text.strip().lower()
    if name.startswith(("linux", "manylinux", "wsl", "ubuntu", "debian", "rhel", "centos")):
        return "linux"
    if name.startswith("win"):
        return "windows"
    raise UsageError(f"Cannot read {text[:80]!r} as an operating system.", "Use --os linux or --os windows.")


class Arch(NamedTuple):
    """A GPU architecture. Suffix `a` ties code to that one GPU, and `f` to its family."""

    capability: Numbers
    suffix: str = ""
    ptx: bool = False

    @classmethod
    def parse(cls, text: str) -> "Arch":
        if not (match := _ARCH.fullmatch(text.strip().lower())):
            vague = re.fullmatch(r"1?[0-9]", text.strip())
            raise UsageError(
                f"{text[:80]!r} is {'ambiguous as' if vague else 'not'} a GPU architecture.",
                "Write compute capabilities like 8.6, sm_86, 86, 9.0a or 12.0+PTX, with commas between.",
            )
        capability = int(match[2] or match[4]), int(match[3] or match[5])
        if match[6] and capability < ((9, 0) if match[6] == "a" else (10, 0)):
            raise UsageError(f"There is no GPU architecture {text!r}.", f"Leave out the '{match[6]}'.")
        ptx = match[7] in ("+ptx", "-virtual") or (match[1] or "").startswith("compute")
        return cls(capability, match[6], ptx)

    @property
    def name(self) -> str:
        """Without `+PTX`."""
        return f"{dotted(self.capability)}{self.suffix}"

    def __str__(self) -> str:
        return f"{self.name}+PTX" if self.ptx else self.name


def parse_arch(text: str) -> tuple[str, ...]:
    """`8.6,9.0`, `sm_86` or `86;90+PTX` as sorted, unique names such as `("8.6", "9.0+PTX")`."""
    found = {Arch.parse(part) for part in re.split(r"[,;\s]+", text) if part}
    return tuple(str(arch) for arch in sorted(found) if arch.ptx or arch._replace(ptx=True) not in found)


def in_order(architectures: Iterable[str]) -> tuple[str, ...]:
    """GPU architectures, each once, oldest first."""
    return tuple(sorted(set(architectures), key=lambda arch: (numbers(arch), arch)))


def newest(versions: Iterable[str | None]) -> str | None:
    """The newest of these versions, if there is any."""
    return max(filter(None, versions), key=numbers, default=None)
