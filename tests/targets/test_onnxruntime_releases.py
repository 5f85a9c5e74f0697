"""The plans for each release of onnxruntime. Only 1.21.0 is compiled anywhere in these tests."""

import pytest
from support.cli import matchforge
from support.sample import plan_of, write

from matchforge.errors import IncompatibleError
from matchforge.spec.load import load_target
from matchforge.versions import Version

RELEASES = [Version(name) for name in load_target("onnxruntime").spec.sources["upstream"].all_versions]


def configure(plan):
    return next(command.argv for command in plan.commands if command.name == "configure")


@pytest.mark.parametrize("version", [version for version in RELEASES if version >= "1.16"])
def test_each_release_plans_for_linux_and_windows_with_its_own_flags(version):
    for toolchain in ("linux-cpu", "linux-cuda12", "windows-cuda12"):
        plan = plan_of(f"onnxruntime=={version}", toolchain, python="3.11", source="upstream", msvc="locked")
        assert all(source.digest and source.pin for source in plan.sources)
        argv = configure(plan)
        assert ("--use_binskim_compliant_compile_flags" in argv) == (version >= "1.18")
        assert ("--skip_pip_install" in argv) == (version >= "1.24")
        assert ("--no_telemetry" in argv) == (version >= "1.29")
        assert ("onnxruntime_USE_FP4_QMOE=OFF" in argv) == (version >= "1.23" and "cuda" in toolchain)
        own_eigen = [source.into for source in plan.sources if source.name == "eigen"]
        assert own_eigen == (["eigen"] if version <= "1.22.0" else [])
        assert ("FETCHCONTENT_SOURCE_DIR_EIGEN=<work>/eigen" in argv) == bool(own_eigen)
        assert ("FETCHCONTENT_SOURCE_DIR_EIGEN3=<work>/eigen" in argv) == (version in ("1.21.1", "1.22.0"))


@pytest.mark.parametrize("toolchain", ["linux-cuda11.8", "windows-cuda11.8", "linux-cpu", "windows-cpu"])
def test_the_oldest_and_newest_python_each_get_a_release(toolchain):
    assert plan_of("onnxruntime", toolchain, python="3.9").label.version == "1.19.2"
    assert plan_of("onnxruntime", toolchain, python="3.14").label.version == "1.21.0"
    with pytest.raises(IncompatibleError, match="NumPy 1"):
        plan_of("onnxruntime==1.18.1", toolchain, python="3.14")


def test_a_local_source_may_name_any_version(project):
    write("mine/VERSION_NUMBER", "1.17.2")
    with pytest.raises(IncompatibleError, match="(?s)1.17.1, 1.17.3.*--source PATH"):
        plan_of("onnxruntime==1.17.2")
    plan = plan_of("onnxruntime==1.17.2", source="mine")
    assert (plan.label.version, plan.label.source, plan.sources[0].pin) == ("1.17.2", "upstream", "supplied")
    assert "FETCHCONTENT_SOURCE_DIR_EIGEN=<work>/eigen" in configure(plan)


def test_list_tells_built_from_planned():
    [target] = [
        target for target in matchforge("list", "--json").data["targets"] if target["name"] == "onnxruntime"
    ]
    assert target["built"] == ["1.21.0"] and {"1.19.2", "1.22.1"} < set(target["versions"])
    planned = matchforge("list").stdout.partition("never built, in:")[2].partition("\n\n")[0].split()
    assert "1.19.2" in planned and "1.21.0" not in planned
