"""Which of a toolchain's components an image holds, and in what order."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from matchforge.errors import IncompatibleError, UsageError, did_you_mean
from matchforge.spec.load import Loaded, locating_errors
from matchforge.spec.toolchain import PYTHON, SEVEN_ZIP, Toolchain
from matchforge.toolchain.components import LockedComponent, locked_components
from matchforge.versions import Version

# Laid out as the host's cache is, so that relative paths, and with them ccache's keys, are the same.
ROOTS = {"linux": "/opt/matchforge", "windows": "C:/matchforge"}


@dataclass(frozen=True)
class ImageContents:
    toolchain: Loaded[Toolchain]
    components: tuple[LockedComponent, ...]

    @classmethod
    def of(cls, toolchain: Loaded[Toolchain], components: Iterable[LockedComponent]) -> "ImageContents":
        """MSVC, the slowest to install, comes first. Pythons, in which builds differ, come last."""
        unique = {component.folder: component for component in components}.values()
        return cls(
            toolchain,
            tuple(
                sorted(unique, key=lambda c: (not c.spec.visual_studio, c.name != "msvc", c.name == PYTHON))
            ),
        )

    @property
    def os(self) -> str:
        return self.toolchain.spec.runs_on

    @property
    def name(self) -> str:
        """The toolchain's name in the letters that Docker and AWS allow."""
        plain = re.sub(r"[^a-z0-9]+", lambda m: "." if m[0] == "." else "-", self.toolchain.name.lower())
        return plain.strip(".-") or "toolchain"

    @property
    def folders(self) -> frozenset[str]:
        return frozenset(component.folder for component in self.components)


def choose_contents(
    toolchain: Loaded[Toolchain], pythons: Collection[str] = (), uses: Collection[str] | None = None
) -> ImageContents:
    """With no `pythons`, all of them; with `uses` None, the optional components that builds use."""
    spec = toolchain.spec
    if not spec.locked:
        raise UsageError(f"{toolchain.name} is not locked, so it has no image.", "Choose a locked toolchain.")
    optional = [name for name, component in spec.components.items() if component.optional]
    if unknown := [name for name in uses or () if name not in optional]:
        raise UsageError(
            f"{toolchain.name} has no optional component '{unknown[0]}'.", did_you_mean(unknown[0], optional)
        )
    series = [Version(python).series for python in pythons]
    if absent := [python for python in series if python not in spec.pythons]:
        raise IncompatibleError(
            f"{toolchain.name} has no Python {absent[0]}.", f"Choose from {', '.join(spec.pythons)}."
        )
    if uses is None:  # 7-Zip comes with what needs it, and GNU patch only on request.
        uses = [name for name in optional if name not in (SEVEN_ZIP, "patch")]
    with locating_errors(toolchain):
        each = (locked_components(toolchain, python, uses) for python in series or spec.pythons)
        return ImageContents.of(toolchain, (component for components in each for component in components))
