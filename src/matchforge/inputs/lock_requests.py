"""The parts of a spec that are locked one by one: what each asks for, and how to find it in a lock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from matchforge.errors import UsageError
from matchforge.files import hash_data
from matchforge.inputs.nvidia import RedistRelease
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Group, Input
from matchforge.spec.target import DependencyList, Source
from matchforge.spec.template import Context, evaluate, expand, render
from matchforge.spec.toolchain import Component, Download, Redist


@dataclass(frozen=True)
class LockRequest:
    name: str
    os: str = ""
    python: str = ""
    conda: tuple[str, ...] = ()
    wheels: tuple[str, ...] = ()
    files: tuple[Input, ...] = ()
    dependency_list: DependencyList | None = None  # in the first of `files`
    listed_in: Input | None = None  # where `lock` reads that list, if it does
    redist: RedistRelease | None = None
    was: "LockRequest | None" = None  # how an earlier release asked for it; a lock that has that stays valid

    @property
    def empty(self) -> bool:
        return not (self.conda or self.wheels or self.files or self.redist)

    @cached_property
    def digest(self) -> str:
        """Covers what is asked for, not where it is unpacked: moving a file does not make a lock stale."""
        asked = {
            "os": self.os if self.conda or self.wheels else "",
            "python": self.python,
            "conda": self.conda,
            "wheels": self.wheels,
            "files": [entry.model_dump(exclude_defaults=True) for entry in self.files],
            "list": self.dependency_list and self.dependency_list.file,
            "copy": self.listed_in and self.listed_in not in self.files and self.listed_in.filename,
            "redist": self.redist,
        }
        return hash_data({key: value for key, value in asked.items() if value})[:16]

    def group_in(self, loaded: Loaded[Any]) -> Group | None:
        return self.was and loaded.group(self.was.digest) or loaded.group(self.digest)

    def locked_in(self, loaded: Loaded[Any]) -> Group:
        if self.empty:
            return Group(spec=self.digest, inputs=())
        if group := self.group_in(loaded):
            return group
        flag = "" if loaded.kind == "executor" else f" --{loaded.kind} {loaded.name}"
        raise UsageError(
            f"The lock of {loaded.kind} {loaded.name} is stale: it does not have '{self.name}' as "
            f"{loaded.paths[-1]} now asks for it.",
            f"Run `matchforge lock{flag}`, and review the change.",
        )


def component_request(name: str, component: Component, context: Context) -> LockRequest:
    files = tuple(download.identity() for download in component.files)
    part = LockRequest(name, os=context["host"], conda=expand(component.conda, context), files=files)
    if not (redist := component.redist):
        return part
    release, packages = render(redist.release, context), expand(redist.packages, context)
    archives = replace(
        part, redist=RedistRelease(redist.product, release, packages, part.os, context["cuda"].major)
    )
    if wheels := _wheels_for(redist, packages, context):
        return replace(part, files=(*files, *wheels), was=archives)
    return archives


def _wheels_for(redist: Redist, packages: Sequence[str], context: Context) -> list[Input]:
    """A wheel for each package, or none at all."""
    wheels = redist.wheels
    if not wheels or not evaluate(wheels.when, context) or not wheels.packages.keys() >= set(packages):
        return []
    return [wheels.packages[name] for name in packages]


def files_request(name: str, files: Sequence[Download]) -> LockRequest:
    return LockRequest(name, files=tuple(download.identity() for download in files))


def source_request(name: str, source: Source, version: str) -> LockRequest:
    main = source.versions[version]
    earlier = None
    if isinstance(main, Download) and main.was:
        old_entry = {version: Download(**dict(main.was))}
        earlier = source_request(name, source.model_copy(update={"versions": old_entry}), version)
    files = tuple(download.identity() for download in source.downloads(version))
    listing, listed_in = source.dependency_list, None
    if listing and isinstance(main, Download):
        copy = main if listing.lock_from is None else listing.lock_from.get(version)
        listed_in = copy.identity() if copy else None
    return LockRequest(
        f"source {name} {version}", files=files, dependency_list=listing, listed_in=listed_in, was=earlier
    )


def wheels_request(purpose: str, requirements: Sequence[str], os: str, python: str) -> LockRequest:
    return LockRequest(f"{purpose} wheels {os} {python}", os=os, python=python, wheels=tuple(requirements))
