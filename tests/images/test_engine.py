"""What is asked of an engine, and what is said when it will not do. No real one is needed."""

import json
import socket

import pytest
from support.cli import matchforge
from support.servers import QuietFiles, serve

from matchforge.errors import PrerequisiteError
from matchforge.images.limits import GIB, isolation, memory_gib
from matchforge.spec.settings import Images

SERVER_2019, SERVER_2022, SERVER_2025 = 17763, 20348, 26100
COMMANDS = {
    "image": ("image", "--toolchain", "linux-cpu"),
    "build": ("build", "--target", "warp-ctc", "--toolchain", "linux-cpu", "--executor", "docker"),
}


def chosen(host, image, setting="auto"):
    engine = {"OSType": "windows", "OSVersion": f"10.0.{host}"}
    return isolation(engine, {"OsVersion": f"10.0.{image}.100"}, Images(isolation=setting))


@pytest.mark.parametrize(
    ("host", "image", "setting", "expected"),
    [
        (SERVER_2019, SERVER_2019, "auto", "process"),
        (SERVER_2022, SERVER_2022, "auto", "process"),
        (SERVER_2025, SERVER_2022, "auto", "process"),
        (SERVER_2022, SERVER_2019, "auto", "hyperv"),
        (SERVER_2022, SERVER_2022, "hyperv", "hyperv"),
    ],
)
def test_isolation_follows_the_two_builds(host, image, setting, expected):
    assert chosen(host, image, setting) == expected


def test_builds_that_cannot_go_together_name_the_setting():
    with pytest.raises(PrerequisiteError, match="images.base.windows"):
        chosen(SERVER_2019, SERVER_2022)
    with pytest.raises(PrerequisiteError, match="images.isolation"):
        chosen(SERVER_2022, SERVER_2019, "process")


def test_an_older_engine_gives_its_build_in_the_kernels_version():
    engine = {"OSType": "windows", "KernelVersion": "10.0 17763 (17763.1.amd64fre.rs5_release.180914-1434)"}
    assert isolation(engine, {"OsVersion": "10.0.17763.6293"}, Images()) == "process"


def test_a_linux_engine_has_no_isolation_to_choose():
    assert isolation({"OSType": "linux"}, {}, Images(isolation="hyperv")) is None


@pytest.mark.parametrize(
    ("free", "setting", "expected"), [(10, None, 9), (99, None, 18), (1, None, 2), (10, 4, 4)]
)
def test_memory_is_most_of_what_is_free_and_enough_for_the_installer(free, setting, expected):
    assert memory_gib({"MemTotal": 20 * GIB}, free, Images(memory_gib=setting)) == expected


@pytest.fixture
def lacking(project, empty_cache):
    """Runs a command against an engine's URL, and returns the remedy that comes with exit code 4."""

    def run(command, host):
        env = {"DOCKER_HOST": host, "DOCKER_CONFIG": project, "DOCKER_TLS_VERIFY": "", "DOCKER_CERT_PATH": ""}
        error = matchforge(*COMMANDS[command], "--json", env=env, expect=4).data["error"]
        assert not (empty_cache / "files").exists()
        return error["fix"]

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_missing_engine_is_told_before_anything_is_fetched(lacking, command):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "Install and start Docker" in lacking(command, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


class WindowsEngine(QuietFiles):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"ApiVersion": "1.41", "OSType": "windows"}).encode())


@pytest.mark.parametrize("command", COMMANDS)
def test_an_engine_in_the_wrong_mode_is_told_before_anything_is_fetched(lacking, command):
    with serve(WindowsEngine) as address:
        assert "Switch to Linux containers" in lacking(command, address)
