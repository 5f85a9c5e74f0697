"""Real programs for the tests, from conda-forge, kept between runs."""

from matchforge.files import hash_data, locked
from matchforge.paths import cache_dir

# Read before any test moves MATCHFORGE_CACHE.
SHARED_CACHE = cache_dir()
TOOLS = SHARED_CACHE / "test-tools"


def conda_env(*specs, os="linux"):
    """The directory of an environment with these packages, such as `conda_env("packer=1.9.5") / "bin"`."""
    import pytest

    from matchforge.inputs import conda
    from matchforge.inputs.fetch import fetch

    prefix = TOOLS / f"{specs[0].split('=')[0]}-{hash_data([specs, os])[:8]}"
    with locked(prefix), pytest.MonkeyPatch.context() as patch:
        if not (prefix / ".complete").exists():
            patch.setenv("MATCHFORGE_CACHE", str(SHARED_CACHE))
            patch.setenv("MATCHFORGE_SETTINGS", str(TOOLS / "no-settings.yaml"))
            conda.install(list(fetch(conda.solve(specs, os)).values()), prefix, os)
            (prefix / ".complete").touch()
    return prefix
