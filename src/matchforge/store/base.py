"""What every store can do. A key is a relative path with forward slashes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from matchforge.errors import UsageError
from matchforge.spec.manifest import ArtifactFile

Change = Callable[[bytes | None], bytes | None]


class Store(ABC):
    """Every write is whole or absent, and so is every download. The writes are refused by default."""

    address: str  # without credentials, so it may be shown
    serves_folders = True  # whether a request for `a/` is answered with `a/index.html`

    @abstractmethod
    def get(self, key: str) -> bytes | None:
        """The content, or None if there is no such key."""

    @abstractmethod
    def download(self, key: str, path: Path) -> bool:
        """Copy a key to a file. False if there is no such key."""

    def put(self, key: str, content: bytes) -> None:
        raise self._read_only()

    def upload(self, key: str, path: Path) -> None:
        raise self._read_only()

    def keep(self, key: str, file: ArtifactFile, folder: Path) -> None:
        """Store a built file, unless it is there already. Fail, storing nothing, if its hash is wrong."""
        raise self._read_only()

    def update(self, key: str, change: Change) -> None:
        """Replace a key's content with `change(content)`, unless that is None.

        No other update falls between the read and the write. `change` may be called several times.
        """
        raise self._read_only()

    def _read_only(self) -> UsageError:
        return UsageError(f"{self.address} can only be read.", "Give the directory or s3:// URL behind it.")
