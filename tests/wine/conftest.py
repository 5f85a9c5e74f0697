import pytest
from support.msvc import msvc_folder


@pytest.fixture(autouse=True)
def real_msvc(project, monkeypatch):
    monkeypatch.setenv("MATCHFORGE_MSVC", str(msvc_folder()))
    monkeypatch.setenv("MATCHFORGE_ACCEPT_LICENSES", "1")
    monkeypatch.setenv("MATCHFORGE_WINE", "locked")
