"""The tests that Windows runs, by Windows CPython."""

import re

import pytest
from support import ROOT

pytestmark = pytest.mark.system


def test_the_unit_tests_pass_on_windows(wine, tmp_path):
    options = ("-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", "C:\\unit-tests")
    summary = wine.python("-m", "pytest", *options, ROOT / "tests", cwd=tmp_path, timeout=900).stdout
    assert int(re.search(r"(\d+) passed", summary)[1]) > 100, summary
