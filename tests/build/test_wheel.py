import shutil
import subprocess
import sys
import zipfile
from email.parser import Parser

import pytest
from support.sample import plan_of, write

from matchforge.build.staging import stage
from matchforge.build.wheel import stage_wheel, wheel_name, write_wheel
from matchforge.errors import OperationError, UsageError
from matchforge.spec.report import RuntimeLibrary

INIT = '"""The docstring."""\nfrom __future__ import annotations\nimport ctypes\nFOUND = ctypes.CDLL("{}")'


def repacked(project, library):
    write("pipelines/targets/mine/smoke.py", "")
    write(
        "pipelines/targets/mine/target.yaml",
        """\
        version: 2.0
        build_number: 3
        uses: [cuda]
        sources: {main: {versions: {2.0: {folder: .}}}}
        steps: {}
        wheel: {name: My.Lib, built: dist/*.whl, loader: mine/__init__.py, requires: [numpy]}
        smoke: {requires: []}
        """,
    )
    (project / "dist").mkdir()
    with zipfile.ZipFile(project / "dist/built.whl", "w") as built:
        built.writestr("mine/__init__.py", INIT.format(library))
        built.writestr(
            "old-2.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: old\nVersion: 2\nRequires-Dist: six\n\nText",
        )
    plan = plan_of("mine", "linux-cuda13", python="3.12", arch="9.0")
    runtime = [RuntimeLibrary(library=library, supplier="wheel", requirement="nvidia-thing>=1")]
    stage_wheel(plan, project, project / "tree")
    write_wheel(plan, project / "tree", runtime, b"{}", path := project / wheel_name(plan.label))
    return path


def test_an_upstream_wheel_gets_our_name_and_keeps_its_fields(project):
    path = repacked(project, "libthing.so.1")
    assert path.name == "my_lib-2.0+cu130.sm90-3-cp312-cp312-manylinux_2_28_x86_64.whl"
    metadata = Parser().parsestr(
        zipfile.ZipFile(path).read("my_lib-2.0+cu130.sm90.dist-info/METADATA").decode()
    )
    assert (metadata.get_all("Version"), metadata.get_payload()) == (["2.0+cu130.sm90"], "Text")
    assert metadata.get_all("Requires-Dist") == ["six", "numpy", 'nvidia-thing>=1; extra == "nvidia"']


@pytest.mark.toolchain
@pytest.mark.skipif(sys.platform != "linux", reason="builds a Linux library")
@pytest.mark.parametrize("place", ["nvidia/cu13/lib", "matchforge_runtime"])
def test_a_wheel_finds_nvidias_libraries_by_itself(project, place):
    from support.cli import matchforge

    write("thing.c", "int thing;")
    compile_it = "$CC -shared -fPIC -Wl,-soname,libthing.so.1 -o libthing.so.1 thing.c"
    matchforge("run", "--toolchain", "linux-cpu", "--", "sh", "-c", compile_it)
    zipfile.ZipFile(repacked(project, "libthing.so.1")).extractall("site")
    importing = [
        sys.executable,
        "-c",
        "import sys; sys.path += ['site', 'other']; import mine; print(mine.__doc__)",
    ]
    assert b"libthing.so.1" in subprocess.run(importing, capture_output=True).stderr
    (project / "other" / place).mkdir(parents=True)
    shutil.move("libthing.so.1", project / "other" / place)
    assert subprocess.check_output(importing) == b"The docstring.\n"


@pytest.mark.parametrize(
    ("rule", "error", "expected"),
    [
        (("*.so", "lib/"), OperationError, "left nothing at"),
        (("*.h", "one.h"), UsageError, "matches 2 files"),
        (("a.h", "../a.h"), UsageError, "outside the package"),
    ],
)
def test_a_wrong_packaging_rule_is_named(project, rule, error, expected):
    write("a.h", "")
    write("b.h", "")
    with pytest.raises(error, match=expected):
        stage([rule], project, project / "package")
