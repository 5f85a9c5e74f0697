"""The placeholders, such as `<work>` and `<jobs>`, that a plan holds in place of paths and job counts."""

import re
import shlex
from dataclasses import dataclass

WORK = "<work>"
TOOLS = "<tools>"
# While a user's text is rendered, our placeholders start with this, which no YAML file can hold.
MARK = "\0"
_PLACEHOLDER = re.compile(r"<(work|tools|ccache|base|jobs|nvcc_threads|msvc|prefix_map|lt)>")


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
        """Replace each placeholder in the text with its value. `<lt>` is an escaped `<`."""
        return _PLACEHOLDER.sub(lambda found: "<" if found[1] == "lt" else str(getattr(self, found[1])), text)

    @property
    def prefix_map(self) -> str:
        """Flags for gcc and clang that keep these paths out of a binary."""
        paths = {self.work: "/matchforge/work", self.tools: "/matchforge/tools"}
        return shlex.join(f"-ffile-prefix-map={real}={shown}" for real, shown in paths.items())


def marked(placeholder: str) -> str:
    """Mark a placeholder before rendering, so that it can be told from text that a user typed."""
    return placeholder.replace("<", MARK)


def with_placeholders(rendered: str) -> str:
    """Escape what a user typed that looks like a placeholder, and turn the marked ones into real ones."""
    return _PLACEHOLDER.sub(r"<lt>\1>", rendered).replace(MARK, "<")
