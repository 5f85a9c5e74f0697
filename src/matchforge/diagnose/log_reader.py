"""Reads a log of any size and encoding as blocks of clean UTF-8."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

BLOCK = 1 << 20
OVERLAP = 4096  # of a line longer than a block, this much is seen twice, so that no message is cut in two

_COLOUR = re.compile(rb"\x1b(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)")
_NO_BREAK_SPACE = "\xa0".encode()
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Whole lines, where they fit in a block, without colour codes."""
    rest = b""
    for chunk in _narrow(stream):
        data = rest + chunk
        if len(data) < BLOCK:
            rest = data
            continue
        end = data.rfind(b"\n") + 1
        yield _clean(data[:end] if end else data)
        rest = data[end:] if end else data[-OVERLAP:]
    if rest:
        yield _clean(rest)


def _clean(block: bytes) -> bytes:
    # `>>` in PowerShell 5 appends UTF-16 to a narrow file; without its zeros, the ASCII in it is readable.
    block = block.replace(b"\0", b"") if b"\0" in block else block
    block = _COLOUR.sub(b"", block) if b"\x1b" in block else block
    if block.isascii():
        return block
    if not _is_utf8(block):
        # One log can hold both: Python writes UTF-8, and the compiler that it starts writes the code page.
        block = b"\n".join(line if line.isascii() else _to_utf8(line) for line in block.split(b"\n"))
    return block.replace(_NO_BREAK_SPACE, b" ")  # from a web page or an email


def _is_utf8(data: bytes) -> bool:
    try:
        # A long line may be cut inside a character, at either end.
        codecs.utf_8_decode(data.lstrip(_CONTINUATIONS) if len(data) >= OVERLAP else data, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _to_utf8(line: bytes) -> bytes:
    return (
        line
        if _is_utf8(line if len(line) >= OVERLAP else line + b"\n")
        else line.decode("gbk", "replace").encode()
    )


def _narrow(stream: BinaryIO) -> Iterator[bytes]:
    first = stream.read(BLOCK)
    chunks = iter(partial(stream.read, BLOCK), b"")
    if not (encoding := _wide_encoding(first)):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    yield decoder.decode(first).encode()
    yield from (decoder.decode(chunk).encode() for chunk in chunks)


def _wide_encoding(start: bytes) -> str | None:
    if marked := next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None):
        return marked
    even, odd = start[:512:2], start[1:512:2]
    if even.count(0) < len(even) / 10 and odd.count(0) > len(odd) / 3 and odd[:8].count(0):
        return "utf-16-le"
    if odd.count(0) < len(odd) / 10 and even.count(0) > len(even) / 3 and even[:8].count(0):
        return "utf-16-be"
    return None
