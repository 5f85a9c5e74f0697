"""Recipe + locks = a plan. Pure, so any OS can plan for any OS.

A plan names no real directory and no job count. It holds placeholders, which an executor fills in, and so
its key is the same on every machine.
"""

import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from matchforge.archives.write import EPOCH
from matchforge.build.config import BuildConfig
from matchforge.build.header_list import HEADER_LIST
from matchforge.build.metadata import metadata_fields
from matchforge.errors import UsageError
from matchforge.files import hash_data
from matchforge.inputs.mirrors import public_url
from matchforge.source_tree import hash_fingerprints
from matchforge.spec.load import locating_errors
from matchforge.spec.lock import Input
from matchforge.spec.manifest import BuildMetadata, Expectations
from matchforge.spec.target import Copy, DependencyList
from matchforge.spec.template import Context, evaluate, expand, render
from matchforge.spec.toolchain import PYTHON, Download
from matchforge.toolchain.components import LockedComponent, lock_component, locked_components, with_locked
from matchforge.toolchain.environment import Environment, environment, prefixes
from matchforge.toolchain.portable_msvc import MSVC
from matchforge.versions import Version

# Raise it when a change to matchforge alters the bytes that a plan gives.
PLAN_VERSION = 2

WORK, TOOLS = "<work>", "<tools>"
_PLACEHOLDER = re.compile(r"<(work|tools|ccache|base|jobs|nvcc_threads|msvc|prefix_map|lt)>")
# While a user's text is rendered, our placeholders start with this, which no YAML file can hold.
_MARK = "\0"


@dataclass(frozen=True)
class Placeholders:
    """What an executor puts in place of a plan's placeholders. Paths use forward slashes."""

    work: str
    tools: str
    ccache: str
    base: str  # holds both `work` and `tools`; ccache makes paths under it relative
    jobs: int
    nvcc_threads: int
    msvc: str = ""  # the directory that --msvc names

    def fill(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: "<" if found[1] == "lt" else str(getattr(self, found[1])), text)

    @property
    def prefix_map(self) -> str:
        """Flags for gcc and clang that keep these paths out of a binary."""
        paths = {self.work: "/matchforge/work", self.tools: "/matchforge/tools"}
        return shlex.join(f"-ffile-prefix-map={real}={shown}" for real, shown in paths.items())


def _marked(placeholder: str) -> str:
    return placeholder.replace("<", _MARK)


def _with_placeholders(rendered: str) -> str:
    """Escape what a user typed that looks like a placeholder, and turn the marked ones into real ones."""
    return _PLACEHOLDER.sub(r"<lt>\1>", rendered).replace(_MARK, "<")


@dataclass(frozen=True)
class Command:
    name: str
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]

    def filled(self, slots: Placeholders) -> "Command":
        env = {name: slots.fill(value) for name, value in self.env.items()}
        return Command(self.name, tuple(map(slots.fill, self.argv)), slots.fill(self.cwd), env)


@dataclass(frozen=True)
class PatchFile:
    """A patch, and the directory that it applies to. Both are relative to the work directory."""

    file: str
    directory: str


@dataclass(frozen=True)
class Packaging:
    """Paths are relative to the work directory; each pair is a pattern and its place in the package."""

    built_wheel: str | None
    wheel_files: tuple[tuple[str, str], ...]
    requires: tuple[str, ...]
    loader: str | None
    sdk_files: tuple[tuple[str, str], ...]
    licenses: tuple[tuple[str, str], ...]
    smoke_script: str
    smoke_files: tuple[tuple[str, str], ...]
    smoke_requires: tuple[str, ...]


@dataclass(frozen=True)
class BuildPlan:
    recipe: BuildConfig
    label: BuildMetadata
    components: tuple[LockedComponent, ...]  # the toolchain's, then the target's own tools
    sources: tuple[Download, ...]  # unpacked into the work directory
    environment: Environment
    commands: tuple[Command, ...]
    job_memory: float  # GiB
    packaging: Packaging
    expect: Expectations
    smoke_wheels: Mapping[str, tuple[Input, ...]]
    patches: tuple[PatchFile, ...] = ()  # applied before the first command

    @property
    def inputs(self) -> tuple[Input, ...]:
        """All that goes into the binary."""
        tools = (entry for component in self.components for entry in component.inputs)
        return tuple(dict.fromkeys((*(source.identity() for source in self.sources), *tools)))

    @property
    def local_inputs(self) -> dict[Input, Path]:
        given = (self.recipe.local_source, self.recipe.local_tensorrt)
        return {local.entry: local.path for local in given if local}

    @property
    def python_program(self) -> str:
        return _python_program(self.components, self.recipe)

    def installed_path(self, path: str, tools: Path) -> Path:
        """A path of the plan that leads into a component, once the components are installed in `tools`."""
        return Path(path.replace(TOOLS, tools.as_posix()))

    def filled_environment(self, slots: Placeholders) -> Environment:
        variables = {name: slots.fill(value) for name, value in self.environment.variables.items()}
        directories = (
            tuple(map(slots.fill, group)) for group in (self.environment.path, self.environment.libraries)
        )
        return Environment(variables, *directories)


def make_plan(recipe: BuildConfig) -> BuildPlan:
    """Join a configuration with the locks, and evaluate every expression of its target."""
    with locating_errors(recipe.target, recipe.toolchain):
        components = _components(recipe)
        context = _step_context(recipe, components)
        label = metadata_fields(recipe)
        sources = tuple(_sources(recipe))
        environment = _environment(recipe, components, context)
        commands = tuple(_step_commands(recipe, context, environment))
        patches = tuple(_patches(recipe, context))
        packaging = _packaging(recipe, context)
        expect = _expectations(recipe)
        parts = recipe.smoke_wheels_parts()
        smoke_wheels = {python: part.locked_in(recipe.target).inputs for python, part in parts.items()}
        # All that can change the bytes, and nothing else. docs/build-key.md lists it.
        key = hash_data(
            {
                "plan": PLAN_VERSION,
                "label": label,
                "inputs": _input_facts(recipe, components, sources),
                "summary": recipe.spec.description if recipe.spec.wheel else "",
                "environment": asdict(environment),
                "patches": [vars(patch) for patch in patches],
                "commands": [(command.argv, command.cwd, command.env) for command in commands],
                "packaging": vars(packaging),
                "expect": expect.model_dump(),
                "smoke": {python: [it.digest for it in wheels] for python, wheels in smoke_wheels.items()},
            }
        )
        return BuildPlan(
            recipe=recipe,
            label=BuildMetadata(**label, key=key),
            components=components,
            sources=sources,
            environment=environment,
            commands=commands,
            job_memory=_job_memory(recipe),
            packaging=packaging,
            expect=expect,
            smoke_wheels=smoke_wheels,
            patches=patches,
        )


def _step_context(config: BuildConfig, components: tuple[LockedComponent, ...]) -> Context:
    """The configuration's names, and those of directories and job counts, which are placeholders."""
    return {
        **config.context,
        **{name: _marked(f"{WORK}/{name}") for name in ("src", "build", "stage", "recipe")},
        "work": _marked(WORK),
        "tools": {name: _marked(prefix) for name, prefix in prefixes(components, TOOLS).items()},
        "python_exe": _marked(_python_program(components, config)),
        "jobs": _marked("<jobs>"),
        "nvcc_threads": _marked("<nvcc_threads>"),
    }


def _input_facts(
    config: BuildConfig, components: tuple[LockedComponent, ...], sources: tuple[Download, ...]
) -> dict[str, object]:
    """For the key: what goes into the build, and where it is put."""
    listing = config.spec.sources[config.source].dependency_list
    tools = [entry for component in components for entry in component.inputs]
    return {
        "components": [component.folder for component in components],
        "installed": config.installed_tools,
        "sources": [(file.digest, file.into, file.subdir, file.take, file.unpack) for file in sources],
        "listed": listing and evaluate(listing.when, config.context) and _listing_facts(listing, config),
        "sbom": [_described(entry) for entry in (*sources, *tools)],
        "files": hash_fingerprints(config.target.recipe_fingerprints, config.builds_on_windows),
    }


def _listing_facts(listing: DependencyList, config: BuildConfig) -> tuple[object, ...]:
    """For a list that is read only once the source is fetched, these decide which inputs it adds."""
    return listing.file, listing.into, expand(listing.skip, config.context)


def _described(entry: Input) -> tuple[object, ...]:
    """What the SBOM, which is inside the wheel, says of an input."""
    origin = entry.conda or entry.pypi or entry.debian or entry.nuget
    url = public_url(entry.url or entry.git or "")
    return entry.name, entry.version, entry.filename, origin, url, entry.pin, entry.sha256, entry.sha1


def _components(config: BuildConfig) -> tuple[LockedComponent, ...]:
    # A step that runs `patch` or `git` gets the optional component of that name.
    programs = {step.run[0] for step in config.spec.steps.values()} & {"patch", "git"}
    uses = (*config.uses, *map(str, programs))
    found = list(locked_components(config.toolchain, config.python, uses, config.msvc))
    for name, tool in config.spec.tools.items():
        if evaluate(tool.when, config.context):
            found.append(lock_component(config.target, name, tool, config.context))
    if local := config.local_tensorrt:
        given = (Download(**dict(local.entry)),)
        found = [replace(c, packages=(), files=given) if c.name == "tensorrt" else c for c in found]
    return tuple(found)


def _python_program(components: tuple[LockedComponent, ...], config: BuildConfig) -> str:
    prefix = prefixes(components, TOOLS).get(PYTHON)
    if prefix is None:
        return Path(sys.executable).as_posix() if config.toolchain.spec.detect else "python"
    return f"{prefix}/python.exe" if config.toolchain.spec.runs_on == "windows" else f"{prefix}/bin/python"


def _sources(config: BuildConfig) -> Iterator[Download]:
    source = config.spec.sources[config.source]
    declared = source.downloads(config.version)
    entries = config.source_part().locked_in(config.target).inputs
    files = [with_locked(*pair) for pair in zip(declared, entries, strict=False)]
    main = Download.model_construct(name="") if config.own_code else files.pop(0)
    main = main.model_copy(update={"into": main.into or "src"})
    yield with_locked(main, config.local_source.entry) if config.local_source else main
    yield from (file for file in files if evaluate(file.when, config.context))
    if not config.local_source:
        yield from listed_downloads(config, entries[len(declared) :])
    for wheel in config.build_wheels_part().locked_in(config.target).inputs:
        yield Download.model_construct(**dict(wheel), into="site")


def listed_downloads(recipe: BuildConfig, entries: tuple[Input, ...] | list[Input]) -> Iterator[Download]:
    """The entries of the source's own list of dependencies that this build needs."""
    listing = recipe.spec.sources[recipe.source].dependency_list
    if listing and evaluate(listing.when, recipe.context):
        patterns = expand(listing.skip, recipe.context)
        for entry in entries:
            if not _is_skipped(entry.name, patterns):
                directory = PurePosixPath(listing.into, str(entry.url).split("://")[-1]).parent
                yield Download(**dict(entry), into=str(directory), unpack=False)


def _is_skipped(name: str, patterns: tuple[str, ...]) -> bool:
    """Match as .gitignore does: the last pattern that matches wins, and `!` includes again."""
    skipped = False
    for pattern in patterns:
        if fnmatch(name, pattern.removeprefix("!")):
            skipped = not pattern.startswith("!")
    return skipped


def compiler_check(config: BuildConfig, components: tuple[LockedComponent, ...]) -> str:
    """How ccache tells compilers apart: by the lock, as their bytes may hold the directory that they are in.

    Any tool may be the compiler or its assembler, and so may a script of the target's own.
    """
    has_compiler = any(c.spec.env.keys() & {"CC", "CXX", "CUDACXX"} for c in components)
    from_installer = not config.msvc.found and any(component.spec.visual_studio for component in components)
    if not has_compiler or from_installer or _names_own_compiler(config):
        return "content"
    tools = [component.folder for component in components if component.name != PYTHON]
    return f"string:{hash_data([tools, config.installed_tools])[:16]}"


def _names_own_compiler(config: BuildConfig) -> bool:
    """Whether the compiler is a file in the work directory, which no lock of a tool describes."""
    target = config.spec
    steps = target.steps.values()
    settings = [
        f"{name}={value}" for env in (target.env, *(s.env for s in steps)) for name, value in env.items()
    ]
    settings += [str(item) for step in steps for item in step.run]
    settings += [f"{name}={getattr(it, 'value', it)}" for step in steps for name, it in step.defines.items()]
    pattern = r"(\b(CC|CXX|CUDACXX)|_COMPILER(:\w+)?)=\{\{\s*(src|recipe|build|stage|work)\b"
    return any(re.search(pattern, setting) for setting in settings)


def _environment(
    config: BuildConfig, components: tuple[LockedComponent, ...], context: Context
) -> Environment:
    toolchain = environment(components, config.context, _marked(TOOLS), _marked(MSVC))
    own = {name: render(value, context) for name, value in config.spec.env.items()}
    written = {name: _with_placeholders(value) for name, value in {**toolchain.variables, **own}.items()}
    variables = {
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TMP", "TEMP"), f"{WORK}/tmp"),
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": str(EPOCH),
        "PYTHONPATH": f"{WORK}/site",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "GIT_CEILING_DIRECTORIES": "<base>",
        "CMAKE_BUILD_PARALLEL_LEVEL": "<jobs>",
        "CCACHE_DIR": "<ccache>",
        "CCACHE_BASEDIR": "<base>",
        "CCACHE_NOHASHDIR": "1",
        # Toolchains share headers by hard links. Installing one renews their ctime, which is no change.
        "CCACHE_SLOPPINESS": "include_file_ctime",
        "CCACHE_STATSLOG": f"{WORK}/ccache.stats",
        "CCACHE_COMPILERCHECK": compiler_check(config, components),
        **written,
    }
    if "CCACHE_DEPEND" in variables:
        lists = filter(None, [f"{WORK}/{HEADER_LIST}", variables.get("CCACHE_EXTRAFILES")])
        variables["CCACHE_EXTRAFILES"] = (";" if config.builds_on_windows else ":").join(lists)
    else:  # The direct mode would miss a new header that comes earlier in the include path.
        variables["CCACHE_NODIRECT"] = "1"
    directories = (tuple(map(_with_placeholders, group)) for group in (toolchain.path, toolchain.libraries))
    return Environment(variables, *directories)


def _patches(config: BuildConfig, context: Context) -> Iterator[PatchFile]:
    for patch in config.spec.sources[config.source].patches:
        if evaluate(patch.when, context):
            file = render(patch.file, context)
            if not file.startswith(context["work"]):
                file = f"{context['recipe']}/{_recipe_file(config, file)}"
            yield PatchFile(file.removeprefix(f"{context['work']}/"), patch.dir)


def _recipe_file(config: BuildConfig, name: str) -> str:
    if (name := name.replace("\\", "/")) not in config.target.recipe_files:
        raise UsageError(
            f"{config.target.paths[-1].parent} has no file {name}.", "Add it, or fix target.yaml."
        )
    return name


def _step_commands(config: BuildConfig, context: Context, common: Environment) -> Iterator[Command]:
    for name, step in config.spec.steps.items():
        argv = tuple(map(_with_placeholders, step.arguments(context))) if evaluate(step.when, context) else ()
        if not argv:
            continue
        env = {key: _with_placeholders(render(value, context)) for key, value in step.env.items()}
        if _configures_with_cmake(argv) and Version(config.toolchain.spec.gcc or "") >= "8":
            # Only CMake adds these variables to its own flags. For other tools they would replace -O2.
            for flags in ("CFLAGS", "CXXFLAGS"):
                env[flags] = f"{env.get(flags, common.variables.get(flags, ''))} <prefix_map>".lstrip()
        cwd = render(step.cwd, context)
        if not cwd.startswith(_MARK):
            cwd = f"{context['work']}/{cwd}"
        yield Command(name, argv, _with_placeholders(cwd), env)


def _configures_with_cmake(argv: tuple[str, ...]) -> bool:
    other_modes = {"--build", "--install", "-E", "-P"}
    return PurePosixPath(argv[0]).stem == "cmake" and other_modes.isdisjoint(argv)


def _job_memory(config: BuildConfig) -> float:
    text = render(config.spec.job_memory, config.context)
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        where = config.target.document.where(("job_memory",))
        raise UsageError(f"{where}: job_memory: {text!r} is not a number of GiB.", "Write it as 1.5, say.")
    return float(text)


def _packaging(config: BuildConfig, context: Context) -> Packaging:
    def relative(text: str) -> str:
        path = render(text, context).replace("\\", "/")
        return path.removeprefix(f"{context['work']}/").replace(_MARK, "<")

    def copies(rules: tuple[Copy, ...]) -> tuple[tuple[str, str], ...]:
        return tuple(
            (relative(rule.path), relative(rule.to)) for rule in rules if evaluate(rule.when, context)
        )

    target, wheel = config.spec, config.spec.wheel
    return Packaging(
        built_wheel=relative(wheel.built) if wheel and wheel.built else None,
        wheel_files=copies(wheel.files) if wheel else (),
        requires=_requirements(config, context),
        loader=wheel.loader if wheel else None,
        sdk_files=copies(target.sdk.files) if target.sdk else (),
        licenses=copies(target.licenses),
        smoke_script=_recipe_file(config, target.smoke.script),
        smoke_files=copies(target.smoke.files),
        smoke_requires=expand(target.smoke.requires, context),
    )


def _requirements(config: BuildConfig, context: Context) -> tuple[str, ...]:
    wheel = config.spec.wheel
    requirements = expand(wheel.requires, context) if wheel else ()
    for text in requirements:
        try:
            Requirement(" ".join(text.split()))
        except InvalidRequirement:
            where = config.target.document.where(("wheel", "requires"))
            raise UsageError(
                f"{where}: wheel.requires: {text!r} is not a requirement.", "Write it as for pip: numpy>=1.26"
            ) from None
    return requirements


def _expectations(config: BuildConfig) -> Expectations:
    expect = config.spec.expect
    lists: dict[str, Any] = {
        key: expand(getattr(expect, key), config.context) for key in ("files", "exports")
    }
    return Expectations(**lists, gpu_code=expect.gpu_code)
