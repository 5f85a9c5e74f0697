"""A commit with a submodule and a list of dependencies, fetched from loopback servers through `mirrors`."""

import hashlib
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest
from support import require
from support.sample import edit, plan_of, write
from support.servers import serve, serve_folder

from matchforge.build.fetch import fetch_plan
from matchforge.build.lock import update_locks
from matchforge.build.request import Options
from matchforge.build.workspace import fill_work_directory
from matchforge.errors import OperationError
from matchforge.files import walk_files

TARGET = """\
version: 1.0
sources:
  upstream:
    versions:
      1.0: {{name: lib, git: "https://forge.invalid/team/lib", commit: {commit}}}
    dependency_list: {{file: cmake/deps.txt, into: src/mirror, skip: [test_*]}}
steps: {{}}
sdk: {{files: [{{path: src, to: src}}]}}
smoke: {{requires: []}}
"""
UNPACKED = [".gitmodules", "cmake/deps.txt", "inner/inner.h", "lib.c", "mirror/files.invalid/z/v1.zip"]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def commit(folder, *links):
    git(folder, "init", "-q")
    git(folder, "add", ".")
    for link in links:
        git(folder, "update-index", "--add", "--cacheinfo", link)
    git(folder, "commit", "-qm", "change")
    return git(folder, "rev-parse", "HEAD")


def git_server(root):
    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            env = os.environ | {
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

        do_POST = do_GET

        def log_message(self, *args):
            pass

    return serve(Backend)


@pytest.fixture
def upstream(project, empty_cache):
    require(shutil.which("git"), "needs git")
    inner = commit(write("forge/team/inner/inner.h", "pinned").parent)
    commit(write("forge/team/inner/inner.h", "newer").parent)
    sha1 = hashlib.sha1(write("files/z/v1.zip", "zlib").read_bytes()).hexdigest()
    listing = f"# name;url;sha1\nzlib;https://files.invalid/z/v1.zip;{sha1}\ntest_data;https://files.invalid/no;{sha1}"
    write("forge/team/lib/cmake/deps.txt", listing)
    write(
        "forge/team/lib/.gitmodules",
        '[submodule "inner"]\npath = inner\nurl = https://forge.invalid/team/inner',
    )
    pinned = commit(write("forge/team/lib/lib.c", "pinned").parent, f"160000,{inner},inner")
    commit(write("forge/team/lib/lib.c", "newer").parent)
    write("pipelines/targets/lib/target.yaml", TARGET.format(commit=pinned))
    write("pipelines/targets/lib/smoke.py", "")
    with git_server(project / "forge") as forge, serve_folder(project / "files") as files:
        write(
            "matchforge.yaml", f"mirrors:\n  https://forge.invalid: {forge}\n  https://files.invalid: {files}"
        )
        yield pinned


def unpacked(work, offline=False, **choices):
    plan, paths = fetch_plan(plan_of("lib", **choices), Options(offline=offline), [])
    work.mkdir()
    fill_work_directory(plan, plan.sources, paths, work)
    return {name: path.read_text() for name, path in walk_files(work / "src")}


def test_the_commit_its_submodule_and_its_dependencies_are_fetched_ahead(upstream, tmp_path):
    update_locks("lib", "", refresh=False)
    assert {entry.name: entry.pin for entry in plan_of("lib").inputs[:2]} == {"lib": "commit", "zlib": "sha1"}
    files = unpacked(tmp_path / "online")
    assert list(files) == UNPACKED
    assert files["lib.c"] == files["inner/inner.h"] == "pinned"
    assert unpacked(tmp_path / "offline", offline=True) == files


def test_a_local_checkout_brings_its_own_list(upstream, tmp_path):
    update_locks("lib", "", refresh=False)
    files = unpacked(tmp_path / "work", source="forge/team/lib")
    assert (files["lib.c"], files["mirror/files.invalid/z/v1.zip"]) == ("newer", "zlib")


def test_a_commit_that_is_not_there_is_named(upstream):
    edit("pipelines/targets/lib/target.yaml", upstream, "1" * 40)
    with pytest.raises(OperationError, match="Cannot get commit 1111"):
        update_locks("lib", "", refresh=False)


def test_a_commit_is_good_from_a_fork(upstream, tmp_path):
    update_locks("lib", "", refresh=False)
    shutil.rmtree(tmp_path / "cache")
    os.rename("forge/team/lib", "forge/team/fork")
    with pytest.raises(OperationError, match="The source lib-.* is gone"):
        unpacked(tmp_path / "gone")
    edit("pipelines/targets/lib/target.yaml", "commit:", 'also: ["https://forge.invalid/team/fork"], commit:')
    assert unpacked(tmp_path / "work")["lib.c"] == "pinned"
