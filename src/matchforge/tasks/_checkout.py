"""The tasks of a checkout: all that the installed command has, and `test`."""

import sys
from importlib.util import find_spec

from matchforge.errors import PrerequisiteError
from matchforge.tasks import namespace
from matchforge.tasks._command import Reply, command

__all__ = ["namespace"]


@command(
    help={
        "fast": "Run only the tests that need no network and no toolchain. They take under a minute.",
        "system": "Add the tests that start Wine, Docker or Packer, or download gigabytes. Some need root.",
        "msvc": "Add the builds with the real MSVC under Wine. MATCHFORGE_MSVC names its directory.",
        "full": "Add those of --msvc, and the longest builds, which take about half an hour on two cores.",
        "gpu": "Add the tests that need an NVIDIA GPU.",
        "match": "Run only the tests that match this pytest -k expression.",
    }
)
def test(
    system: bool = False,
    full: bool = False,
    gpu: bool = False,
    match: str = "",
    msvc: bool = False,
    fast: bool = False,
) -> Reply:
    """Run the project's tests.

    Example:
      invoke test --fast
    """
    from matchforge import process
    from matchforge.paths import package_data

    if not find_spec("pytest"):
        raise PrerequisiteError("pytest is not installed.", "Run: pip install -e '.[test]'")
    groups = {"fast": fast, "system": system, "msvc": msvc, "full": full, "gpu": gpu}
    flags = [f"--{name}" for name, on in groups.items() if on]
    parallel = ["-n", "auto", "--dist", "loadfile", "--no-loadscope-reorder"]  # conftest.py orders the files.
    argv = [sys.executable, "-m", "pytest", *parallel, "-k", match, *flags]
    passed = process.attach(argv, cwd=package_data("pipelines").parent, stdout=sys.stderr) == 0
    return Reply({"passed": passed}, "", 0 if passed else 1)


namespace.add_task(test)
