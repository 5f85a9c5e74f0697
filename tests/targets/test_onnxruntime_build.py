"""onnxruntime 1.21 from Debian's source, with the real toolchain."""

import subprocess
import sys
from dataclasses import replace

import pytest
from support.sample import plan_of
from support.smoke import build

from matchforge.build.executors.base import CompileJob
from matchforge.build.executors.host import HostExecutor
from matchforge.build.fetch import fetch_plan
from matchforge.build.request import Options
from matchforge.build.workspace import fill_work_directory, work_directory
from matchforge.smoke.record import read_records
from matchforge.spec.manifest import read_manifest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")


@pytest.mark.system
def test_it_configures_in_batches_with_hardening_and_no_warning_as_error(tmp_path):
    executor, plan = HostExecutor(), plan_of("onnxruntime", source="debian")
    plan, paths = fetch_plan(plan, Options(), executor.needs(plan))
    steps = [command for command in plan.commands if command.name == "configure"]
    with work_directory() as work:
        job = CompileJob(
            replace(plan, commands=steps), Options(), work, tmp_path / "ccache", tmp_path / "log"
        )
        executor.prepare(job)
        fill_work_directory(plan, plan.sources, paths, work)
        executor.run(job)
        graph = (work / "build/Release/build.ninja").read_text()
        batches = {path.name: path.read_text() for path in (work / "build/Release/unity").iterdir()}
    assert "build onnxruntime_pybind11_state.so" in graph and "cmake_pch.hxx.pch" in graph
    (batch,) = [name for name, text in batches.items() if "<core/session/inference_session.cc>" in text]
    assert "/inference_session.cc.o" not in graph and "/cord.cc.o" not in graph
    flags = graph.partition(f"/unity/{batch}.o: ")[2].partition("\n\n")[0].split()
    assert "-fstack-protector-strong" in flags and "-Werror" not in flags


@pytest.mark.full
def test_it_builds_and_passes_from_python_and_from_cpp(tmp_path):
    folder = build("onnxruntime", tmp_path, "--toolchain", "linux-cpu", "--source", "debian")
    manifest, record = read_manifest(folder), read_records(folder)[-1]
    assert record.state == "passed" and set(record.files) == {file.name for file in manifest.files}
    wheel = folder / manifest.file("wheel").name
    shown = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", wheel], text=True)
    assert any(f'"manylinux_2_{minor}_x86_64"' in shown for minor in range(17, 29))
