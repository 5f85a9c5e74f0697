import logging
import os
from collections import Counter

import pytest
import support.tools  # This notes the shared cache before a test moves it.
from hypothesis import settings
from support.stores import cli  # noqa: F401

pytest_plugins = ["support.wine"]

OPTIONAL = ("system", "msvc", "full", "gpu")
WEIGHTS = {"toolchain": 1, "system": 2, "msvc": 10, "full": 100}  # roughly, how long a test so marked takes
# What `--fast` runs, less the tests that are marked `toolchain`.
FAST = (
    "archives/*",
    "audit/test_policy.py",
    "build/test_patches.py",
    "build/test_plan.py",
    "diagnose/test_checks.py",
    "diagnose/test_log_rules.py",
    "formats/*",
    "images/test_render.py",
    "inputs/test_fetch.py",
    "machine/*",
    "release/test_compiler_cache.py",
    "spec/*",
    "store/test_attest.py",
    "store/test_gate.py",
    "store/test_select.py",
    "test_versions.py",
)
# What Windows runs: the tests of paths, files, locks and processes. The others need Linux's tools.
ON_WINDOWS = (
    "archives/*",
    "build/test_plan.py",
    "diagnose/test_log_reader.py",
    "formats/*",
    "gpu/*",
    "inputs/test_fetch.py",
    "inputs/test_locking.py",
    "release/test_pipeline.py",
    "spec/*",
)

# No tool may call home, and boto3 may not look for a cloud's metadata service.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    CHECKPOINT_DISABLE="1",
    MINIO_BROWSER="off",
    MINIO_UPDATE="off",
    POWERSHELL_TELEMETRY_OPTOUT="1",
    POWERSHELL_UPDATECHECK="Off",
)
os.environ["PIP_COMPILE"] = "false"  # The tests use few of the modules that they install.
# Only the tests that want the real MSVC take it. Under another name, it still reaches pytest's workers.
os.environ.setdefault("MSVC_FOR_TESTS", os.environ.pop("MATCHFORGE_MSVC", ""))
os.environ.pop("GITHUB_ACTIONS", None)
os.environ.pop("GITHUB_STEP_SUMMARY", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="run only the quick tests that need no network")
    for marker in OPTIONAL:
        parser.addoption(f"--{marker}", action="store_true", help=f"also run the tests marked {marker}")


def pytest_ignore_collect(collection_path, config):
    is_test_file = collection_path.name.startswith("test_")
    if config.getoption("fast") and is_test_file and not any(map(collection_path.match, FAST)):
        return True
    if os.name == "nt" and collection_path.parent.name == "tests" and collection_path.is_dir():
        return not any(pattern.startswith(f"{collection_path.name}/") for pattern in ON_WINDOWS)
    if os.name == "nt" and is_test_file:
        return not any(map(collection_path.match, ON_WINDOWS))
    return None


def pytest_collection_modifyitems(config, items):
    off = [marker for marker in OPTIONAL if not config.getoption(marker)]
    if config.getoption("full") and "msvc" in off:  # So --system --full --gpu still means every test.
        off.remove("msvc")
    if config.getoption("fast"):
        off.append("toolchain")
    left_out = [item for item in items if any(item.get_closest_marker(marker) for marker in off)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = slow_files_first([item for item in items if item not in left_out])


def slow_files_first(items):
    """A worker takes a whole file. A slow one at the end would leave the others idle."""
    weights = Counter()
    for item in items:
        weights[item.path] += sum(WEIGHTS.get(marker.name, 0) for marker in item.iter_markers())
    return sorted(items, key=lambda item: -weights[item.path])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory. The cache stays the shared one, so toolchains are installed once."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHFORGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def pwsh():
    """PowerShell 7 for Linux."""
    return support.tools.conda_env("powershell") / "bin/pwsh"


@pytest.fixture(autouse=True)
def log_goes_to_caplog(monkeypatch):
    """A command that runs in this process takes over the logger. The next test must not inherit that."""
    logger = logging.getLogger("matchforge")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    logger.setLevel(logging.INFO)


@pytest.fixture
def ended_jobs(monkeypatch):
    """The progress of each job, as it was at its end."""
    from matchforge import progress

    ended = []
    remove = progress._DISPLAY.remove

    def note_and_remove(job):
        job.take_reading()
        ended.append(job)
        remove(job)

    monkeypatch.setattr(progress._DISPLAY, "remove", note_and_remove)
    return ended
