"""A directory or an archive of the user's, in the place of a locked input."""

import sys
import zipfile
from pathlib import Path

import pytest
from support.sample import edit, plan_of, tar_of, write
from support.smoke import build

from matchforge.archives.unpack import unpack
from matchforge.inputs.fetch import fetch
from matchforge.spec.manifest import read_manifest
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.install import install

HEADER = "include/NvInferVersion.h"


@pytest.mark.parametrize("toolchain", ["linux-cuda13", "windows-cuda12"])
@pytest.mark.parametrize("form", ["TensorRT-10", "TensorRT-10.tar.gz"])
def test_the_users_tensorrt_is_laid_out_and_is_part_of_the_key(project, empty_cache, toolchain, form):
    def planned(text):
        write(f"TensorRT-10/{HEADER}", text)
        Path("TensorRT-10.tar.gz").write_bytes(tar_of({f"TensorRT-10/{HEADER}": text}))
        return plan_of("onnxruntime", toolchain, tensorrt=form)

    earlier, plan = planned("one"), planned("two")
    assert plan.label.key != earlier.label.key and plan.label.features["tensorrt"]
    [component] = [found for found in plan.components if found.name == "tensorrt"]
    install([component], offline=True, local=plan.local_inputs)
    assert (tools_dir() / component.folder / HEADER).read_text() == "two"
    configure = next(command for command in plan.commands if command.name == "configure")
    assert f"--tensorrt_home=<tools>/{component.folder}" in configure.argv


@pytest.mark.toolchain
@pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")
def test_an_edited_source_folder_is_what_gets_compiled(project):
    sdist = plan_of("warp-ctc", source="pypi").sources[0].identity()
    unpack(fetch([sdist])[sdist], Path("mine"))
    edit("mine/third-party/warp-ctc/src/ctc_entrypoint.cpp", '"no error"', '"all is well"')
    folder = build("warp-ctc", "out", "--toolchain", "linux-cpu", "--source", "pypi=mine")
    manifest = read_manifest(folder)
    assert manifest.variant.startswith("cpu.local") and manifest.inputs[0].pin == "supplied"
    with zipfile.ZipFile(folder / manifest.file("wheel").name) as wheel:
        assert b"all is well" in wheel.read("warpctc_pytorch/libwarpctc.so")
