"""A directory or an archive of the user's, in the place of a locked input."""

import gzip
import sys
import zipfile
from pathlib import Path

import pytest
import zstandard
from support.sample import edit, plan_of, tar_of, write
from support.smoke import build

from matchforge.archives.unpack import unpack
from matchforge.audit.libraries import suppliers
from matchforge.errors import IncompatibleError, UsageError
from matchforge.inputs.fetch import fetch
from matchforge.spec.manifest import read_manifest
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.install import install

HEADER = "include/NvInferVersion.h"


def header(major, minor):
    """NvInferVersion.h, which has another form from 10.11."""
    numbers = {"MAJOR": major, "MINOR": minor, "PATCH": 3}
    if (major, minor) < (10, 11):
        return "".join(f"#define NV_TENSORRT_{key} {value} //!< {key}\n" for key, value in numbers.items())
    lines = [f"#define TRT_{key}_ENTERPRISE {value}" for key, value in numbers.items()]
    return "\n".join([*lines, *(f"#define NV_TENSORRT_{key} TRT_{key}_ENTERPRISE" for key in numbers), ""])


@pytest.mark.parametrize("form", ["trt", "trt.tar.gz", "trt.tar.zst"])
def test_the_version_of_the_users_tensorrt_is_read_and_checked(project, empty_cache, form):
    def planned(text, toolchain="linux-cuda12"):
        write(f"trt/{HEADER}", text)
        Path("trt.tar.gz").write_bytes(archive := tar_of({f"TensorRT/{HEADER}": text}))
        Path("trt.tar.zst").write_bytes(zstandard.compress(gzip.decompress(archive)))
        return plan_of("onnxruntime", toolchain, tensorrt=form)

    assert planned(header(10, 8), "linux-cuda11.8").label.toolchain.tensorrt == "10.8.3"
    plan = planned(header(10, 16))
    assert ".trt10.16." in plan.label.variant
    [component] = [found for found in plan.components if found.name == "tensorrt"]
    install([component], offline=True, local=plan.local_inputs)
    assert (tools_dir() / component.folder / HEADER).is_file()
    [library] = suppliers(["libnvinfer.so.10"], plan.label, {"tensorrt": component.files[0]})
    assert library.supplier == ("os" if form == "trt" else "archive")  # Nothing can download a directory.
    with pytest.raises(IncompatibleError, match="does not compile with TensorRT 11"):
        planned(header(11, 1))
    with pytest.raises(IncompatibleError, match="TensorRT 10.9.3 needs CUDA 11 to 12"):
        planned(header(10, 9), "linux-cuda13")
    with pytest.raises(UsageError, match="is not a TensorRT"):
        planned("")


@pytest.mark.parametrize("toolchain", ["linux-cuda12", "windows-cuda12"])
@pytest.mark.parametrize("form", ["TensorRT-10", "TensorRT-10.tar.gz"])
def test_the_users_tensorrt_is_laid_out_and_is_part_of_the_key(project, empty_cache, toolchain, form):
    def planned(text):
        write(f"TensorRT-10/{HEADER}", text)
        Path("TensorRT-10.tar.gz").write_bytes(tar_of({f"TensorRT-10/{HEADER}": text}))
        return plan_of("onnxruntime", toolchain, tensorrt=form)

    earlier, plan = planned(header(10, 9) + "// one"), planned(header(10, 9) + "// two")
    assert plan.label.key != earlier.label.key and plan.label.features["tensorrt"]
    [component] = [found for found in plan.components if found.name == "tensorrt"]
    install([component], offline=True, local=plan.local_inputs)
    assert (tools_dir() / component.folder / HEADER).read_text().endswith("two")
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
