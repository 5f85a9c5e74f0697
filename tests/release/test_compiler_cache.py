import os
import time
import zipfile

import pytest
from support.sample import plan_of, write
from support.servers import serve_folder

from matchforge.errors import OperationError
from matchforge.release import compiler_cache
from matchforge.release.compiler_cache import cache_key, sharing
from matchforge.release.prune import ccache_entries
from matchforge.store.open import open_store

A, B, C = (f"{digit}/0/{digit * 38}" for digit in "abc")


@pytest.fixture(scope="module")
def label():
    return plan_of("warp-ctc").label


@pytest.fixture
def on(project, empty_cache, label):
    return lambda runner, store="store": sharing(open_store(store), label, project / runner)


@pytest.fixture
def stored(project, label):
    return project / "store" / cache_key(label)


def names(path):
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist())


def test_only_what_a_build_used_is_shared_and_overlapping_builds_merge(on, stored, project):
    os.utime(write(f"first/{C}", "of another target"), (time.time() - 60,) * 2)
    with on("first"):
        write(f"first/{A}", "a")
        write("first/a/0/stats", "1")
        with on("second"):
            write(f"second/{B}", "b")
    assert names(stored) == {A, B}
    written = stored.stat().st_mtime_ns
    with on("third"):
        assert (project / "third" / A).read_text() == "a"
        (project / "third" / A).touch()
    assert stored.stat().st_mtime_ns == written  # Nothing was new.


def test_a_manifest_that_has_grown_wins(on, project):
    with on("first"):
        write(f"first/{A}", "one result, and another")
    write(f"second/{A}", "one result")
    with on("second"):
        assert (project / "second" / A).read_text() == "one result, and another"


def test_a_failed_build_saves(on, stored):
    with pytest.raises(OperationError, match="no good"), on("first"):
        write(f"first/{A}", "a")
        raise OperationError("no good")
    assert names(stored) == {A}


def test_only_entries_are_taken_from_the_store(on, stored, project):
    stored.parent.mkdir(parents=True)
    with zipfile.ZipFile(stored, "w") as archive:
        for name in (A, "ccache.conf", "../outside", f"../{B}", f"{C}/../../../ccache.conf", "a/0/stats"):
            archive.writestr(name, "x")
    with on("runner"):
        pass
    assert {path for path in project.rglob("*") if path.is_file()} == {stored, project / "runner" / A}


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data.replace(b"object", b"OBJECT")])
def test_a_damaged_copy_is_a_warning_and_is_replaced(on, stored, project, caplog, damage):
    with on("first"):
        write(f"first/{A}", "object")
    stored.write_bytes(damage(stored.read_bytes()))
    with on("second"):
        assert not list(ccache_entries(project / "second"))
        write(f"second/{B}", "b")
    assert "WARNING" in caplog.text and names(stored) == {B}


def test_the_least_recently_used_go_when_it_is_full(on, stored, project, monkeypatch):
    monkeypatch.setattr(compiler_cache, "MAX_BYTES", 25)
    with on("first"):
        for age, name in enumerate((A, B, C)):
            os.utime(write(f"first/{name}", "x" * 10), (time.time() + 100 - age * 10,) * 2)
    assert names(stored) == {A, B}


def test_a_store_that_can_only_be_read_gives_hits_and_fails_nothing(on, project, caplog):
    with on("first"):
        write(f"first/{A}", "a")
    with serve_folder(project / "store") as address, on("second", address):
        write(f"second/{B}", "b")
    assert (project / "second" / A).is_file() and "was not saved" in caplog.text
