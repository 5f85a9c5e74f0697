"""An installer is opened by the toolchain's own 7-Zip, here the one for Linux, and never run."""

import json
import shutil
import subprocess
import tarfile

from support import require
from support.cli import matchforge
from support.sample import write
from support.servers import serve_folder

from matchforge.build.lock import update_locks
from matchforge.files import walk_files

CONTENTS = [
    "cuda_nvcc/nvcc/bin/nvcc.exe",
    "libcublas/cublas/bin/cublas64_11.dll",
    "libcublas/cublas_dev/include/cublas.h",
    "Display.Driver/nvlddmkm.sys",
    "usr/bin/msys-2.0.dll",
    "usr/bin/link.exe",
]


def test_only_the_named_parts_are_taken_and_merged(project, empty_cache, tmp_path):
    require(seven_zip := shutil.which("7zz") or shutil.which("7z"), "needs 7-Zip: apt-get install 7zip")
    for name in CONTENTS:
        write(tmp_path / "contents" / name, name)
    subprocess.run(
        [seven_zip, "a", "-t7z", tmp_path / "setup.exe", "."], cwd=tmp_path / "contents", check=True
    )
    with tarfile.open(tmp_path / "7zip.tar", "w", dereference=True) as archive:
        archive.add(seven_zip, "7z")
    with serve_folder(tmp_path) as address:
        take = ["cuda_nvcc/*", "libcublas/*", "usr/bin/msys-*.dll"]
        components = {
            "sdk": {"files": [{"name": "sdk", "url": f"{address}/setup.exe", "take": take}]},
            "7zip": {"files": [{"name": "7zip", "url": f"{address}/7zip.tar"}]},
        }
        spec = {"os": "linux", "compiler": "gcc", "pythons": ["3.12"], "components": components}
        write("pipelines/toolchains/old.yaml", json.dumps(spec))
        update_locks("", "old", refresh=False)
        matchforge("env", "--toolchain", "old", env={"PATH": ""})
    [sdk] = empty_cache.glob("tools/sdk-*/")
    taken = {name for name, _ in walk_files(sdk)} - {".complete", ".inventory.json"}
    assert taken == {"bin/nvcc.exe", "bin/cublas64_11.dll", "include/cublas.h", "msys-2.0.dll"}
