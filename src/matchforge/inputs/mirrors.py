"""Finds the URL to download from: the `mirrors` setting, else what the ecosystem's own client would use."""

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
    """Return a URL without its login, query or fragment, which may contain credentials."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def certificate_variables() -> dict[str, str]:
    """Return SSL_CERT_FILE under the names that requests, pip, twine and Git read, where those are unset."""
    bundle = os.environ.get("SSL_CERT_FILE")
    if not bundle or os.environ.get("CURL_CA_BUNDLE"):
        return {}
    return {name: bundle for name in ("REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO") if not os.environ.get(name)}


def as_url(address: str, settings: Settings) -> str:
    """Turn a mirror's URL or local path into a URL with no trailing slash."""
    url = address if "://" in address else settings.local(address).resolve().as_uri()
    return url.rstrip("/")


def conda_channel(settings: Settings) -> str:
    """Return the URL of the conda-forge channel."""
    mirror = settings.mirrors.get("conda")
    if mirror:
        return as_url(mirror, settings)
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    if alias:
        return f"{alias.rstrip('/')}/conda-forge"
    from rattler import Channel

    return Channel("conda-forge").base_url.rstrip("/")


def package_indexes(settings: Settings) -> list[str]:
    """Return the URLs of the Python package indexes: the mirror, else those in pip's configuration."""
    mirror = settings.mirrors.get("pypi")
    return [as_url(mirror, settings)] if mirror else _pip_indexes()


@cache
def _pip_indexes() -> list[str]:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    listed = process.capture([sys.executable, "-m", "pip", "config", "list"]).text
    configured = dict(re.findall(r"^([\w:.-]+)=(['\"].*)", listed, re.MULTILINE))

    def option(name: str) -> str:
        """Read an option as `pip download` does: from a variable, else [download], else [global]."""
        for section in (":env:", "download", "global"):
            quoted = configured.get(f"{section}.{name}")
            if quoted:
                return str(ast.literal_eval(quoted))
        return ""

    indexes = [option("index-url") or PYPI_SIMPLE_ENDPOINT, *option("extra-index-url").split()]
    return [index.rstrip("/") for index in indexes]


def nuget_url(entry: Input, settings: Settings) -> str:
    """Return the download URL of a NuGet package.

    A mirror is a feed's PackageBaseAddress, whose paths are in lower case.
    """
    mirror = settings.mirrors.get("nuget")
    if mirror:
        path = f"{entry.name}/{entry.version}/{entry.name}.{entry.version}.nupkg"
        return f"{as_url(mirror, settings)}/{path.lower()}"
    return _download_url(f"pkg:nuget/{entry.name}@{entry.version}")


def _download_url(package_url: str) -> str:
    from packageurl.contrib.purl2url import get_download_url

    return str(get_download_url(package_url))  # type: ignore[no-untyped-call]


def debian_mirror(settings: Settings) -> str:
    """Return the URL of a Debian archive: the mirror, else this machine's apt source, else the default."""
    mirror = settings.mirrors.get("debian")
    if mirror:
        return as_url(mirror, settings)
    for url, components in _apt_sources():
        if url.startswith("mirror+file:"):
            listing = Path(url.removeprefix("mirror+file:"))
            if listing.is_file():
                listed = re.findall(r"^https?://\S+", listing.read_text(), re.MULTILINE)
                url = listed[0] if listed else ""
        # Vendors' repositories end in /debian too, but have a longer path or no `main`.
        if "main" in components and re.fullmatch(r"https?://[^/]+(/pub|/mirrors?)?/debian/?", url):
            return url.rstrip("/")
    # packageurl gives the URL only of a whole package, so ask for any package and keep the prefix.
    return _download_url("pkg:deb/debian/any@1").partition("/pool/")[0]


def _apt_sources() -> Iterator[tuple[str, list[str]]]:
    """Yield the URL and components of each apt source, with Debian's own files first."""
    others = sorted(
        APT_DIRECTORY.glob("sources.list.d/*"), key=lambda path: not path.name.startswith("debian")
    )
    for path in (APT_DIRECTORY / "sources.list", *others):
        if path.suffix not in (".list", ".sources") or not os.access(path, os.R_OK):
            continue
        text = path.read_text(errors="replace")
        # The one-line format: deb [options] URL suite components...
        for url, rest in re.findall(r"^deb\s+(?:\[.*?\]\s+)?(\S+)\s+\S+(.*)", text, re.MULTILINE):
            yield url, rest.split()
        # The deb822 format: stanzas of `Field: value` lines.
        for stanza in re.split(r"\n\s*\n", text):
            fields = dict(re.findall(r"^([\w-]+):[ \t]*(.*)", stanza, re.MULTILINE))
            if fields.get("Enabled") != "no":
                for url in fields.get("URIs", "").split():
                    yield url, fields.get("Components", "").split()


def vendor_mirrors(settings: Settings) -> dict[str, str]:
    """Map each mirrored URL prefix to the URL that replaces it, longest prefix first."""
    prefixes = sorted((key for key in settings.mirrors if "://" in key), key=len, reverse=True)
    return {prefix.rstrip("/"): as_url(settings.mirrors[prefix], settings) for prefix in prefixes}


def redirected(url: str, settings: Settings) -> str:
    """Return a vendor's URL rewritten to its mirror, or unchanged if it has none."""
    for prefix, mirror in vendor_mirrors(settings).items():
        if url == prefix or url.startswith(f"{prefix}/"):
            return mirror + url[len(prefix) :]
    return url
