from pathlib import Path

import pytest
from support import wine as machines
from support.cli import matchforge
from support.tools import SHARED_CACHE
from support.wine_setup import shared_cache
from toolchain import studio

from matchforge.inputs.fetch import fetch
from matchforge.spec.load import load_toolchain
from matchforge.toolchain.components import locked_components


@pytest.fixture(scope="package")
def windows(tmp_path_factory):
    """A machine of its own, with the stand-in for Visual Studio and a cache whose path no compiler likes."""
    folder = tmp_path_factory.mktemp("windows")
    with machines.start(folder) as wine:
        with shared_cache():
            compile_it = ("x86_64-w64-mingw32-gcc", "-static", Path(__file__).with_name("stand_in.c"), "-o")
            matchforge("run", "--toolchain", "windows-mingw", "--", *compile_it, folder / "stand_in.exe")
            components = locked_components(load_toolchain("windows-cpu"), "3.12", ())
            fetch(entry for c in components if c.name in ("python", "tools") for entry in c.inputs)
        studio.install(wine, folder / "stand_in.exe")
        cache = wine.drive_c / "用户 张三" / "cache"
        cache.mkdir(parents=True)
        (cache / "files").symlink_to(SHARED_CACHE / "files")
        wine.env["MATCHFORGE_CACHE"] = "C:\\用户 张三\\cache"
        yield wine


@pytest.fixture
def team(tmp_path):
    """A project directory with a path that no compiler likes."""
    folder = tmp_path / "项目 一"
    folder.mkdir()
    return folder
