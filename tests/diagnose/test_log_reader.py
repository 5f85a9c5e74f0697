import io
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import matchforge

from matchforge.diagnose import log_reader
from matchforge.diagnose.explain import describe_findings, explain_stream

# Only the Chinese words give this one away.
CHINESE = "开始\nImportError: DLL load failed while importing demo: 动态链接库(DLL)初始化例程失败。\n"
FAULT = b"nvcc fatal   : Unsupported gpu architecture 'compute_30'"


def first(raw):
    finding = explain_stream(io.BytesIO(raw))[0]
    return finding.kind, finding.line


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"]
)
def test_encodings(encoding, newline):
    assert first(CHINESE.replace("\n", newline).encode(encoding)) == ("cxx-runtime-too-old", 2)


def test_one_log_in_several_encodings():
    assert first(CHINESE.encode() + "警告\n".encode("gbk")) == ("cxx-runtime-too-old", 2)
    assert first("警告\n".encode() + CHINESE.encode("gbk")) == ("cxx-runtime-too-old", 3)
    assert first(b"started by cmd.exe\n" * 40 + FAULT.decode().encode("utf-16")) == (
        "nvcc-arch-unsupported",
        41,
    )


def test_no_break_spaces_from_a_web_page():
    assert first(FAULT.replace(b" ", "\xa0".encode())) == first(FAULT)


def test_colour_codes_and_time_stamps():
    stamp = b"2026-01-02T03:04:05.6789012Z "
    log = (
        stamp
        + b"\x1b[01m\x1b[Ka.cc:1:1:\x1b[m\x1b[K \x1b[01;31merror: \x1b[mx [\x1b[01;31m-Werror=shadow\x1b[m]\n"
    )
    assert first(stamp + b"go\n" + log) == ("warnings-as-errors", 2)


@pytest.mark.parametrize("filler", [b"x", b"y" * 99 + b"\n"])
@pytest.mark.parametrize("offset", [-60, -30, 0])
def test_a_message_across_two_blocks(filler, offset):
    before = (filler * (log_reader.BLOCK // len(filler) + 1))[: log_reader.BLOCK + offset]
    assert first(before + FAULT + b"z" * 5000) == ("nvcc-arch-unsupported", before.count(b"\n") + 1)


class Repeats:
    """A long stream that is never in memory."""

    def __init__(self, piece, megabytes):
        block = piece * (log_reader.BLOCK // len(piece))
        self.parts = iter([*[block] * megabytes, FAULT])

    def read(self, _size):
        return next(self.parts, b"")


@pytest.mark.parametrize("piece", [b"[1/9] Building CXX object a.o\n", b"error loading cudnn LoadLibrary "])
def test_memory_stays_bounded(piece):
    explain_stream(io.BytesIO(FAULT))
    tracemalloc.start()
    found = explain_stream(Repeats(piece, 48))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [finding.kind for finding in found] == ["nvcc-arch-unsupported"]
    assert len(found[0].text) < 300
    assert peak < 12 << 20


@settings(max_examples=150)
@given(st.binary(), st.binary())
def test_any_bytes_around_a_fault(before, after):
    found = explain_stream(io.BytesIO(b"log begins here\n" + before + b"\n" + FAULT + after))
    assert "nvcc-arch-unsupported" in [finding.kind for finding in found]
    assert all(char == "\n" or char.isprintable() for char in describe_findings(found))


@settings(max_examples=100)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"a\0b\0"]), st.binary(max_size=20))
def test_noise_gives_nothing(mark, noise):
    assert explain_stream(io.BytesIO(mark + noise)) == []


def test_command_reads_a_file_or_standard_input(tmp_path):
    log = tmp_path / "构建 1.log"
    log.write_bytes(CHINESE.encode("utf-16"))
    finding = matchforge("explain", "--log", log, "--json").data["findings"][0]
    assert set(finding) == {"kind", "line", "cause", "fix", "text"}
    assert "cxx-runtime-too-old, line 2" in matchforge("explain", "--log", "-", input=CHINESE).stdout
    assert matchforge("explain", "--json", input="all is well").data == {"findings": []}
    assert "no log file" in matchforge("explain", "--log", tmp_path / "absent", expect=2).stderr


def test_a_named_encoding_overrides_the_guess(tmp_path):
    log = tmp_path / "build.log"
    log.write_bytes(FAULT + b" \x9b")  # One byte is too little to guess from.
    for encoding, letter in (("cp850", "ø"), ("cp866", "Ы")):
        finding = matchforge("explain", "--log", log, "--encoding", encoding, "--json").data["findings"][0]
        assert finding["text"].endswith(letter)
    assert "no encoding named" in matchforge("explain", "--log", log, "--encoding", "hex", expect=2).stderr
