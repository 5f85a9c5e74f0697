import hashlib
import random
import socket
import threading
from http.server import BaseHTTPRequestHandler

import pytest
import tenacity
from packageurl.contrib.purl2url import get_download_url
from support.sample import write
from support.servers import serve, serve_folder

from matchforge.errors import OperationError, PrerequisiteError
from matchforge.inputs import cache, http, mirrors
from matchforge.inputs.fetch import fetch
from matchforge.spec.lock import Input
from matchforge.spec.settings import Settings

CONTENT = random.Random(0).randbytes(1 << 20)
SHA256 = hashlib.sha256(CONTENT).hexdigest()

pytestmark = pytest.mark.usefixtures("project", "empty_cache")


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(http, "BACKOFF", tenacity.wait_none())


def server(*faults, ranges=True, before=lambda: None):
    """Answers with each fault in turn, then properly. `seen` holds each request's Range header."""
    waiting, seen = list(faults), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            before()
            seen.append(self.headers["Range"])
            fault = waiting.pop(0) if waiting else None
            if isinstance(fault, int):
                return self.send_error(fault)
            start = int(seen[-1][6:-1]) if seen[-1] and ranges else 0
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(CONTENT) - start))
            self.end_headers()
            return self.wfile.write(CONTENT[start : start + (1 << 18) if fault == "cut" else None])

        def log_message(self, *args):
            pass

    return serve(Handler), seen


def entry(address, **fields):
    return Input(**{"name": "thing", "url": f"{address}/thing.bin", "sha256": SHA256} | fields)


def fetched(wanted, **options):
    return fetch([wanted], **options)[wanted].read_bytes()


def test_a_cut_download_resumes_and_a_busy_server_is_asked_again():
    running, seen = server(503, "cut", 429)
    with running as address:
        assert fetched(entry(address)) == CONTENT
    assert seen == [None, None, "bytes=262144-", "bytes=262144-"]


def test_a_server_that_cannot_resume_sends_it_all_again():
    running, _ = server("cut", ranges=False)
    with running as address:
        assert fetched(entry(address)) == CONTENT


def test_the_next_run_carries_on_after_the_retries_run_out():
    running, seen = server("cut", *[500] * (http.ATTEMPTS - 1))
    with running as address:
        with pytest.raises(OperationError, match="Run again to resume"):
            fetched(entry(address))
        assert not cache.entry_path(entry(address)).exists()
        assert fetched(entry(address)) == CONTENT
    assert seen[-1] == "bytes=262144-"


def test_a_missing_file_is_not_retried():
    running, seen = server(404)
    with running as address, pytest.raises(OperationError, match="404"):
        fetched(entry(address))
    assert len(seen) == 1


def test_a_wrong_hash_shows_both_and_never_enters_the_cache(empty_cache):
    running, _ = server()
    with running as address, pytest.raises(OperationError, match=f"(?s)expected {'a' * 64}.*found +{SHA256}"):
        fetched(entry(address, sha256="a" * 64))
    assert not list(empty_cache.rglob("thing.bin"))


def test_a_damaged_cache_entry_or_partial_file_is_fetched_again(empty_cache):
    running, seen = server()
    with running as address:
        fetched(entry(address))
        fetched(entry(address))
        assert len(seen) == 1
        cache.entry_path(entry(address)).write_bytes(b"damaged")
        (empty_cache / "partial" / SHA256).write_bytes(b"damaged too")
        assert fetched(entry(address)) == CONTENT


def test_downloads_run_side_by_side():
    both = threading.Barrier(2)
    running, _ = server(before=lambda: both.wait(60))
    with running as address:
        by_sha1 = entry(address, sha256=None, sha1=hashlib.sha1(CONTENT).hexdigest())
        assert [path.read_bytes() for path in fetch([entry(address), by_sha1]).values()] == [CONTENT] * 2


def test_no_network_is_the_machines_lack_and_shows_no_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(PrerequisiteError) as caught:
            fetched(entry("", url=f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/a?token=hunter2"))
    assert "hunter2" not in str(caught.value)


def test_offline_names_every_missing_input():
    with pytest.raises(PrerequisiteError, match="(?s)one.zip.*two.zip"):
        fetch([entry("http://127.0.0.1:1", file=name) for name in ("one.zip", "two.zip")], offline=True)


@pytest.mark.parametrize(
    ("mirror", "place", "fields"),
    [
        ("https://vendor.invalid/a", "b/thing.bin", {"url": "https://vendor.invalid/a/b/thing.bin"}),
        ("debian", "pool/t/thing+dfsg.bin", {"debian": "pool/t/thing+dfsg.bin"}),
        ("conda", "linux-64/thing.conda", {"conda": "linux-64/thing.conda"}),
        ("files", f"{SHA256}/thing.bin", {"url": "https://vendor.invalid/thing.bin"}),
        ("pypi", "packages/thing.whl", {"pypi": "thing.whl"}),
    ],
)
def test_the_same_lock_works_behind_a_mirror(project, mirror, place, fields):
    write(project / "served" / place, "").write_bytes(CONTENT)
    write(project / "served/thing/index.html", '<a href="../packages/thing.whl#sha256=0">thing.whl</a>')
    with serve_folder(project / "served") as address:
        write("matchforge.yaml", f"mirrors: {{'{mirror}': '{address}/'}}")
        assert fetched(Input(name="thing", sha256=SHA256, **fields)) == CONTENT


def test_a_file_behind_a_login_is_asked_for_by_name_and_place(project):
    wanted = Input(name="sdk", supplied="log in at the vendor's site", file="sdk.zip", sha256=SHA256)
    with pytest.raises(PrerequisiteError, match="(?s)log in at the vendor's site.*supplied.sdk.zip"):
        fetched(wanted)
    write("supplied/sdk.zip", "").write_bytes(CONTENT)
    assert fetched(wanted, offline=True) == CONTENT


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.list", "deb [arch=amd64] http://m.invalid/debian/ trixie main", "http://m.invalid/debian"),
        ("a.sources", "URIs: http://m.invalid/debian\nComponents: main", "http://m.invalid/debian"),
        ("a.sources", "URIs: http://m.invalid/debian\nComponents: main\nEnabled: no", None),
        ("a.list", "deb https://vendor.invalid/linux/debian trixie stable", None),
        ("a.list", "deb http://m.invalid/ubuntu noble main", None),
        ("a.list", "# deb http://m.invalid/debian trixie main", None),
    ],
)
def test_the_debian_mirror_comes_from_apt(project, monkeypatch, name, text, expected):
    write(project / "sources.list.d" / name, text)
    monkeypatch.setattr(mirrors, "APT_DIRECTORY", project)
    default = get_download_url("pkg:deb/debian/hello@1").partition("/pool/")[0]
    assert default.endswith("/debian") and mirrors.debian_mirror(Settings()) == (expected or default)
