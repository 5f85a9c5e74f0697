import os
import random
import tarfile
import zipfile
from contextlib import suppress

import pytest
from audit.samples import elf, fatbin, pe, wheel
from support.cli import matchforge

from matchforge.archives import read
from matchforge.audit.fatbin import read_device_code
from matchforge.audit.scan import inspect
from matchforge.errors import UsageError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    dll = pe(folder / "a.dll", needs=["cudart64_12.dll"], delayed=["b.dll"], data=fatbin([90], [90]))
    source = "#include <stdio.h>\nvoid greet(void) { puts(0); }"
    so = elf(
        folder / "a.so", source=source, data=fatbin([90]), flags=["-s", "-Wl,-z,noseparate-code,-z,norelro"]
    )
    large = pe(
        folder / "large.dll", data=bytes(2 << 20)
    )  # past the size at which another inflater takes over
    with tarfile.open(folder / "a.tar.gz", "w:gz") as tar:
        tar.add(dll, dll.name)
    return {path.name: path for path in (dll, so, wheel(folder / "a.whl", dll, large), folder / "a.tar.gz")}


@pytest.mark.parametrize("content", [b"", b"not a binary", b"MZ", b"\x7fELF", b"PK\x03\x04" + bytes(100)])
def test_what_is_no_binary_is_refused(tmp_path, content):
    (tmp_path / "a.dll").write_bytes(content)
    with pytest.raises(UsageError, match="a.dll"):
        inspect(tmp_path / "a.dll")


def test_a_wrong_path_is_bad_input(tmp_path):
    assert "no file or directory" in matchforge("audit", "--file", tmp_path / "nothing.whl", expect=2).stderr
    assert "no manifest.json" in matchforge("audit", "--artifact", tmp_path, expect=2).stderr


@pytest.mark.parametrize("name", ["a.dll", "a.so", "a.whl", "a.tar.gz"])
def test_a_file_that_is_cut_short_is_refused(samples, tmp_path, name):
    whole = samples[name].read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(UsageError):
        inspect(tmp_path / name)


def test_a_damaged_library_in_a_wheel_is_a_problem(samples, tmp_path):
    broken = {"a.so": samples["a.so"].read_bytes()[:900], "b.dll": b"version https://git-lfs", "c.pyd": b""}
    problems = inspect(wheel(tmp_path / "a.whl", **broken)).report().problems
    assert [problem.partition(" cannot be read")[0] for problem in problems] == list(broken)


def test_a_wrong_checksum_in_a_large_member_is_noticed(samples, tmp_path):
    checksum = zipfile.ZipFile(samples["a.whl"]).getinfo("demo/large.dll").CRC.to_bytes(4, "little")
    (tmp_path / "a.whl").write_bytes(samples["a.whl"].read_bytes().replace(checksum, bytes(4)))
    with pytest.raises(UsageError, match="bad checksum for demo/large.dll"):
        inspect(tmp_path / "a.whl")


@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_TOTAL_BYTES"])
def test_an_archive_past_a_limit_is_refused(samples, monkeypatch, limit):
    monkeypatch.setattr(read, limit, 1)
    with pytest.raises(UsageError, match="past the limits"):
        inspect(samples["a.whl"])


def test_a_fatbin_that_its_entries_do_not_fill_holds_nothing():
    whole = fatbin([86, 90])
    assert read_device_code(b"x" + whole[:8] + whole).sass == {"8.6", "9.0"}
    assert not read_device_code(whole[:-1]).sass
    assert not read_device_code(whole[:20] + bytes(12) + whole[32:]).sass


@pytest.mark.parametrize("name", ["a.dll", "a.so", "a.whl", "a.tar.gz"])
def test_any_damage_gives_a_report_or_a_message(samples, tmp_path, name):
    whole, chance, reports = samples[name].read_bytes(), random.Random(name), 0
    for _ in range(ROUNDS):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 2, 8])):
            at, width = chance.randrange(len(damaged)), chance.choice([1, 1, 4])
            damaged[at : at + width] = chance.choice([bytes(width), b"\xff" * width, chance.randbytes(width)])
        (tmp_path / name).write_bytes(damaged)
        with suppress(UsageError):
            reports += bool(inspect(tmp_path / name).report())
    assert 0 < reports < ROUNDS
