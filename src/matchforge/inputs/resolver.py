"""Chooses wheels for any OS and Python, with the resolver that pip uses.

pip itself cannot do it, as it judges environment markers by the machine that it runs on.
"""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import resolvelib
from packaging import tags
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from matchforge.errors import IncompatibleError, UsageError
from matchforge.spec.lock import Input

NEWEST_GLIBC_MINOR = 28  # Build-time wheels must load wherever the toolchains do.
_MOST_ROUNDS = 2000

Download = Callable[[Input], tuple[Input, Path]]  # completes an entry, and gives its file


@dataclass(frozen=True)
class Link:
    """One file on a project's page of a package index."""

    url: str
    sha256: str | None
    requires_python: str
    yanked: bool

    @property
    def filename(self) -> str:
        return unquote(self.url.split("?")[0].rsplit("/", 1)[-1])


@dataclass(frozen=True)
class _Candidate:
    entry: Input
    extras: frozenset[str]


class _Provider(resolvelib.AbstractProvider[Requirement, _Candidate, str]):
    """As in pip, `name[extra]` is a project of its own, which needs the same version of `name`."""

    def __init__(self, os: str, python: str, links_of: Callable[[str], list[Link]], get: Download) -> None:
        self._os, self._python, self._links_of, self._get = os, python, links_of, get
        self._ranks = {tag: -rank for rank, tag in enumerate(_supported_tags(os, python))}
        self._downloaded: dict[Input, tuple[Input, Message]] = {}

    def identify(self, requirement_or_candidate: Requirement | _Candidate) -> str:
        item = requirement_or_candidate
        name = canonicalize_name(item.entry.name if isinstance(item, _Candidate) else item.name)
        return f"{name}[{','.join(sorted(item.extras))}]" if item.extras else name

    def get_preference(self, identifier: str, *_: Any, **state: Any) -> tuple[bool, str]:
        """What caused the last conflict goes first."""
        causes = {self.identify(cause.requirement) for cause in state.get("backtrack_causes", ())}
        return identifier not in causes, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Requirement]],
        incompatibilities: Mapping[str, Iterator[_Candidate]],
    ) -> Callable[[], Iterator[_Candidate]]:
        asked = list(requirements[identifier])
        if direct := next((requirement for requirement in asked if requirement.url), None):
            raise UsageError(
                f"{direct.name} is required by its URL.", "Only an index's wheels can be locked."
            )
        name = canonicalize_name(asked[0].name)
        on_project = asked + list(requirements.get(name, ())) if asked[0].extras else asked
        specifier = SpecifierSet(",".join(str(requirement.specifier) for requirement in on_project))
        refused = set(incompatibilities[identifier])
        candidates = [
            _Candidate(entry, frozenset(asked[0].extras)) for entry in self._wheels(name, specifier)
        ]
        # Lazily, as a wheel is downloaded to read its metadata.
        return lambda: (it for it in candidates if it not in refused and self._runs_here(it.entry))

    def is_satisfied_by(self, requirement: Requirement, candidate: _Candidate) -> bool:
        return requirement.specifier.contains(candidate.entry.version, prereleases=True)

    def get_dependencies(self, candidate: _Candidate) -> list[Requirement]:
        entry = candidate.entry
        declared = self.download(entry)[1].get_all("Requires-Dist", [])
        needed = applicable(declared, self._os, self._python, candidate.extras)
        return [Requirement(f"{entry.name}=={entry.version}"), *needed] if candidate.extras else needed

    def download(self, entry: Input) -> tuple[Input, Message]:
        if entry not in self._downloaded:
            complete, path = self._get(entry)
            self._downloaded[entry] = complete, read_metadata(path)
        return self._downloaded[entry]

    def _runs_here(self, entry: Input) -> bool:
        """Not every index lists Requires-Python."""
        return allows_python(self.download(entry)[1].get("Requires-Python", ""), self._python)

    def _wheels(self, name: str, specifier: SpecifierSet) -> list[Input]:
        """The best wheel of each version, newest first."""
        is_pinned = any(part.operator in ("==", "===") and "*" not in part.version for part in specifier)
        best: dict[Version, tuple[tuple[object, ...], Link]] = {}
        for link in self._links_of(name):
            try:
                _, version, build, wheel_tags = parse_wheel_filename(link.filename)
            except InvalidWheelFilename:
                continue
            ranks = [self._ranks[tag] for tag in wheel_tags if tag in self._ranks]
            if ranks and (is_pinned or not link.yanked) and allows_python(link.requires_python, self._python):
                merit = (not link.yanked, max(ranks), build)
                if version not in best or merit > best[version][0]:
                    best[version] = merit, link
        links = {version: best[version][1] for version in sorted(specifier.filter(best), reverse=True)}
        return [
            Input(name=name, version=str(version), pypi=link.filename, sha256=link.sha256)
            for version, link in links.items()
        ]


def resolve(
    requirements: Iterable[str], os: str, python: str, links_of: Callable[[str], list[Link]], get: Download
) -> list[Input]:
    """The newest wheels that satisfy these requirements and theirs, by name."""
    provider = _Provider(os, python, links_of, get)
    resolver = resolvelib.Resolver(provider, resolvelib.BaseReporter())
    try:
        chosen = resolver.resolve(applicable(requirements, os, python), max_rounds=_MOST_ROUNDS).mapping
    except resolvelib.ResolutionImpossible as conflict:
        raise _no_solution(conflict.causes, os, python) from None
    except resolvelib.ResolutionTooDeep:
        raise IncompatibleError("These requirements take too long to solve.", "Pin more of them.") from None
    return [provider.download(chosen[name].entry)[0] for name in sorted(chosen) if "[" not in name]


def _no_solution(causes: Iterable[Any], os: str, python: str) -> IncompatibleError:
    wanted: dict[str, str] = {}
    for requirement, parent in causes:
        origin = f" (which {parent.entry.name} {parent.entry.version} needs)" if parent else ""
        wanted.setdefault(str(requirement), origin)
    listed = " and ".join(text + origin for text, origin in list(wanted.items())[:6])
    return IncompatibleError(
        f"The package index has no wheel of {listed} for Python {python} on {os}.",
        "Loosen the requirement, or leave that Python out with the target's `needs`.",
    )


def applicable(texts: Iterable[str], os: str, python: str, extras: Iterable[str] = ()) -> list[Requirement]:
    """The requirements whose markers hold on that OS and Python, with these extras."""
    environments = [_markers(os, python) | {"extra": extra} for extra in ("", *extras)]
    found = []
    for text in texts:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise UsageError(
                f"'{text}' is not a Python requirement.", "Write it as for pip: numpy>=1.26"
            ) from None
        if not requirement.marker or any(map(requirement.marker.evaluate, environments)):
            found.append(requirement)
    return found


def allows_python(requires_python: str, python: str) -> bool:
    """`python` is major.minor, and stands for its latest release. As in pip, a malformed range allows all."""
    try:
        return SpecifierSet(requires_python).contains(f"{python}.99")
    except InvalidSpecifier:
        return True


def read_metadata(wheel: Path) -> Message:
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA") and n.count("/") == 1)
        return BytesHeaderParser().parsebytes(archive.read(name))


def linux_platforms(glibc_minor: int) -> list[str]:
    """The platform tags that load with glibc 2.`glibc_minor`, best first."""
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(glibc_minor, 4, -1)]
    return [*platforms, "manylinux2014_x86_64", "manylinux2010_x86_64", "manylinux1_x86_64"]


def _supported_tags(os: str, python: str) -> Sequence[tags.Tag]:
    version = tuple(int(number) for number in python.split("."))
    platforms = linux_platforms(NEWEST_GLIBC_MINOR) if os == "linux" else ["win_amd64"]
    interpreter = f"cp{python.replace('.', '')}"
    abi = interpreter + ("m" if version < (3, 8) else "")
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]


def _markers(os: str, python: str) -> dict[str, str]:
    windows = os == "windows"
    return {
        "implementation_name": "cpython",
        "implementation_version": f"{python}.99",
        "os_name": "nt" if windows else "posix",
        "platform_machine": "AMD64" if windows else "x86_64",
        "platform_python_implementation": "CPython",
        "platform_system": os.title(),
        "python_full_version": f"{python}.99",
        "python_version": python,
        "sys_platform": "win32" if windows else "linux",
    }
