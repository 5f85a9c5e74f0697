"""How NVIDIA's files get into a lock and onto a machine: manifests, logins and licenses."""

import hashlib
import json
from pathlib import Path

import pytest
from support.cli import matchforge
from support.sample import edit, tar_of, write
from support.servers import serve_folder
from toolchain import redist

from matchforge.build.lock import update_locks
from matchforge.errors import OperationError, PrerequisiteError, UsageError
from matchforge.inputs.fetch import fetch
from matchforge.spec.load import load_toolchain
from matchforge.spec.names import spec_files
from matchforge.toolchain.components import locked_components

pytestmark = pytest.mark.usefixtures("project", "empty_cache")


def components(toolchain):
    loaded = load_toolchain(toolchain)
    return {component.name: component for component in locked_components(loaded, loaded.spec.pythons[0])}


@pytest.fixture
def site(tmp_path, project):
    folder = tmp_path / "site"
    redist.offer(folder, "cuda", "13.0.2", "cuda_nvcc", "13.0.88", {"bin/nvcc.exe": "first"})
    redist.offer(folder, "cudnn", "9.14.0", "cudnn", "9.14.0.1", {}, cuda=13)
    with serve_folder(folder) as address:
        redist.use(project, address, "cuda_nvcc")
        yield folder


def test_a_refresh_takes_the_manifests_entries_and_keeps_nvidias_address(site):
    update_locks("", "gpu", refresh=False)
    sha256 = redist.offer(site, "cuda", "13.0.2", "cuda_nvcc", "13.0.99", {"bin/nvcc.exe": "second"})
    cudnn = {n: redist.offer(site, "cudnn", "9.14.0", "cudnn", "9.14.0.64", {}, cuda=n) for n in (13, 12)}
    assert not any(update_locks("", "gpu", refresh=False).values())

    [changes] = matchforge("lock", "--toolchain", "gpu", "--refresh", "--json").data["changes"].values()
    assert changes[:2] == [
        "cuda: - cuda_nvcc-windows-x86_64-13.0.88-archive.zip",
        "cuda: + cuda_nvcc-windows-x86_64-13.0.99-archive.zip",
    ]
    [nvcc], [library] = (components("gpu")[name].inputs for name in ("cuda", "cudnn"))
    assert (nvcc.sha256, library.sha256) == (sha256, cudnn[13])
    assert nvcc.url == f"{redist.HOME}/cuda/redist/cuda_nvcc/windows-x86_64/{nvcc.filename}"
    assert fetch([nvcc])[nvcc].stat().st_size == nvcc.size


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cuda_nvcc", "cuda_nvc", "no package 'cuda_nvc'.\nDid you mean 'cuda_nvcc'"),
        ("tensorrt: null\n", "tensorrt: null\ncuda: 13.0.1\n", "no manifest for cuda 13.0.1"),
    ],
)
def test_what_nvidia_does_not_offer_is_named(site, old, new, cause):
    edit("pipelines/toolchains/gpu.yaml", old, new)
    with pytest.raises(UsageError, match=cause):
        update_locks("", "gpu", refresh=False)
    assert not Path("pipelines/toolchains/gpu.lock.json").exists()


def test_another_cuda_than_the_wheels_takes_archives_under_their_new_names(site):
    redist.offer(site, "cuda", "13.3.1", "cccl", "13.3.1", {})
    packages = "components: {cuda: {redist: {packages: [null, cuda_cccl]}}}"
    write("pipelines/toolchains/newer.yaml", f"extends: windows-cuda13\ncuda: 13.3.1\n{packages}")
    update_locks("", "newer", refresh=False)
    assert [(file.name, file.subdir) for file in components("newer")["cuda"].files] == [("cccl", "")]
    assert all(
        entry.pypi for name in ("cuda", "cudnn") for entry in components("windows-cuda13")[name].inputs
    )


def test_a_cudnn_for_another_cuda_is_not_taken(site):
    (site / "cudnn/redist/redistrib_9.14.0.json").unlink()
    redist.offer(site, "cudnn", "9.14.0", "cudnn", "9.14.0.64", {}, cuda=12)
    with pytest.raises(UsageError, match="no cudnn for Windows and CUDA 13"):
        update_locks("", "gpu", refresh=True)


def test_an_answer_that_is_no_manifest_is_refused(site):
    write(site / "cuda/redist/redistrib_13.0.2.json", "[]")
    with pytest.raises(OperationError, match="is not a redistrib manifest"):
        update_locks("", "gpu", refresh=False)


@pytest.mark.parametrize("toolchain", ["windows-cuda11.6", "windows-cuda12", "windows-cuda13"])
def test_the_profilers_header_that_pycuda_includes_has_an_archive(toolchain):
    assert {entry.name for entry in components(toolchain)["cuda"].inputs} & {
        "nvidia-cuda-profiler-api",
        "cuda_nvprof",
        "cuda_profiler_api",
    }


def test_a_file_behind_a_login_is_asked_for_and_then_locked():
    write("pipelines/toolchains/old.yaml", "extends: windows-cuda10.0")
    [entry] = components("old")["tensorrt"].inputs
    place = Path("supplied/TensorRT-7.0.0.11.Windows10.x86_64.cuda-10.0.cudnn7.6.zip").resolve()
    with pytest.raises(
        PrerequisiteError, match="log in to NVIDIA's developer site, then open https://"
    ) as asked:
        fetch([entry])
    assert asked.value.fix == f"Save it as {place}, then run `matchforge lock` to lock its hash."

    write(place, "my copy")
    with pytest.raises(PrerequisiteError, match="its hash is not locked"):
        fetch([entry])
    update_locks("", "old", refresh=False)
    [entry] = components("old")["tensorrt"].inputs
    assert entry.sha256 == hashlib.sha256(b"my copy").hexdigest()
    assert fetch([entry])[entry].read_text() == "my copy"


def test_a_supplied_file_with_a_published_hash_must_match_it():
    [entry] = components("windows-cuda10.0")["cudnn"].inputs
    write(f"supplied/{entry.filename}", "the login page")
    with pytest.raises(OperationError, match=entry.sha256):
        fetch([entry])


@pytest.mark.parametrize("toolchain", [name for name in spec_files("toolchain") if "windows-c" in name])
def test_each_vendors_component_names_its_licence(toolchain):
    licensed = {name for name, part in components(toolchain).items() if part.spec.license}
    assert licensed == components(toolchain).keys() & {"msvc", "cuda", "cudnn", "tensorrt"}


@pytest.mark.parametrize(
    ("flags", "env"), [(["--accept-licenses"], {}), ([], {"MATCHFORGE_ACCEPT_LICENSES": "1"})]
)
def test_nothing_is_downloaded_until_its_licence_is_accepted(tmp_path, empty_cache, monkeypatch, flags, env):
    monkeypatch.delenv("MATCHFORGE_ACCEPT_LICENSES", raising=False)
    (tmp_path / "sdk.tar.gz").write_bytes(content := tar_of({"sdk/terms": ""}))
    with serve_folder(tmp_path) as address:
        file = {"name": "sdk", "url": f"{address}/sdk.tar.gz", "sha256": hashlib.sha256(content).hexdigest()}
        sdk = {"license": {"name": "SDK terms", "url": f"{address}/terms"}, "files": [file]}
        spec = {"os": "linux", "compiler": "gcc", "pythons": ["3.12"], "components": {"sdk": sdk}}
        write("pipelines/toolchains/mine.yaml", json.dumps(spec))
        update_locks("", "mine", refresh=False)
        command = ("env", "--toolchain", "mine")
        assert f"SDK terms  {address}/terms" in matchforge(*command, expect=2).stderr
        assert not list(empty_cache.rglob("sdk*"))
        matchforge(*command, *flags, env=env)
    assert list(empty_cache.glob("tools/sdk-*/terms"))
    matchforge(*command)  # What is installed was accepted.
