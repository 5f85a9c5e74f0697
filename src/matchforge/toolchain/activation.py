"""A toolchain laid over the user's own environment, for `run` and `env`. Their Python stays theirs."""

import logging
import os
import re
import signal
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from matchforge import process
from matchforge.errors import PrerequisiteError, UsageError, did_you_mean
from matchforge.paths import HOST_OS
from matchforge.spec.load import Loaded, locating_errors
from matchforge.spec.toolchain import PYTHON, Toolchain
from matchforge.toolchain.components import LockedComponent, locked_components, toolchain_context
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.environment import (
    SEARCH_LISTS,
    Environment,
    clean_environment,
    environment,
    find_program,
    require_host,
)
from matchforge.toolchain.import_libraries import make_import_libraries, run_tool
from matchforge.toolchain.install import install, not_installed, require_licenses
from matchforge.toolchain.msvc import compiler_environment
from matchforge.toolchain.portable_msvc import MsvcChoice
from matchforge.versions import PRODUCTS

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Activation:
    variables: Mapping[str, str]  # set
    folders: Mapping[str, Sequence[str]]  # put in front of what each variable holds

    def over(self, environ: Mapping[str, str]) -> dict[str, str]:
        """The new value of every variable that changes."""
        lists = {name: filter(None, [*new, environ.get(name)]) for name, new in self.folders.items()}
        return {**self.variables, **{name: os.pathsep.join(parts) for name, parts in lists.items()}}


def activate(
    toolchain: Loaded[Toolchain],
    uses: str = "",
    *,
    offline: bool = False,
    accept_licenses: bool = False,
    msvc: MsvcChoice | None = None,
) -> Activation:
    """Install what is missing. `uses` lists optional components, in place of the usual ones."""
    spec = toolchain.spec
    require_host(toolchain)
    with locating_errors(toolchain):
        components = [found for found in choose_components(toolchain, uses, msvc) if found.name != PYTHON]
        context = toolchain_context(spec, spec.pythons[0])
        tools = environment(components, context, tools_dir().as_posix(), msvc.posix_directory if msvc else "")
    require_licenses(not_installed(components), accept_licenses)
    try:
        tools = tools.joined(compiler_environment(components, spec.msvc))
    except PrerequisiteError as lack:  # A program that only loads CUDA's DLLs needs no compiler.
        logger.warning(f"going on with no compiler. {lack}")
        tools = tools.without("CC", "CXX", "DISTUTILS_USE_SDK")
    install(components, offline=offline)
    if "CC" in tools.variables:
        make_import_libraries(components, partial(run_tool, env=clean_environment(tools)))
    return _for_people(tools)


def choose_components(
    toolchain: Loaded[Toolchain], uses: str, msvc: MsvcChoice | None
) -> list[LockedComponent]:
    """Those that `run` and `env` put in reach, and the toolchain's first Python."""
    named = uses.replace(",", " ").split()
    optional = [name for name, component in toolchain.spec.components.items() if component.optional]
    if unknown := [name for name in named if name not in optional]:
        raise UsageError(
            f"{toolchain.name} has no optional component '{unknown[0]}'.", did_you_mean(unknown[0], optional)
        )
    found = locked_components(toolchain, toolchain.spec.pythons[0], named or tuple(PRODUCTS), msvc)
    return [c for c in found if named or not _is_on_request(c)]


def _is_on_request(component: LockedComponent) -> bool:
    """TensorRT is 6 GB on Linux, and an old one is behind a login. Few commands are worth that."""
    costly = HOST_OS != "windows" or any(file.supplied for file in component.files)
    left_out = component.name == "tensorrt" and costly and bool(not_installed([component]))
    if left_out:
        logger.info("TensorRT is left out until you ask for it, with --uses cuda,cudnn,tensorrt.")
    return left_out


def _for_people(tools: Environment) -> Activation:
    variables = {name: _native(value) for name, value in tools.variables.items()}
    if "CUDA_PATH" in variables:  # PyTorch prefers this name, so one left from another CUDA would win.
        variables["CUDA_HOME"] = variables["CUDA_PATH"]
    lists = {name: variables.pop(name).split(";") for name in SEARCH_LISTS if name in variables}
    if HOST_OS == "windows":
        lists["PATH"] = [*tools.path, *tools.libraries]
    else:
        lists |= {"PATH": list(tools.path), "LD_LIBRARY_PATH": list(tools.libraries)}
    present = {
        name: [os.path.normpath(f) for f in directories if os.path.isdir(f)]
        for name, directories in lists.items()
    }
    return Activation(
        variables, {name: list(dict.fromkeys(found)) for name, found in present.items() if found}
    )


def _native(value: str) -> str:
    """cmd reads a forward slash as the start of an option."""
    return value.replace("/", "\\") if HOST_OS == "windows" and value[1:3] == ":/" else value


def run_command(argv: Sequence[str], activation: Activation, *, keep_stdout_clear: bool = False) -> int:
    """Its exit code, as a shell would report it."""
    env = {**os.environ, **activation.over(os.environ)}
    if not (program := find_program(argv[0], env)):
        raise PrerequisiteError(
            f"There is no program '{argv[0]}' in the toolchain or on PATH.", "Check its name."
        )
    if os.name == "nt":
        require_plain_arguments(program, argv[1:])
    return run_attached([program, *argv[1:]], env, keep_stdout_clear)


def run_attached(argv: Sequence[str], env: Mapping[str, str], keep_stdout_clear: bool) -> int:
    # Ctrl-C reaches the command from the terminal. It decides whether that ends it, as a debugger must.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = process.attach(argv, env=env, stdout=sys.stderr if keep_stdout_clear else None)
    finally:
        signal.signal(signal.SIGINT, previous)
    if os.name == "nt":  # Python can only exit with a signed number.
        return code - (1 << 32) if code >= 1 << 31 else code
    return 128 - code if code < 0 else code


def require_plain_arguments(script: str, arguments: Sequence[str]) -> None:
    """Windows hands a batch file's arguments to cmd, which would expand or run these."""
    if not script.lower().endswith((".bat", ".cmd")):
        return
    for argument in arguments:
        if found := re.search(r'["%&<>^|\r\n]', argument):
            raise UsageError(
                f"{os.path.basename(script)} is a batch file, which cannot take {found[0]!r} as text.",
                "Run the program that it starts, or pass the value in a variable.",
            )
