"""From the text after `--store` to a store."""

import re
from pathlib import Path

from matchforge.errors import UsageError
from matchforge.paths import HOST_OS, user_path
from matchforge.store.base import Store

_FORMS = "Give a directory, s3://bucket/prefix or https://host/path."
# `s3:/bucket`, `https//host`, `host:/path`, a URL in quotes or after a space; and off Windows, `D:\\store`.
_MISTYPED_URL = re.compile(
    r"""[\s"']*(s3|https?|file)([:;]|//)|(?!\.)[^/\\]{2,}:[/\\]"""
    + ("" if HOST_OS == "windows" else r"|\w:[/\\]"),
    re.IGNORECASE,
)


def open_store(address: str) -> Store:
    """A directory, `s3://bucket/prefix`, or an `http(s)://` URL that can only be read."""
    match = re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://", address)
    scheme = match[1].lower() if match else ""
    if not address:
        raise UsageError("The store's URL is empty.", _FORMS)
    if not match and _MISTYPED_URL.match(address):  # It is not repeated, as it may hold a password.
        raise UsageError("The store's URL looks like a mistyped URL.", f"{_FORMS} Start a directory with ./")
    if scheme == "s3":
        return _bucket(address[len("s3://") :])
    if scheme in ("http", "https"):
        from matchforge.store.web import WebStore

        return WebStore(address)
    if scheme not in ("", "file"):
        raise UsageError(f"A store cannot be reached over {scheme}://.", _FORMS)
    from matchforge.store.directory import DirectoryStore

    if scheme:
        return DirectoryStore(_from_file_address(address))
    return DirectoryStore(user_path(address) if address.startswith("~") else Path(address))


def _bucket(place: str) -> Store:
    if re.match(r"[^/]*[:@]", place):
        raise UsageError(
            "An s3:// URL holds only a bucket and a prefix.",
            "Give keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL.",
        )
    from matchforge.store.s3 import S3Store

    bucket, _, prefix = place.partition("/")
    return S3Store(bucket, prefix.strip("/"))


def _from_file_address(url: str) -> Path:
    """The front page shows such a URL when it is opened from a disk or a share."""
    from urllib.request import url2pathname

    place = url[len("file://") :]
    return Path(url2pathname(place if place.startswith("/") else f"//{place}"))
