"""The compiler limits in our rules, against the header that enforces them in each locked CUDA."""

import re
import subprocess
import sys
import zipfile

import pytest
from support.tools import TOOLS

from matchforge.compat.check import check
from matchforge.compat.combination import Combination
from matchforge.compat.facts import product_facts
from matchforge.inputs import conda
from matchforge.inputs.fetch import fetch
from matchforge.spec.load import load_toolchain
from matchforge.spec.names import read_spec, spec_files
from matchforge.versions import numbers

SPECS = {name: read_spec("toolchain", name)[0].data for name in spec_files("toolchain")}
WITH_CUDA = {name: spec for name, spec in SPECS.items() if spec.get("cuda")}
# NVIDIA publishes the header for Windows as a wheel from 11.7 on.
CHECKABLE = [name for name, spec in WITH_CUDA.items() if numbers(spec["cuda"]) >= (11, 7)]


def linux_header(name, folder):
    groups = load_toolchain(name).locks[0].groups.values()
    (package,) = {one for group in groups for one in group.inputs if "cuda-crt-dev_linux-64" in one.filename}
    conda.install(list(fetch([package]).values()), folder / "crt", "linux")
    return next(folder.rglob("crt/host_config.h")).read_text()


def windows_header(cuda):
    major, minor = numbers(cuda)[:2]
    project = "nvidia-cuda-crt" if major >= 13 else f"nvidia-cuda-nvcc-cu{major}"
    folder = TOOLS / f"host-config-{major}.{minor}"
    if not list(folder.glob("*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--platform", "win_amd64"]
        subprocess.run([*pip, "--dest", folder, f"{project}=={major}.{minor}.*"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return wheel.read(next(one for one in wheel.namelist() if one.endswith("crt/host_config.h"))).decode()


def header_refuses(header, message, macros):
    """Evaluate the #if that guards that #error."""
    (condition,) = re.findall(rf"#if (.*)\s+#error -- unsupported {message}", header)
    expression = re.sub(r"_\w+", lambda name: str(macros[name[0]]), condition)
    assert re.fullmatch(r"[\d\s<>=()|&]+", expression), condition
    return eval(expression.replace("||", " or ").replace("&&", " and ").strip())


def compilers():
    for release in product_facts("gcc").releases:
        major, minor = (*numbers(release), 0)[:2]
        yield "gcc", release, "GNU", {"__GNUC__": major, "__GNUC_MINOR__": minor}
    for release in product_facts("clang").releases:
        major, minor = (*numbers(release), 0)[:2]
        yield "clang", release, "clang", {"__clang_major__": major, "__clang_minor__": minor}
    for release in product_facts("msvc").releases:
        major, minor = numbers(release)
        yield "msvc", release, "Microsoft", {"_MSC_VER": 1900 + minor if major == 14 else 1800}


@pytest.mark.system
@pytest.mark.parametrize("name", CHECKABLE)
def test_limits_agree_with_the_real_header(name, tmp_path):
    cuda = SPECS[name]["cuda"]
    from_conda = SPECS[name]["components"]["cuda"].get("conda")  # Debian's copy is in a package of 774 MB.
    header = linux_header(name, tmp_path) if from_conda else windows_header(cuda)
    theirs, ours = set(), set()
    for key, release, message, macros in compilers():
        if header_refuses(header, message, macros):
            theirs.add((key, release))
        conflicts = check(Combination(cuda=cuda, **{key: release})).conflicts
        if any(conflict.level == "refuse" and "host_config.h" in conflict.reason for conflict in conflicts):
            ours.add((key, release))
    assert ours == theirs != set()


@pytest.mark.parametrize("name", WITH_CUDA)
def test_no_shipped_toolchain_is_refused(name):
    spec = SPECS[name]
    versions = {key: spec.get(key) for key in ("os", "cuda", "cudnn", "tensorrt", "msvc", "gcc")}
    report = check(Combination(**versions, arch=(spec.get("arch", ""),)))
    assert report.verdict in ("ok", "warn"), report
