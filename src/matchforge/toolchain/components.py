"""A toolchain's components, joined with their lock. Pure: nothing here looks at the machine."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from matchforge.errors import UsageError
from matchforge.files import hash_data
from matchforge.inputs.lock_requests import LockRequest, component_request, files_request
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Input
from matchforge.spec.template import Context, evaluate, expand, render
from matchforge.spec.toolchain import PYTHON, SEVEN_ZIP, Component, Download, License, Toolchain
from matchforge.toolchain.portable_msvc import MSVC, MsvcChoice, payloads_of, portable_spec
from matchforge.versions import Version


@dataclass(frozen=True)
class LockedComponent:
    name: str
    os: str
    spec: Component
    packages: tuple[Input, ...]  # from conda-forge
    files: tuple[Download, ...]
    further_licenses: tuple[License, ...] = ()

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return (*self.packages, *(download.identity() for download in self.files))

    @cached_property
    def folder(self) -> str:
        """Named by all that it holds, so that toolchains share it and a change never reuses it."""
        contents = [entry.digest or entry.filename for entry in self.inputs]
        layout = [(file.into, file.subdir, file.unpack) for file in self.files]
        studio = self.spec.visual_studio and self.spec.visual_studio.model_dump(include={"add", "sdk"})
        taken = [file.take for file in self.files if file.take]
        rare = [taken, self.spec.write, studio, self.spec.installed, self.spec.import_libraries]
        return f"{self.name}-{hash_data([contents, layout, self.spec.remove, *filter(None, rare)])[:10]}"

    @property
    def private(self) -> bool:
        """False for what the machine itself must have."""
        return not (self.spec.visual_studio or self.spec.installed)


def with_locked(download: Download, entry: Input) -> Download:
    """The spec's say on where a file goes, with the lock's say on what it is."""
    return download.model_copy(update={**dict(entry), "also": download.also})


def lock_component(owner: Loaded[Any], name: str, component: Component, context: Context) -> LockedComponent:
    inputs = component_request(name, component, context).locked_in(owner).inputs
    files = (with_locked(*pair) for pair in zip(component.files, inputs, strict=False))
    wanted = tuple(file for file in files if evaluate(file.when, context))
    if component.license and component.files and not wanted:
        raise UsageError(
            f"{owner.name} has no file for '{name}' in the version that it names.",
            f"Add one under the `files` of '{name}', and run `matchforge lock`.",
        )
    resolved = inputs[len(component.files) :]
    subdir = ""
    if component.redist and (wheels := component.redist.wheels) and any(entry.pypi for entry in resolved):
        subdir = wheels.subdir
        patterns = (*component.import_libraries, *wheels.import_libraries)
        component = component.model_copy(update={"import_libraries": patterns})
    archives = [
        Download.model_construct(**dict(entry), subdir=subdir) for entry in resolved if not entry.conda
    ]
    if studio := component.visual_studio:
        settled = {"add": expand(studio.add, context), "release": render(studio.release, context)}
        studio = studio.model_copy(update=settled)
        component = component.model_copy(update={"visual_studio": studio})
    packages = tuple(entry for entry in resolved if entry.conda)
    return LockedComponent(name, context["host"], component, packages, (*archives, *wanted))


def toolchain_context(toolchain: Toolchain, python: str) -> Context:
    return {**toolchain.context(), "python": Version(python)}


def locked_components(
    toolchain: Loaded[Toolchain],
    python: str,
    uses: Collection[str] | None = None,
    msvc: MsvcChoice | None = None,
) -> tuple[LockedComponent, ...]:
    """The components in the spec's order. Of the optional ones, those in `uses`; all if it is None.

    Without `msvc`, MSVC is the locked one.
    """
    context = toolchain_context(toolchain.spec, python)
    possible = {
        name: spec for name, spec in toolchain.spec.components.items() if evaluate(spec.when, context)
    }

    def lock(name: str) -> LockedComponent:
        component = lock_component(toolchain, name, possible[name], context)
        if component.spec.visual_studio:
            return _chosen_msvc(toolchain, component, context, msvc or MsvcChoice())
        return component

    found = {
        name: lock(name) for name in possible if not possible[name].optional or uses is None or name in uses
    }
    if SEVEN_ZIP in possible and _need_seven_zip(found.values()):
        found[SEVEN_ZIP] = lock(SEVEN_ZIP)
    return tuple(found[name] for name in possible if name in found)


def _need_seven_zip(components: Iterable[LockedComponent]) -> bool:
    files = (file for component in components for file in component.files if file.unpack)
    return any(file.filename.lower().endswith((".exe", ".7z")) for file in files)


def _chosen_msvc(
    toolchain: Loaded[Toolchain], component: LockedComponent, context: Context, choice: MsvcChoice
) -> LockedComponent:
    """The spec's Visual Studio, as the locked payloads, a directory or this machine's installation."""
    spec = component.spec
    if found := choice.found:
        if choice.kind == "folder":
            spec = portable_spec(spec, found.toolset, found.sdk).model_copy(update={"installed": MSVC})
        return replace(component, spec=spec, files=(Download(**dict(found.identity)),))
    if choice.kind == "locked" and (payloads := payloads_of(spec, context)):
        files = _locked_files(toolchain, f"{component.name} payloads", payloads.files)
        spec = portable_spec(spec, payloads.toolset, payloads.sdk)
        return replace(component, spec=spec, files=files, further_licenses=payloads.licenses)
    engine = spec.visual_studio and spec.visual_studio.engine
    if engine and [file.version for file in component.files] == [engine.version]:
        return replace(
            component, files=component.files + _locked_files(toolchain, f"{component.name} engine", [engine])
        )
    return component


def _locked_files(toolchain: Loaded[Toolchain], name: str, files: Sequence[Download]) -> tuple[Download, ...]:
    entries = files_request(name, files).locked_in(toolchain).inputs
    return tuple(with_locked(*pair) for pair in zip(files, entries, strict=True))


def toolchain_lock_requests(toolchain: Toolchain) -> Iterator[LockRequest]:
    for python in toolchain.pythons:
        context = toolchain_context(toolchain, python)
        for name, component in toolchain.components.items():
            if evaluate(component.when, context):
                yield component_request(f"{name} {python}" if name == PYTHON else name, component, context)
                if payloads := payloads_of(component, context):
                    yield files_request(f"{name} payloads", payloads.files)
                if component.visual_studio and (engine := component.visual_studio.engine):
                    yield files_request(f"{name} engine", [engine])
