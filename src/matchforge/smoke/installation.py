"""Installs the wheel under test with pip, and checks its requirements against what the test provides."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from matchforge import process
from matchforge.errors import OperationError, PrerequisiteError, UsageError
from matchforge.inputs import pypi
from matchforge.inputs.resolver import applicable, linux_platforms
from matchforge.machine.interpreter import Interpreter
from matchforge.smoke.sandbox import modules_of
from matchforge.spec.machine import Machine
from matchforge.spec.settings import load_settings
from matchforge.versions import numbers


class WheelRefusedError(OperationError):
    """pip would not install this wheel on any machine that it claims to fit."""


def pip_install(wheel: Path, site: Path, python: Interpreter, machine: Machine) -> None:
    """Install a wheel, without its dependencies, into the directory `site`.

    This uses matchforge's own pip and tells it the interpreter's tags, as that interpreter may be too old to
    run it.
    """
    platforms = ["win_amd64"]
    if machine.os == "linux":
        glibc = numbers(machine.glibc or "")
        glibc_minor = glibc[1] if len(glibc) > 1 else 0
        platforms = ["linux_x86_64", *linux_platforms(glibc_minor)]
    argv = [sys.executable, "-m", "pip", "--isolated", "install", "--quiet", "--no-index", "--no-deps"]
    argv += ["--no-compile", "--no-cache-dir", "--disable-pip-version-check", "--root-user-action=ignore"]
    argv += ["--target", str(site), "--python-version", python.full_version or python.version]
    argv += [f"--platform={platform}" for platform in platforms]
    env = {**os.environ, "PIP_CONFIG_FILE": os.devnull, "PYTHONUTF8": "1", "TMPDIR": str(site.parent)}
    output = process.capture([*argv, wheel.absolute()], env=env, check=False)
    if b"OSError" in output.stderr or b"No module named pip" in output.stderr:
        raise PrerequisiteError(f"pip could not run:\n{output.complaint}", "Fix that, and run again.")
    if output.code:
        raise WheelRefusedError(f"pip refuses the wheel:\n{output.complaint}")


class Requirements:
    """A wheel's declared requirements, compared with the distributions that the script can import."""

    def __init__(
        self, wheel: metadata.Distribution, provided: Sequence[metadata.Distribution], machine: Machine
    ) -> None:
        self._os = machine.os
        self._python = machine.python or ""
        self._wheel = wheel
        # Reversed, so that the first distribution of a name wins.
        self._provided: dict[str, metadata.Distribution] = {
            canonicalize_name(found.name): found for found in reversed(provided)
        }

    def check(self, python: Interpreter, *, offline: bool) -> None:
        """Raise if pip could not satisfy them, or if the test would run with a version that they forbid."""
        wanted: dict[str, SpecifierSet] = {}
        for requirement in self._needed_by(self._wheel, ()):
            if not requirement.url:
                project = canonicalize_name(requirement.name)
                wanted[project] = wanted.get(project, SpecifierSet()) & requirement.specifier
        for name, specifier in wanted.items():
            found = self._provided.get(name)
            if found:
                if not specifier.contains(found.version, prereleases=True):
                    raise WheelRefusedError(
                        f"The wheel needs {name}{specifier}, and its test would run with {found.version}.",
                        f"Write {name}{specifier} under `smoke.requires`, and run `matchforge lock`.",
                    )
            elif not (offline or _is_installed(python, name, specifier) or _index_may_have(name, specifier)):
                raise WheelRefusedError(
                    f"pip refuses the wheel: it needs {name}{specifier}, which the package index lacks.",
                    "Correct `wheel.requires`, or pip's index.",
                )

    def hidden_modules(self) -> tuple[list[str], list[str]]:
        """Return the provided modules that the wheel does not declare, and those that only its extras do."""
        required = self._closure(())
        with_extras = self._closure(self._wheel.metadata.get_all("Provides-Extra") or ())
        always = self._modules(required)
        optional = self._modules(with_extras) - always
        undeclared = self._modules(self._provided) - always - optional
        return sorted(undeclared), sorted(optional)

    def _closure(self, extras: Iterable[str]) -> set[str]:
        """The provided projects that the wheel needs with these extras, directly or not."""
        seen: set[tuple[str, frozenset[str]]] = set()
        pending = self._needed_by(self._wheel, extras)
        while pending:
            requirement = pending.pop()
            name = canonicalize_name(requirement.name)
            key = (name, frozenset(requirement.extras))
            if name in self._provided and key not in seen:
                seen.add(key)
                pending += self._needed_by(self._provided[name], requirement.extras)
        return {name for name, _ in seen}

    def _needed_by(self, distribution: metadata.Distribution, extras: Iterable[str]) -> list[Requirement]:
        try:
            return applicable(distribution.requires or (), self._os, self._python, extras)
        except UsageError as error:
            raise WheelRefusedError(f"pip refuses {distribution.name}: {error.cause}", error.fix) from None

    def _modules(self, projects: Iterable[str]) -> set[str]:
        return {module for name in projects for module in modules_of(self._provided[name])}


def _is_installed(python: Interpreter, name: str, specifier: SpecifierSet) -> bool:
    installed = metadata.distributions(name=name, path=[str(directory) for directory in python.path])
    return any(specifier.contains(found.version, prereleases=True) for found in installed)


def _index_may_have(name: str, specifier: SpecifierSet) -> bool:
    """Whether the package index has such a release. One that cannot be reached counts as having it."""
    with suppress(PrerequisiteError, OperationError):
        return pypi.has_release(name, specifier, load_settings())
    return True
