"""Joins a toolchain's components with their lock. Nothing here looks at the machine."""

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
    """One tool of a toolchain, such as CUDA or CMake, with the exact inputs that the lock gives it."""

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
        """The name of the component's directory: its own name and a hash of all that it holds.

        Toolchains with the same component share the directory, and a changed one never reuses it.
        """
        spec = self.spec
        contents = [entry.digest or entry.filename for entry in self.inputs]
        layout = [(file.into, file.subdir, file.unpack) for file in self.files]
        studio = spec.visual_studio.model_dump(include={"add", "sdk"}) if spec.visual_studio else None
        taken = [file.take for file in self.files if file.take]
        excluded = [file.exclude for file in self.files if file.exclude]
        optional = [taken, spec.write, studio, spec.installed, spec.import_libraries, excluded]
        in_use = [value for value in optional if value]
        digest = hash_data([contents, layout, spec.remove, *in_use])
        return f"{self.name}-{digest[:10]}"

    @property
    def private(self) -> bool:
        """Whether it gets a directory in the cache. False for what the machine itself must have."""
        return not (self.spec.visual_studio or self.spec.installed)


def with_locked(download: Download, entry: Input) -> Download:
    """Combine the spec's destination for a file with the lock's URL and hash."""
    return download.model_copy(update={**dict(entry), "also": download.also})


def lock_component(owner: Loaded[Any], name: str, component: Component, context: Context) -> LockedComponent:
    """Join one component with its entries in the lock of `owner`."""
    request = component_request(name, component, context)
    if isinstance(owner.spec, Toolchain) and context["python"] not in owner.spec.pythons:
        request = replace(request, lock_flags=f"--toolchain {owner.name} --python {context['python']}")
    inputs = request.locked_in(owner).inputs
    # The lock lists the spec's own files first, then the inputs that were resolved for the component.
    files = (with_locked(file, entry) for file, entry in zip(component.files, inputs, strict=False))
    wanted = tuple(file for file in files if evaluate(file.when, context))
    if component.license and component.files and not wanted:
        raise UsageError(
            f"{owner.name} has no file for '{name}' in the version that it names.",
            f"Add one under the `files` of '{name}', and run `matchforge lock`.",
        )
    resolved = inputs[len(component.files) :]

    subdir = component.wheel.subdir if component.wheel else ""
    wheels = component.redist.wheels if component.redist else None
    if wheels and any(entry.pypi for entry in resolved):
        subdir = wheels.subdir
        patterns = (*component.import_libraries, *wheels.import_libraries)
        component = component.model_copy(update={"import_libraries": patterns})
    archives = [
        Download.model_construct(**dict(entry), subdir=subdir) for entry in resolved if not entry.conda
    ]

    studio = component.visual_studio
    if studio:
        rendered = {"add": expand(studio.add, context), "release": render(studio.release, context)}
        component = component.model_copy(update={"visual_studio": studio.model_copy(update=rendered)})
    packages = tuple(entry for entry in resolved if entry.conda)
    return LockedComponent(
        name=name, os=context["host"], spec=component, packages=packages, files=(*archives, *wanted)
    )


def toolchain_context(toolchain: Toolchain, python: str) -> Context:
    """Return the template variables of a toolchain, for one Python version."""
    return {**toolchain.context(), "python": Version(python)}


def locked_components(
    toolchain: Loaded[Toolchain],
    python: str,
    uses: Collection[str] | None = None,
    msvc: MsvcChoice | None = None,
) -> tuple[LockedComponent, ...]:
    """Return a toolchain's components for one Python version, in the spec's order.

    Of the optional ones, those in `uses` are included; all if it is None. Without `msvc`, MSVC is the
    locked one.
    """
    context = toolchain_context(toolchain.spec, python)
    applicable = {
        name: spec for name, spec in toolchain.spec.components.items() if evaluate(spec.when, context)
    }

    def lock(name: str) -> LockedComponent:
        component = lock_component(toolchain, name, applicable[name], context)
        if component.spec.visual_studio:
            return _chosen_msvc(toolchain, component, context, msvc or MsvcChoice())
        return component

    found: dict[str, LockedComponent] = {}
    for name, spec in applicable.items():
        if not spec.optional or uses is None or name in uses:
            found[name] = lock(name)
    if SEVEN_ZIP in applicable and _need_seven_zip(found.values()):
        found[SEVEN_ZIP] = lock(SEVEN_ZIP)
    return tuple(found[name] for name in applicable if name in found)


def _need_seven_zip(components: Iterable[LockedComponent]) -> bool:
    files = (file for component in components for file in component.files if file.unpack)
    return any(file.filename.lower().endswith((".exe", ".7z")) for file in files)


def _chosen_msvc(
    toolchain: Loaded[Toolchain], component: LockedComponent, context: Context, choice: MsvcChoice
) -> LockedComponent:
    """Adapt the Visual Studio component to the choice: a directory, locked payloads or an installation."""
    spec = component.spec
    found = choice.found
    if found:
        if choice.kind == "folder":
            spec = portable_spec(spec, found.toolset, found.sdk).model_copy(update={"installed": MSVC})
        return replace(component, spec=spec, files=(Download(**dict(found.identity)),))

    payloads = payloads_of(spec, context) if choice.kind == "locked" else None
    if payloads:
        files = _locked_files(toolchain, f"{component.name} payloads", payloads.files)
        spec = portable_spec(spec, payloads.toolset, payloads.sdk)
        return replace(component, spec=spec, files=files, further_licenses=payloads.licenses)

    engine = spec.visual_studio.engine if spec.visual_studio else None
    if engine and [file.version for file in component.files] == [engine.version]:
        engine_files = _locked_files(toolchain, f"{component.name} engine", [engine])
        return replace(component, files=component.files + engine_files)
    return component


def _locked_files(toolchain: Loaded[Toolchain], name: str, files: Sequence[Download]) -> tuple[Download, ...]:
    entries = files_request(name, files).locked_in(toolchain).inputs
    return tuple(with_locked(file, entry) for file, entry in zip(files, entries, strict=True))


def toolchain_lock_requests(toolchain: Toolchain, pythons: Sequence[str] = ()) -> Iterator[LockRequest]:
    """Yield a lock request for all that the toolchain downloads, for these Pythons or else its `pythons`."""
    for python in pythons or toolchain.pythons:
        context = toolchain_context(toolchain, python)
        for name, component in toolchain.components.items():
            if not evaluate(component.when, context):
                continue
            request_name = f"{name} {python}" if name == PYTHON else name
            yield component_request(request_name, component, context)
            payloads = payloads_of(component, context)
            if payloads:
                yield files_request(f"{name} payloads", payloads.files)
            studio = component.visual_studio
            if studio and studio.engine:
                yield files_request(f"{name} engine", [studio.engine])
