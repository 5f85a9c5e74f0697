"""A store behind any web server, which can only be read."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, quote, urlsplit

from matchforge.errors import UsageError
from matchforge.files import atomic_path
from matchforge.inputs import http
from matchforge.store.base import Store


class WebStore(Store):
    """A login comes from the URL or from .netrc. A query, such as a signature, is sent each time."""

    def __init__(self, address: str) -> None:
        parts = split_url(address, "--store")
        self._root = parts._replace(path=parts.path.removesuffix("/index.html").rstrip("/"), fragment="")
        self.address = shown(self._root)

    def get(self, key: str) -> bytes | None:
        with suppress(http.NotFoundError):
            return http.read(self._url(key))[0]
        return None

    def download(self, key: str, path: Path) -> bool:
        with suppress(http.NotFoundError):
            with atomic_path(path) as draft:
                http.download(self._url(key), draft, lambda _: None)
            return True
        return False

    def _url(self, key: str) -> str:
        return self._root._replace(path=f"{self._root.path}/{quote(key)}").geturl()


def split_url(address: str, flag: str) -> SplitResult:
    """The error does not repeat the URL: in a malformed one, the password could be anywhere."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    raise UsageError(
        f"Cannot read the URL after {flag}.",
        "Write https://host/path. In a password, write / as %2F, ? as %3F and # as %23.",
    )


def shown(address: SplitResult) -> str:
    return address._replace(netloc=address.netloc.rpartition("@")[2], query="", fragment="").geturl()
