"""Reads a log of any size and encoding as blocks of clean UTF-8."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from matchforge.errors import UsageError

BLOCK = 1 << 20
OVERLAP = 4096  # of a line longer than a block, this much is seen twice, so that no message is cut in two

_COLOR_CODE = re.compile(rb"\x1b(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)")
_NO_BREAK_SPACE = "\xa0".encode()
_PLAIN_RUN = re.compile(rb"(?s).*([\0\t\n\r -~]{12})")  # the last twelve bytes of ASCII, in any width


def blocks(stream: BinaryIO, encoding: str = "") -> Iterator[bytes]:
    """Yield the log in blocks without color codes, split at line ends where possible.

    With no `encoding`, it is guessed.
    """
    rest = b""
    for chunk in _as_utf8(stream, encoding):
        data = rest + chunk
        if len(data) < BLOCK:
            rest = data
            continue
        end = data.rfind(b"\n") + 1
        if end:
            yield _clean(data[:end])
            rest = data[end:]
        else:
            yield _clean(data)
            rest = data[-OVERLAP:]
    if rest:
        yield _clean(rest)


def _clean(block: bytes) -> bytes:
    """Remove NUL bytes and color codes, and turn no-break spaces into plain ones."""
    # `>>` in PowerShell 5 appends UTF-16 to an 8-bit file; without its zeros, the ASCII in it is readable.
    if b"\0" in block:
        block = block.replace(b"\0", b"")
    if b"\x1b" in block:
        block = _COLOR_CODE.sub(b"", block)
    if not block.isascii():
        block = block.replace(_NO_BREAK_SPACE, b" ")  # pasted from a web page or an email
    return block


def _as_utf8(stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    chunk = stream.read(BLOCK)
    try:
        "".encode(encoding or "utf-8")  # Unlike a lookup, this refuses codecs that are not for text.
    except LookupError:
        raise UsageError(
            f"There is no encoding named '{encoding}'.", "Try utf-8, cp850, cp932 or gbk."
        ) from None
    decoder = codecs.getincrementaldecoder(encoding or _guess_encoding(chunk))(errors="replace")
    while chunk:
        yield decoder.decode(chunk).removeprefix("\ufeff").encode(errors="replace")
        chunk = stream.read(BLOCK)


def _guess_encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # A sample that ends inside a character fits no encoding. Cut a full block inside a run of ASCII,
    # at a multiple of four bytes, which is also a character boundary in UTF-16 and UTF-32.
    ascii_run = _PLAIN_RUN.match(sample) if len(sample) == BLOCK else None
    if ascii_run:
        sample = sample[: ascii_run.start(1) // 4 * 4 + 8]
    best = from_bytes(sample).best()
    return best.encoding if best and best.encoding != "ascii" else "utf-8"
