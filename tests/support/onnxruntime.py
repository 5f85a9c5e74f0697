"""onnxruntime 1.21's real tree, and its build.py run as far as the commands that it would start."""

import importlib.util
import os
import sys
from functools import cache
from pathlib import Path
from unittest import mock

from matchforge.archives.unpack import unpack
from matchforge.build.plan import Placeholders, make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.files import locked, remove
from matchforge.inputs.fetch import fetch
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.environment import clean_environment, environment
from matchforge.toolchain.install import install
from support.tools import TOOLS

CHOOSER = Resolver()


@cache
def plan_for(toolchain, target="onnxruntime", python="", **choices):
    """With the toolchain's first Python, whichever one runs the tests."""
    python = python or CHOOSER.toolchain(toolchain).spec.pythons[0]
    return make_plan(CHOOSER.choose(Request(target, toolchain, python, **choices)))


@cache
def real_tree():
    """Debian's copy, unpacked once and kept. Write nothing in it."""
    entry = plan_for("linux-cpu", source="debian").sources[0].identity()
    tree = TOOLS / f"onnxruntime-{entry.digest[:8]}"
    with locked(tree):
        if not (tree / ".complete").exists():
            remove(tree)
            unpack(fetch([entry])[entry], tree)
            (tree / ".complete").touch()
    return tree


def linux_tools(*names):
    """The environment of these components of linux-cpu."""
    plan = plan_for("linux-cpu", source="debian")
    components = [component for component in plan.components if component.name in names]
    install(components)
    return clean_environment(environment(components, plan.recipe.context, tools_dir().as_posix()))


def commands_of(plan, root):
    """The plan's commands for a work directory `root/work`, with an empty directory for each tool."""
    for component in plan.components:
        (root / "tools" / component.folder / "bin").mkdir(parents=True, exist_ok=True)
        (root / "tools" / component.folder / "bin" / component.name).touch()
    slots = Placeholders(*(str(root / name) for name in ("work", "tools", "ccache", "")), 2, 1)
    return [command.filled(slots) for command in plan.commands]


def configure_step(plan, root):
    return next(command.argv for command in commands_of(plan, root) if command.name == "configure")


@cache
def _build_script():
    spec = importlib.util.spec_from_file_location("build_py", real_tree() / "tools/ci_build/build.py")
    module = importlib.util.module_from_spec(spec)
    with (
        mock.patch.dict(sys.modules, torch=None),
        mock.patch.multiple(sys, path=list(sys.path), dont_write_bytecode=True),
    ):
        spec.loader.exec_module(module)
    return module


def run_build_py(argv, system):
    """The commands that build.py starts for this configure step. Its parser exits on a flag that it lacks."""
    script, started = _build_script(), []
    stand_ins = {
        "is_windows": lambda: system == "windows",
        "is_linux": lambda: system == "linux",
        "resolve_executable_path": lambda name: name,
        "run_subprocess": lambda command, cwd, **_: started.append((command, Path(cwd))),
    }
    with (
        mock.patch.multiple(script, **stand_ins),
        mock.patch.object(sys, "argv", list(argv[1:])),
        mock.patch.dict(os.environ),
    ):
        script.main()
    return started
