"""The shipped recipes, with the real cl.exe, link.exe and nvcc.exe."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from support.cli import matchforge
from support.sample import write

from matchforge.diagnose.explain import explain_stream
from matchforge.files import hash_file
from matchforge.smoke.record import read_records
from matchforge.spec.manifest import read_manifest

pytestmark = pytest.mark.msvc
WINE = ("--executor", "wine", "--json")


def build(*flags, **options):
    [result] = matchforge("build", *flags, *WINE, **options).data["builds"]
    return Path(result["dir"])


def test_warp_ctc_for_the_cpu_passes_is_reproduced_and_publishes():
    artifact = build("--target", "warp-ctc", "--toolchain", "windows-cpu")
    [record] = read_records(artifact)
    assert (record.state, record.wine, len(record.files)) == ("passed", "10.0", 2)
    [compiler] = (entry for entry in read_manifest(artifact).inputs if entry.name == "msvc")
    assert compiler.version.startswith("19.44.")

    assert matchforge("reproduce", "--artifact", artifact, *WINE).data["identical"]
    assert "under Wine 10.0" in matchforge("smoke", "--artifact", artifact, "--executor", "wine").stdout
    matchforge("publish", "--artifact", artifact)
    assert "CPU under Wine 10.0" in Path("store/catalogue.json").read_text()


def test_warp_ctc_for_cuda_is_audited_and_stays_pending():
    artifact = build("--target", "warp-ctc", "--toolchain", "windows-cuda13", "--arch", "8.6")
    manifest, [record] = read_manifest(artifact), read_records(artifact)
    assert (manifest.audit.problems, manifest.audit.gpu.sass) == ((), ("8.6",))
    assert record.state == "pending" and record.wine
    assert [(check.name, check.passed) for check in record.checks] == [
        ("wheel: warpctc_pytorch/warpctc.dll loads", True),
        ("SDK: bin/warpctc.dll loads", True),
    ]
    matchforge("publish", "--artifact", artifact, expect=1)

    _rename_an_import(artifact, b"GetCurrentThreadId", b"GetCurrentThreadXX")
    failed = matchforge("smoke", "--artifact", artifact, *WINE, expect=1).data["record"]
    assert "KERNEL32.dll lacks GetCurrentThreadXX" in failed["reason"]


def _rename_an_import(artifact, old, new):
    manifest = json.loads((artifact / "manifest.json").read_text())
    wheel = next(file for file in manifest["files"] if file["kind"] == "wheel")
    with zipfile.ZipFile(artifact / wheel["name"]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(artifact / wheel["name"], "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    wheel["sha256"] = hash_file(artifact / wheel["name"])
    (artifact / "manifest.json").write_text(json.dumps(manifest))


def test_onnxruntime_configures_with_cuda():
    steps = "{compile: null, install: {run: [null, cmake, -E, 'false']}}"
    write("pipelines/targets/ort/target.yaml", f"extends: onnxruntime\nsteps: {steps}")
    flags = ("--target", "ort", "--toolchain", "windows-cuda13", "--arch", "8.6", "--feature", "tensorrt=off")
    error = matchforge("build", *flags, *WINE, expect=1).data["error"]
    assert error["cause"].startswith("The install step")  # The build was stopped there, and keeps its files.
    work = Path(re.search("The work directory, (.*), stays", error["fix"])[1])
    rules = (work / "build/Release/build.ninja").read_text()
    assert re.search(r"/Yu\S*onnxruntime_providers_cuda.dir/cmake_pch.hxx", rules)
    assert "--frandom-seed=core/providers/cuda/math/softmax_impl.cu" in rules
    assert re.search(r"cuda-\w+\\lib\\x64\\cublasLt.lib", rules) and "cudnn.lib" in rules
    assert "/Zi" not in rules and "java" not in rules.partition("libprotoc.lib:")[2].partition("\n")[0]


def test_explain_names_a_clash_in_one_of_onnxruntimes_batches():
    clashes = {
        "size": ("static int size = 4;", "static int size = 8;"),
        "count": ("static int count;", "static int count;"),
        "scale": ("static int scale;", "static float scale;"),
        "Block": ("namespace { struct Block {}; }", "namespace { struct Block {}; }"),
        "Fuse": ("static void Fuse(int) {}", "static void Fuse(int) {}"),
    }
    rules = ["rule cl", "  command = cl /nologo /c $in"]
    for name, (first, second) in clashes.items():
        write(f"unity/{name}_1.cc", f"namespace ort {{\n{first}\n{second}\n}}\n")
        rules.append(f"build ort.dir/unity/{name}_1.cc.obj: cl unity/{name}_1.cc")
    write("build.ninja", "\n".join(rules) + "\n")
    run = ("run", "--toolchain", "windows-cpu", "--executor", "wine", "--", "ninja", "-k0")
    logs = re.split("(?=FAILED: )", matchforge(*run, expect=2).stdout)[1:]
    findings = [explain_stream(io.BytesIO(log.encode()))[0] for log in logs]
    assert {finding.cause.partition(" is defined twice")[0] for finding in findings} == set(clashes)
    assert all("MATCHFORGE_UNITY" in finding.fix for finding in findings)
