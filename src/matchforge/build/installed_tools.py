"""Identifies by their contents the tools that a build takes from this machine and not from a lock."""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from matchforge import process
from matchforge.build.config import BuildConfig
from matchforge.files import hash_data, hash_file, utf8_name, walk_files, write_atomic
from matchforge.paths import HOST_OS, cache_dir
from matchforge.spec.template import evaluate
from matchforge.spec.toolchain import Component

# The files of a detected product that affect a binary. Only these are hashed, as its directory may be /usr.
_DETECTED_PARTS = {
    "cuda": ("bin/nvcc*", "bin/ptxas*", "nvvm", "include", "lib*/libcu*_static.a", "lib*/libcudadevrt.a"),
    "cudnn": ("include/**/cudnn*.h",),
    "tensorrt": ("include/**/Nv*.h",),
}
_BUILD_PROGRAMS = ("cmake", "ninja", "make", "as", "ld", "ar")


def hash_installed_tools(config: BuildConfig) -> str:
    """A hash of the tools that the build takes from this machine, except MSVC, which is hashed separately.

    It is empty if all tools are locked, or if the build is for another machine.
    """
    toolchain = config.toolchain.spec
    if toolchain.runs_on != HOST_OS:
        return ""
    paths: list[Path] = []
    for name, component in _installed_components(config):
        directory = Path(str(component.installed))
        if not toolchain.detect:
            paths.append(directory)
        elif name in _DETECTED_PARTS:
            for pattern in _DETECTED_PARTS[name]:
                paths += sorted(directory.glob(pattern))
        elif name not in ("gcc", "ninja"):  # The files of these two are added below.
            paths.append(directory)
    macros = ""
    if toolchain.detect:
        names = (*_BUILD_PROGRAMS, *_step_programs(config))
        paths += [Path(found) for found in map(shutil.which, dict.fromkeys(names)) if found]
    if toolchain.detect and toolchain.gcc:
        gcc_paths, macros = _ask_gcc(Path(str(toolchain.components["gcc"].installed)))
        paths += gcc_paths
    return hash_data([hash_contents(paths), macros]) if paths else ""


def _installed_components(config: BuildConfig) -> Iterator[tuple[str, Component]]:
    components = (*config.toolchain.spec.components.items(), *config.spec.tools.items())
    for name, component in components:
        is_used = not component.optional or name in config.uses or name in config.spec.tools
        is_installed = component.installed and not component.visual_studio
        if is_installed and is_used and evaluate(component.when, config.context):
            yield name, component


def _step_programs(config: BuildConfig) -> Iterator[str]:
    """The programs that steps run by a bare name, which is looked up on PATH."""
    for step in config.spec.steps.values():
        program = step.run[0]
        if isinstance(program, str) and "{{" not in program and not os.path.dirname(program):
            yield program


def _ask_gcc(directory: Path) -> tuple[list[Path], str]:
    """gcc's programs, libraries and headers; and its macros, which show the flags that a wrapper adds."""
    gcc = directory / "gcc"
    env = {"PATH": os.environ.get("PATH", ""), "LC_ALL": "C"}
    paths = [gcc, directory / "g++"]
    for question in ("-print-prog-name=cc1", "-print-prog-name=cc1plus", "-print-libgcc-file-name"):
        answer = process.capture([gcc, question], env=env, timeout=60, check=False).text.strip()
        if os.path.isabs(answer):
            paths.append(Path(answer).parent if answer.endswith(".a") else Path(answer))
    output = process.capture([gcc, "-xc++", "-E", "-dM", "-v", os.devnull], env=env, timeout=60, check=False)
    _, _, rest = process.decode(output.stderr).partition("#include <...> search starts here:\n")
    include_path, _, _ = rest.partition("End of search list.")
    paths += [Path(line.strip()) for line in include_path.splitlines()]
    return paths, "\n".join(sorted(output.text.splitlines()))


def hash_contents(paths: Iterable[Path], *, ignore_case: bool = False) -> str:
    """One hash of these files and directories, wherever they are.

    Reading them takes seconds, so the result is kept for as long as no file's size or time changes.
    """
    named: list[tuple[str, Path]] = []
    for path in paths:
        if path.is_dir():
            named += walk_files(path)
        else:
            named.append((path.name, path))
    files = sorted((name.lower() if ignore_case else name, path) for name, path in named if path.is_file())
    statuses = ((path, path.stat()) for _, path in files)
    stamp = hash_data(
        [(str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in statuses]
    )
    cache_file = cache_dir() / "memo" / f"tools-{stamp[:24]}"
    if not cache_file.is_file():
        with ThreadPoolExecutor() as pool:
            hashes = pool.map(_hash_if_readable, [path for _, path in files])
        names = [utf8_name(name) for name, _ in files]
        write_atomic(cache_file, hash_data(sorted(zip(names, hashes, strict=True))))
    return cache_file.read_text(encoding="ascii")


def _hash_if_readable(path: Path) -> str:
    """The file's hash, or empty if this user cannot read it: then their compiler cannot either."""
    return hash_file(path) if os.access(path, os.R_OK) else ""
