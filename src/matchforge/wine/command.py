"""`run --executor wine`: runs the user's command under Wine, with a Windows toolchain and its Python."""

import os
from collections.abc import Sequence
from pathlib import Path

from matchforge.errors import PrerequisiteError, UsageError
from matchforge.spec.load import Loaded, locating_errors
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.activation import choose_components, require_plain_arguments, run_attached
from matchforge.toolchain.components import toolchain_context
from matchforge.toolchain.environment import Environment, environment
from matchforge.toolchain.install import install, not_installed, require_licenses
from matchforge.toolchain.portable_msvc import MsvcChoice
from matchforge.wine.compiler_cache import CCACHE
from matchforge.wine.install import require_supported
from matchforge.wine.prefix import private_prefix
from matchforge.wine.toolchain import (
    MSVC,
    TOOLS,
    add_import_libraries,
    mount_toolchain,
    require_portable_msvc,
)

# The user's variables that are not passed on to the Windows command.
_LINUX_ONLY = ("PATH", "HOME", "TEMP", "TMP", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "LD_PRELOAD")


def run_under_wine(
    argv: Sequence[str],
    toolchain: Loaded[Toolchain],
    uses: str,
    msvc: MsvcChoice,
    *,
    offline: bool,
    accept_licenses: bool,
    keep_stdout_clear: bool,
) -> int:
    """Run a command in the current directory, which is on drive Z:, and return its exit code."""
    require_supported()
    spec = toolchain.spec
    if spec.runs_on != "windows":
        raise UsageError(f"{toolchain.name} runs on Linux, and needs no Wine.", "Leave --executor out.")
    with locating_errors(toolchain):
        chosen = choose_components(toolchain, uses, msvc)
        components = [component for component in chosen if component.name != CCACHE]
        context = toolchain_context(spec, spec.pythons[0])
        tools = environment(components, context, root=TOOLS, msvc=MSVC)
    require_portable_msvc(toolchain, components)
    require_licenses(not_installed(components), accept_licenses)
    install(components, offline=offline)
    inherited = {name: value for name, value in os.environ.items() if name not in _LINUX_ONLY}
    with private_prefix(offline=offline) as prefix:
        mount_toolchain(prefix, msvc)
        add_import_libraries(prefix, components, tools)
        cwd = prefix.windows_path(Path.cwd())
        program = prefix.find_program(argv[0], cwd, tools.path)
        if not program:
            raise PrerequisiteError(
                f"There is no Windows program '{argv[0]}' in the toolchain.", "Check its name."
            )
        require_plain_arguments(program, argv[1:])
        combined = Environment({**inherited, **tools.variables}, tools.path, tools.libraries)
        launch = prefix.launch([program, *argv[1:]], cwd, combined)
        return run_attached(launch.argv, launch.env, keep_stdout_clear)
