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
    """The components of a toolchain that go into an image, in the order of their layers."""

    toolchain: Loaded[Toolchain]
    components: tuple[LockedComponent, ...]

    @classmethod
    def of(cls, toolchain: Loaded[Toolchain], components: Iterable[LockedComponent]) -> "ImageContents":
        """Drop duplicates from `components`, and put them in the order of their layers."""
        by_directory = {component.folder: component for component in components}
        return cls(toolchain, tuple(sorted(by_directory.values(), key=_layer_order)))

    @property
    def os(self) -> str:
        return self.toolchain.spec.runs_on

    @property
    def name(self) -> str:
        """The toolchain's name in the characters that Docker and AWS allow."""

        def separator(match: re.Match[str]) -> str:
            return "." if match[0] == "." else "-"

        plain = re.sub(r"[^a-z0-9]+", separator, self.toolchain.name.lower())
        return plain.strip(".-") or "toolchain"

    @property
    def folders(self) -> frozenset[str]:
        return frozenset(component.folder for component in self.components)


def choose_contents(
    toolchain: Loaded[Toolchain], pythons: Collection[str] = (), uses: Collection[str] | None = None
) -> ImageContents:
    """Choose the components of a toolchain's image.

    With no `pythons`, it holds all of them. With `uses` None, it holds the optional components that
    builds use.
    """
    spec = toolchain.spec
    if not spec.locked:
        raise UsageError(f"{toolchain.name} is not locked, so it has no image.", "Choose a locked toolchain.")
    optional = [name for name, component in spec.components.items() if component.optional]
    for name in uses or ():
        if name not in optional:
            raise UsageError(
                f"{toolchain.name} has no optional component '{name}'.", did_you_mean(name, optional)
            )
    series = [Version(python).series for python in pythons]
    for python in series:
        if python not in spec.all_pythons:
            raise IncompatibleError(
                f"{toolchain.name} has no Python {python}.", f"Choose from {', '.join(spec.all_pythons)}."
            )
    if uses is None:  # 7-Zip comes with what needs it, and GNU patch only on request.
        uses = [name for name in optional if name not in (SEVEN_ZIP, "patch")]
    with locating_errors(toolchain):
        components: list[LockedComponent] = []
        for python in series or spec.pythons:
            components += locked_components(toolchain, python, uses)
        return ImageContents.of(toolchain, components)


def _layer_order(component: LockedComponent) -> tuple[bool, bool, bool]:
    """Sort key. MSVC, the slowest to install, comes first. Pythons, in which builds differ, come last."""
    return (not component.spec.visual_studio, component.name != "msvc", component.name == PYTHON)
