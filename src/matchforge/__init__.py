"""Build GPU libraries in pinned toolchains, test them, and give each machine the binary that fits."""

from matchforge import _legacy

__version__ = "0.1.0"

_legacy.install()
