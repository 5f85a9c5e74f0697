"""Makes an installed Windows toolchain available inside a Wine prefix."""

from collections.abc import Sequence
from pathlib import Path

from matchforge.errors import PrerequisiteError
from matchforge.spec.load import Loaded
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import LockedComponent
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.environment import Environment
from matchforge.toolchain.import_libraries import make_import_libraries
from matchforge.toolchain.portable_msvc import MsvcChoice
from matchforge.wine.prefix import Prefix

TOOLS = "T:"  # the drive of the tools directory
MSVC = "M:"  # the drive of the directory that --msvc names


def require_portable_msvc(toolchain: Loaded[Toolchain], components: Sequence[LockedComponent]) -> None:
    """Raise if the toolchain needs an installed Visual Studio, which Wine does not have."""
    if any(component.spec.visual_studio for component in components):
        raise PrerequisiteError(
            f"MSVC {toolchain.spec.msvc} would come from an installed Visual Studio, and Wine has none.",
            "Pass --msvc DIRECTORY, with a copy of its VC/ and Windows Kits/; "
            "or --msvc locked, if the toolchain has `payloads` for that MSVC.",
        )


def mount_toolchain(prefix: Prefix, msvc: MsvcChoice) -> None:
    """Mount the tools directory, and the user's MSVC directory if there is one, as drives."""
    prefix.mount(TOOLS, tools_dir())
    if msvc.directory:
        prefix.mount(MSVC, msvc.directory)


def add_import_libraries(prefix: Prefix, components: Sequence[LockedComponent], tools: Environment) -> None:
    """Make the components' missing import libraries, running lib.exe under Wine."""

    def run(argv: Sequence[str], cwd: Path) -> None:
        prefix.capture(argv, cwd, tools)

    make_import_libraries(components, run)
