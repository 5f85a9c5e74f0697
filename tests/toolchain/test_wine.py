"""The Windows that the other tests stand on."""

import pytest
from support.servers import serve_folder

pytestmark = pytest.mark.system


def test_windows_python_has_the_dependencies_and_reaches_loopback(wine, tmp_path):
    (tmp_path / "answer").write_text("42")
    code = (
        "import sys, numpy, pydantic, rattler, requests, matchforge;"
        "print(sys.platform, numpy.arange(4).sum(), requests.get(sys.argv[1]).text)"
    )
    with serve_folder(tmp_path) as address:
        assert wine.python("-c", code, f"{address}/answer").stdout.split() == ["win32", "6", "42"]
