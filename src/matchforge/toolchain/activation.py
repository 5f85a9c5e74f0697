"""A toolchain laid over the user's own environment, for `run` and `env`. Their Python stays theirs."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from matchforge.compat.versions import PRODUCTS
from matchforge.errors import BadInput, MachineLacks, nearest
from matchforge.places import HOST_OS
from matchforge.spec.load import Loaded, locating_faults
from matchforge.spec.toolchain import PYTHON, Toolchain
from matchforge.toolchain.environment import (
    SEARCH_LISTS,
    Environment,
    clean_environment,
    environment,
    require_host,
)
from matchforge.toolchain.import_libraries import make_import_libraries, run_tool
from matchforge.toolchain.install import install, not_installed, require_licenses, tools_dir
from matchforge.toolchain.locked import LockedComponent, locked_components, toolchain_context
from matchforge.toolchain.msvc import compiler_environment
from matchforge.toolchain.portable_msvc import MsvcChoice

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
    with locating_faults(toolchain):
        components = [found for found in choose_components(toolchain, uses, msvc) if found.name != PYTHON]
        context = toolchain_context(spec, spec.pythons[0])
        tools = environment(components, context, tools_dir().as_posix(), msvc.posix_directory if msvc else "")
    require_licenses(not_installed(components), accept_licenses)
    try:
        tools = tools.joined(compiler_environment(components, spec.msvc))
    except MachineLacks as lack:  # A program that only loads CUDA's DLLs needs no compiler.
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
        raise BadInput(
            f"{toolchain.name} has no optional component '{unknown[0]}'.", nearest(unknown[0], optional)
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
        name: [os.path.normpath(f) for f in folders if os.path.isdir(f)] for name, folders in lists.items()
    }
    return Activation(
        variables, {name: list(dict.fromkeys(found)) for name, found in present.items() if found}
    )


def _native(value: str) -> str:
    """cmd reads a forward slash as the start of an option."""
    return value.replace("/", "\\") if HOST_OS == "windows" and value[1:3] == ":/" else value
