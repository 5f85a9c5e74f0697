"""Where an input is today: from the `mirrors` setting, else from its ecosystem's own client."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from matchforge import process
from matchforge.spec.lock import Input
from matchforge.spec.settings import Settings

APT_DIRECTORY = Path("/etc/apt")


def public_url(url: str) -> str:
    """A URL without its login or query, either of which may be a credential."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def certificate_variables() -> dict[str, str]:
    """SSL_CERT_FILE under the names that requests, pip, twine and Git read, where those are not set."""
    bundle = os.environ.get("SSL_CERT_FILE")
    if not bundle or os.environ.get("CURL_CA_BUNDLE"):
        return {}
    return {name: bundle for name in ("REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO") if not os.environ.get(name)}


def as_url(address: str, settings: Settings) -> str:
    return (address if "://" in address else settings.local(address).resolve().as_uri()).rstrip("/")


def conda_channel(settings: Settings) -> str:
    if mirror := settings.mirrors.get("conda"):
        return as_url(mirror, settings)
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        return f"{alias.rstrip('/')}/conda-forge"
    from rattler import Channel

    return Channel("conda-forge").base_url.rstrip("/")


def package_indexes(settings: Settings) -> list[str]:
    mirror = settings.mirrors.get("pypi")
    return [as_url(mirror, settings)] if mirror else _pip_indexes()


@cache
def _pip_indexes() -> list[str]:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    listed = process.capture([sys.executable, "-m", "pip", "config", "list"]).text
    configured = dict(re.findall(r"^([\w:.-]+)=(['\"].*)", listed, re.MULTILINE))

    def option(name: str) -> str:
        """As `pip download` reads it: a variable wins over that command's section, and that over [global]."""
        values = (configured.get(f"{section}.{name}") for section in (":env:", "download", "global"))
        return str(ast.literal_eval(next(filter(None, values), "''")))

    indexes = [option("index-url") or PYPI_SIMPLE_ENDPOINT, *option("extra-index-url").split()]
    return [index.rstrip("/") for index in indexes]


def nuget_url(entry: Input, settings: Settings) -> str:
    """A mirror is a feed's PackageBaseAddress, whose paths are in lower case."""
    if mirror := settings.mirrors.get("nuget"):
        path = f"{entry.name}/{entry.version}/{entry.name}.{entry.version}.nupkg"
        return f"{as_url(mirror, settings)}/{path.lower()}"
    return _download_url(f"pkg:nuget/{entry.name}@{entry.version}")


def _download_url(package_url: str) -> str:
    from packageurl.contrib.purl2url import get_download_url

    return str(get_download_url(package_url))  # type: ignore[no-untyped-call]


def debian_mirror(settings: Settings) -> str:
    if mirror := settings.mirrors.get("debian"):
        return as_url(mirror, settings)
    for url, components in _apt_sources():
        if url.startswith("mirror+file:") and (listing := Path(url.split(":", 1)[1])).is_file():
            url = next(iter(re.findall(r"^https?://\S+", listing.read_text(), re.MULTILINE)), "")
        # Vendors' repositories end in /debian too, but further down, or without `main`.
        if "main" in components and re.fullmatch(r"https?://[^/]+(/pub|/mirrors?)?/debian/?", url):
            return url.rstrip("/")
    # packageurl gives the URL only of a whole package, so ask for any and keep the start.
    return _download_url("pkg:deb/debian/any@1").partition("/pool/")[0]


def _apt_sources() -> Iterator[tuple[str, list[str]]]:
    others = sorted(
        APT_DIRECTORY.glob("sources.list.d/*"), key=lambda path: not path.name.startswith("debian")
    )
    for path in (APT_DIRECTORY / "sources.list", *others):
        if path.suffix not in (".list", ".sources") or not os.access(path, os.R_OK):
            continue
        text = path.read_text(errors="replace")
        for url, rest in re.findall(r"^deb\s+(?:\[.*?\]\s+)?(\S+)\s+\S+(.*)", text, re.MULTILINE):
            yield url, rest.split()
        for stanza in re.split(r"\n\s*\n", text):
            fields = dict(re.findall(r"^([\w-]+):[ \t]*(.*)", stanza, re.MULTILINE))
            if fields.get("Enabled") != "no":
                yield from (
                    (uri, fields.get("Components", "").split()) for uri in fields.get("URIs", "").split()
                )


def vendor_mirrors(settings: Settings) -> dict[str, str]:
    """The start of a vendor's URL and what replaces it, longest first."""
    starts = sorted((key for key in settings.mirrors if "://" in key), key=len, reverse=True)
    return {start.rstrip("/"): as_url(settings.mirrors[start], settings) for start in starts}


def redirected(url: str, settings: Settings) -> str:
    for start, mirror in vendor_mirrors(settings).items():
        if url == start or url.startswith(f"{start}/"):
            return mirror + url[len(start) :]
    return url
