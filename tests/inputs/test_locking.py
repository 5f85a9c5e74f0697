import hashlib
import json
import zipfile
from pathlib import Path

import pytest
from support.sample import edit, write
from support.servers import serve_folder

from matchforge.build.lock import target_lock_requests, update_locks
from matchforge.errors import IncompatibleError, UsageError
from matchforge.inputs.lock_requests import wheels_request
from matchforge.inputs.locking import update_lock
from matchforge.spec.load import load_target, load_toolchain
from matchforge.spec.lock import Lock
from matchforge.spec.names import spec_files
from matchforge.toolchain.components import locked_components, toolchain_lock_requests

TOOLCHAIN = "pipelines/toolchains/mine.yaml"
pytestmark = pytest.mark.usefixtures("project", "empty_cache")


def toolchain_with(file):
    write(TOOLCHAIN, f"os: linux\ncompiler: gcc\npythons: [3.12]\ncomponents:\n  sdk:\n    files: [{file}]\n")


def lock():
    return next(iter(update_locks("", "mine", refresh=False).values()))


def locked_file():
    return locked_components(load_toolchain("mine"), "3.12")[0].files[0]


def test_edit_lock_review_and_a_stale_lock_is_noticed(project):
    write("served/sdk-1.zip", "one")
    write("served/sdk-2.zip", "two")
    with serve_folder(project / "served") as address:
        toolchain_with(f"{{name: sdk, url: '{address}/sdk-1.zip'}}")
        assert lock() == ["sdk: + sdk-1.zip"]
        edit(TOOLCHAIN, "sdk-1", "sdk-2")
        with pytest.raises(UsageError, match="(?s)stale.*matchforge lock --toolchain mine"):
            locked_file()
        assert lock() == ["sdk: - sdk-1.zip", "sdk: + sdk-2.zip"]
    assert (locked_file().sha256, locked_file().pin) == (hashlib.sha256(b"two").hexdigest(), "sha256")
    edit(TOOLCHAIN, "name: sdk,", "name: sdk, into: elsewhere,")
    assert lock() == []  # with the server gone


def test_a_supplied_file_is_locked_when_first_seen():
    toolchain_with("{name: sdk, supplied: ask the vendor, file: sdk.zip}")
    lock()
    assert (locked_file().pin, locked_file().sha256) == ("supplied", None)
    write("supplied/sdk.zip", "first")
    lock()
    write("supplied/sdk.zip", "swapped")
    lock()
    assert locked_file().sha256 == hashlib.sha256(b"first").hexdigest()


def index_with(wheels):
    for filename, (attributes, requires) in wheels.items():
        name = filename.split("-")[0]
        page = Path("index", name, "index.html")
        write(page, (page.read_text() if page.exists() else "") + f'<a href="{filename}" {attributes}>x</a>')
        with zipfile.ZipFile(page.with_name(filename), "w") as wheel:
            wheel.writestr(f"{name}.dist-info/METADATA", "".join(f"Requires-Dist: {r}\n" for r in requires))
    write("matchforge.yaml", "mirrors: {pypi: index}")
    toolchain_with("")


def locked_wheels(requirements, os, python):
    part = wheels_request("build", requirements, os, python)
    update_lock(load_toolchain("mine"), [part])
    return [entry.filename for entry in part.locked_in(load_toolchain("mine")).inputs]


def test_wheels_are_chosen_for_the_other_machine_not_for_this_one():
    needs = ["colour; sys_platform == 'win32'", "docs; extra == 'docs'"]
    index_with(
        {
            "tool-1-cp37-cp37m-win_amd64.whl": ("", needs),
            "tool-1-cp37-cp37m-manylinux1_x86_64.whl": ("", needs),
            "tool-2-py3-none-any.whl": ('data-requires-python="&gt;=3.8"', []),
            "tool-3-py3-none-any.whl": ("data-yanked", []),
            "tool-4rc1-py3-none-any.whl": ("", []),
            "colour-1-py3-none-any.whl": ("", ["tool<2"]),
        }
    )
    assert locked_wheels(["tool"], "windows", "3.7") == [
        "colour-1-py3-none-any.whl",
        "tool-1-cp37-cp37m-win_amd64.whl",
    ]
    assert locked_wheels(["tool"], "linux", "3.7") == ["tool-1-cp37-cp37m-manylinux1_x86_64.whl"]
    assert locked_wheels(["tool"], "linux", "3.12") == ["tool-2-py3-none-any.whl"]
    with pytest.raises(IncompatibleError, match=r"tool<2 \(which colour 1 needs\)"):
        locked_wheels(["tool", "colour"], "linux", "3.12")


def test_the_shipped_locks_are_complete_and_name_no_registry():
    toolchains = [load_toolchain(name) for name in spec_files("toolchain")]
    owners = [(loaded, toolchain_lock_requests(loaded.spec)) for loaded in toolchains]
    owners += [
        (loaded, target_lock_requests(loaded, toolchains))
        for loaded in map(load_target, spec_files("target"))
    ]
    for loaded, parts in owners:
        for entry in {entry for part in parts for entry in part.locked_in(loaded).inputs}:
            assert entry.pin and (entry.digest or entry.supplied), entry
            if entry.conda or entry.pypi or entry.debian:
                assert "://" not in json.dumps(entry.model_dump()), entry
        if loaded.lock_path.exists():
            assert Lock.read(loaded.lock_path).dumps() == loaded.lock_path.read_text()
