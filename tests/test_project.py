"""Rules for the project as a whole."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT
from support.cli import matchforge

from matchforge.spec.names import spec_files
from matchforge.tasks import namespace

SOURCE = ROOT / "src" / "matchforge"
# From the top down. A module imports only its own package, those below it, and the plain modules.
LAYERS = [
    "tasks",
    "api",
    "release",
    "client",
    "build",
    "images",
    "store",
    "smoke",
    "diagnose",
    "machine",
    "audit",
    "wine",
    "toolchain",
    "inputs",
    "archives",
    "compat",
    "spec",
]
MODULES = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("matchforge"):
            parent = node.module.removeprefix("matchforge").lstrip(".")
            names = {parent, *(f"{parent}.{alias.name}".lstrip(".") for alias in node.names)}
            yield from names & MODULES.keys()


def layer(module):
    package = module.split(".")[0]
    if package in ("cli", "__main__", "__init__", "_legacy"):
        return -1
    return LAYERS.index(package) if package in LAYERS else len(LAYERS)


def test_imports_run_one_way():
    from graphlib import TopologicalSorter

    graph = {module: set(imports(module)) for module in MODULES}
    assert "spec.model" in graph["spec.lock"]
    assert [(a, b) for a, needed in graph.items() for b in needed if layer(b) < layer(a)] == []
    TopologicalSorter(graph).prepare()  # raises on a cycle


def test_every_test_file_is_collected():
    argv = [sys.executable, "-m", "pytest", "--collect-only", "-qq", "--system", "--full", "--gpu"]
    listed = subprocess.check_output(argv, cwd=ROOT, text=True)
    files = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("tests/**/test_*.py")]
    assert len(files) > 50 and [file for file in files if f"{file}: " not in listed] == []


def test_only_the_package_root_imports_the_old_names():
    living = {name: path for name, path in MODULES.items() if not name.startswith("_legacy")}
    assert [name for name, path in living.items() if "_legacy" in path.read_text("utf-8")] == ["__init__"]


def test_every_library_that_is_imported_is_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    projects = {canonicalize_name(Requirement(text).name) for text in declared}
    imported = set()
    for name, path in MODULES.items():
        for node in ast.walk(ast.parse(path.read_bytes())) if "payload" not in name else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    providers = packages_distributions() | {"pywintypes": ["pywin32"]}  # only on Windows
    libraries = imported - sys.stdlib_module_names - {"matchforge"}
    assert "yaml" in libraries
    assert {it for it in libraries if projects.isdisjoint(map(canonicalize_name, providers[it]))} == set()


def test_each_module_says_what_it_is():
    trees = {name: ast.parse(path.read_bytes()) for name, path in MODULES.items() if name != "__main__"}
    assert [name for name, tree in trees.items() if not ast.get_docstring(tree)] == []


def test_the_package_names_no_target_in_code():
    targets = "|".join(name.replace("-", ".?") for name in spec_files("target"))
    assert [name for name, path in MODULES.items() if re.search(targets, path.read_text("utf-8"), re.I)] == []


@pytest.mark.parametrize("name", sorted(namespace.tasks))
def test_every_task_and_flag_has_help_and_is_in_the_manual(name):
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    shown = subprocess.check_output([sys.executable, "-m", "invoke", name, "--help"], cwd=ROOT, text=True)
    flags = dict(re.findall(r"^  (--[\w-]+)\S* *(.*)", shown, re.MULTILINE))
    assert namespace.tasks[name].__doc__ and f"\n| `{name}` |" in manual and "--json" in flags
    assert [flag for flag, text in flags.items() if not text or f"`{flag}`" not in manual] == []


def test_an_error_is_a_json_document_too(project):
    error = matchforge("build", "--target", "warp-ctcc", "--json", expect=2).data["error"]
    assert error["fix"] == "Did you mean 'warp-ctc'?"


def test_list_shows_a_teams_own_names_beside_the_shipped_ones(project):
    matchforge("new", "--target", "mine")
    listed = matchforge("list", "--json").data
    assert {"mine", "warp-ctc", "onnxruntime"} <= {target["name"] for target in listed["targets"]}
    assert "linux-cpu" in {toolchain["name"] for toolchain in listed["toolchains"]}
    assert "exists already" in matchforge("new", "--target", "mine", expect=2).stderr


def test_a_checkout_has_the_task_that_runs_the_tests():
    argv = [sys.executable, "-m", "invoke", "--help", "test"]
    assert "--fast" in subprocess.check_output(argv, cwd=ROOT, text=True)
