"""Removes credentials from text that is shown or stored."""

import re

# A password that was not percent-encoded may hold a slash, and a mistyped URL may lack one.
_LOGIN = re.compile(r"(\b[A-Za-z]\w+:/+)(?:[^/\s:@]*:(?!\d+/)\S*|[^/\s]*)@")
_QUERY = re.compile(r"(?<=[\w/])\?[^\s'\")]+")
_CONDA_TOKEN = re.compile(r"/t/[^/\s]+/")


def without_logins(text: str) -> str:
    """Replace the user name and password of each URL in `text` with `***`."""
    return _LOGIN.sub(r"\1***@", text) if "@" in text else text


def redact(text: str) -> str:
    """Remove the passwords, tokens and signatures from the URLs in `text`."""
    text = without_logins(text)
    text = _QUERY.sub("?***", text)
    return _CONDA_TOKEN.sub("/t/***/", text)
