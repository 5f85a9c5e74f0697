"""warp-ctc for the CPU against rattler-build, with warm downloads and an empty compiler cache.

    python benchmarks/against_rattler_build.py

Its recipe has our source, patches, CMake files and compiler packages. As matchforge does, it compiles the
library, runs the SDK's test program, packages the Python binding and checks its numbers in a new environment.
It makes no SBOM and no second archive.
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import MATCHFORGE, compare, seconds

from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.inputs.fetch import fetch
from matchforge.inputs.mirrors import conda_channel
from matchforge.paths import cache_dir, package_data
from matchforge.spec.settings import load_settings

TARGET = package_data("pipelines") / "targets" / "warp-ctc"
SCRIPT = f"""\
export CXX=x86_64-conda-linux-gnu-g++ CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release
cd third-party/warp-ctc
for name in c-header cpu; do patch -p1 --ignore-whitespace -i {TARGET}/patches/$name.patch; done
cmake -S{TARGET}/library -Blibrary -DWARPCTC_SOURCE=$PWD -DWARPCTC_VERSION=0.3.0
cmake --build library
cmake --install library --prefix $PREFIX
cmake -S{TARGET}/smoke -Bcheck -Dwarpctc_DIR=$PREFIX/lib/cmake/warpctc
cmake --build check
LD_LIBRARY_PATH=$PREFIX/lib check/sdk_check
"""
BINDING = f"""\
cp -r {TARGET}/warpctc_pytorch $SP_DIR
cp library/_build.py $PREFIX/lib/libwarpctc.so $SP_DIR/warpctc_pytorch
"""
# The target's own script, with the least that can stand for our harness.
SMOKE = f"""\
import runpy, sys, types, numpy
def close(name, found, expected, tolerance):
    numpy.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
sys.modules["matchforge_smoke"] = types.SimpleNamespace(cuda=False, sdk=None, close=close)
sys.path.insert(0, "{TARGET}/smoke")
sys.dont_write_bytecode = True
runpy.run_path("{TARGET}/smoke.py")
"""


def library_recipe() -> dict:
    plan = make_plan(Resolver().choose(Request("warp-ctc", "linux-cpu", source="pypi")))
    source = plan.sources[0].identity()
    wanted = ("gxx_impl_linux-64", "sysroot_linux-64", "cmake", "ninja", "patch")
    packages = {entry.name: entry.version for entry in plan.inputs if entry.name in wanted}
    return {
        "package": {"name": "warp-ctc", "version": plan.label.version},
        "source": {"path": str(fetch([source])[source])},
        "build": {"script": SCRIPT},
        "requirements": {"build": [f"{name} =={version}" for name, version in packages.items()]},
    }


def with_smoke_test(recipe: dict) -> dict:
    python = {"host": ["python 3.12.*"], "run": ["python"]}
    test = {"script": {"interpreter": "python", "content": SMOKE}, "requirements": {"run": ["numpy"]}}
    return recipe | {
        "build": {"script": SCRIPT + BINDING},
        "requirements": recipe["requirements"] | python,
        "tests": [test],
    }


def ours(folder: Path) -> float:
    for name in ("ccache", "memo", "artifacts"):
        shutil.rmtree(folder / name, ignore_errors=True)
    build = ["build", "--target", "warp-ctc", "--toolchain", "linux-cpu", "--source", "pypi"]
    return seconds(*MATCHFORGE, *build, cwd=folder, env=os.environ | {"MATCHFORGE_CACHE": str(folder)})


def theirs(program: Path, folder: Path, recipe: dict) -> float:
    (folder / "recipe/recipe.yaml").write_text(json.dumps(recipe))
    channel = ["--channel", conda_channel(load_settings())]
    env = os.environ | {"RATTLER_CACHE_DIR": str(folder / "rattler")}
    return seconds(program, "build", "--recipe", "recipe/recipe.yaml", *channel, cwd=folder, env=env)


def main() -> None:
    from support.tools import conda_env

    program = conda_env("rattler-build") / "bin" / "rattler-build"
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "recipe").mkdir()
        (folder / "files").symlink_to(cache_dir() / "files")
        rival = partial(theirs, program, folder, with_smoke_test(library_recipe()))
        compare({"matchforge build": partial(ours, folder), "rattler-build": rival}, rounds=5)


if __name__ == "__main__":
    main()
