"""Turns a request into a recipe. All that planning takes from this machine is decided here."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from matchforge import console
from matchforge.build.find_msvc import choose_msvc
from matchforge.build.installed_tools import hash_installed_tools
from matchforge.build.recipe import LocalInput, Recipe
from matchforge.build.request import Request
from matchforge.build.system import open_toolchain
from matchforge.compat.check import Combination, check, ensure
from matchforge.compat.gpu import why_not_runnable
from matchforge.compat.versions import parse_arch
from matchforge.diagnose.machine import detect_machine, require_working_driver
from matchforge.errors import BadInput, Incompatible, MachineLacks, nearest
from matchforge.files import hash_file
from matchforge.inputs.bundle import names_at_hand
from matchforge.places import HOST_OS, user_path
from matchforge.source_tree import hash_tree
from matchforge.spec.load import Loaded, load_target, locating_faults
from matchforge.spec.lock import Input
from matchforge.spec.machine import Machine
from matchforge.spec.model import NAME_PATTERN
from matchforge.spec.names import spec_files
from matchforge.spec.target import Target
from matchforge.spec.template import Version, holds
from matchforge.spec.toolchain import Toolchain

_SWITCHES = {"": True, "on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


class Chooser:
    """Reads each spec and asks about the machine once, however many builds it is asked for."""

    def __init__(self, *, bundle: str = "", offline: bool = False, executor: str = "host") -> None:
        self._bundle, self._offline, self.executor = bundle, offline, executor
        self._targets: dict[str, Loaded[Target]] = {}
        self._toolchains: dict[str, Loaded[Toolchain]] = {}

    def target(self, name: str) -> Loaded[Target]:
        return self._targets.get(name) or self._targets.setdefault(name, load_target(name))

    def toolchain(self, name: str) -> Loaded[Toolchain]:
        return self._toolchains.get(name) or self._toolchains.setdefault(name, open_toolchain(name))

    @cached_property
    def machine(self) -> Machine:
        return detect_machine()

    @property
    def knows_debian(self) -> bool:
        """Always true: where apt names no mirror, Debian's own is used."""
        return True

    @cached_property
    def _at_hand(self) -> set[str]:
        return names_at_hand(self._bundle, self._offline)

    def choose(self, request: Request) -> Recipe:
        """Raises Incompatible for versions that cannot work together."""
        recipe = self._recipe(request) if request.toolchain else self._fitting_recipe(request)
        ensure(combination(recipe))
        msvc = choose_msvc(recipe.toolchain, request.msvc, on_host=self.executor == "host")
        with locating_faults(recipe.target, recipe.toolchain):
            recipe = replace(recipe, msvc=msvc, installed_tools=hash_installed_tools(recipe))
            return replace(recipe, depends_on_machine=self._depends_on_machine(recipe, request))

    def _depends_on_machine(self, recipe: Recipe, request: Request) -> bool:
        """A machine with no NVIDIA driver does not count: the memo notices when one is installed."""
        was_detected = "machine" in vars(self)
        looked_for_msvc = recipe.toolchain.spec.msvc and HOST_OS == "windows" and request.msvc != "locked"
        chose_by_cache = not request.source and self._at_hand and len(list(usable_sources(recipe))) > 1
        return any(
            (
                was_detected and (self.machine.driver or self.machine.driver_fault),
                not recipe.toolchain.spec.locked or recipe.installed_tools,
                looked_for_msvc or recipe.msvc.kind != "locked",
                recipe.local_source or recipe.local_tensorrt,
                chose_by_cache,
            )
        )

    def _recipe(self, request: Request) -> Recipe:
        name, _, version = (part.strip() for part in request.target.partition("=="))
        target, toolchain = self.target(name), self.toolchain(request.toolchain)
        for spec in (target, toolchain):
            if not re.fullmatch(NAME_PATTERN, spec.name):
                raise BadInput(
                    f"'{spec.name}' cannot name a {spec.kind}.", "Use only letters, digits and . _ + -"
                )
        with locating_faults(target, toolchain):
            number = target.spec.build_number if request.build_number is None else request.build_number
            recipe = Recipe(target, toolchain, "", _python(request, toolchain), "", build_number=number)
            if recipe.any_python:
                recipe = replace(recipe, python=toolchain.spec.pythons[0])
            recipe = replace(recipe, version=version.removeprefix("v") or _default_version(recipe))
            recipe = self._with_source(recipe, request.source)
            recipe = replace(recipe, features=_features(recipe, request))
            if reason := recipe.unmet_need():
                raise Incompatible(
                    f"{name} {recipe.version} cannot be built with {toolchain.name} "
                    f"for Python {recipe.python}: {reason}.",
                    "Choose another --toolchain or --python; `matchforge list` shows them.",
                )
            tensorrt = _local("tensorrt", request.tensorrt, recipe) if request.tensorrt else None
            return replace(recipe, arch=self._arch(recipe, request.arch), local_tensorrt=tensorrt)

    def _fitting_recipe(self, request: Request) -> Recipe:
        """With a GPU, the newest CUDA that it can run; without, the CPU. Never the CPU for a GPU machine."""
        if not request.arch:
            require_working_driver(self.machine, "name a --toolchain")
        wants_gpu = bool(self.machine.gpus or request.arch)
        reasons = []
        for toolchain in self._candidates(wants_gpu):
            try:
                recipe = self._recipe(replace(request, toolchain=toolchain.name))
                reason = self._misfit(recipe, wants_gpu)
            except Incompatible as refusal:
                reason = refusal.cause
            if not reason:
                fits = (
                    self.machine.gpus[0].name
                    if self.machine.gpus
                    else "this machine, which has no NVIDIA GPU"
                )
                console.say(f"Using toolchain {toolchain.name} for {fits}.")
                return recipe
            reasons.append(f"\n  {toolchain.name}: {reason}")
        raise Incompatible(f"No toolchain fits this machine.{''.join(reasons)}", "Name one with --toolchain.")

    def _candidates(self, wants_gpu: bool) -> list[Loaded[Toolchain]]:
        toolchains = (self.toolchain(name) for name in spec_files("toolchain") if name != "system")
        wanted_os = "windows" if self.executor == "wine" else HOST_OS
        native = [t for t in toolchains if t.spec.os == t.spec.runs_on == wanted_os and not t.spec.detect]
        cpu = [found for found in native if not found.spec.cuda]
        gpu = sorted(
            (t for t in native if t.spec.cuda), key=lambda t: Version(t.spec.cuda).numbers, reverse=True
        )
        return gpu + cpu if wants_gpu else cpu + gpu

    def _misfit(self, recipe: Recipe, wants_gpu: bool) -> str | None:
        if (report := check(combination(recipe))).verdict == "refuse":
            return report.conflicts[0].reason
        if not recipe.toolchain.spec.cuda:
            gpu_target = any(
                replace(recipe, toolchain=other).product("cuda") for other in self._candidates(True)
            )
            return "it builds for the CPU only" if wants_gpu and gpu_target else None
        if wants_gpu and not recipe.product("cuda"):
            return "this target does not use CUDA"
        sass = [arch.removesuffix("+PTX") for arch in recipe.arch]
        ptx = [arch.removesuffix("+PTX") for arch in recipe.arch if arch.endswith("+PTX")]
        facts: dict[str, Any] = {"os": HOST_OS, "cuda": recipe.product("cuda"), "driver": self.machine.driver}
        reasons = (
            why_not_runnable(**facts, sass=sass, ptx=ptx, gpu_arch=gpu.arch) for gpu in self.machine.gpus
        )
        return next(filter(None, reasons), None)

    def _arch(self, recipe: Recipe, asked: str) -> tuple[str, ...]:
        if not recipe.product("cuda"):
            if asked:
                raise BadInput(
                    f"--arch is for CUDA builds, and {recipe.target.name} "
                    f"with {recipe.toolchain.name} is not one.",
                    "Leave it out, or choose a CUDA toolchain.",
                )
            return ()
        if not asked and recipe.toolchain.spec.detect and (self.machine.gpus or self.machine.driver_fault):
            asked = "native"
        if "native" in asked:
            require_working_driver(self.machine, "name the GPUs, as in --arch 8.6,9.0")
            if not self.machine.gpus:
                raise MachineLacks(
                    "--arch native needs an NVIDIA GPU here.", "Name the GPUs, as in --arch 8.6,9.0"
                )
            suffix = "+PTX" if "native+ptx" in asked.lower() else ""
            found = ",".join(gpu.arch + suffix for gpu in self.machine.gpus)
            asked = asked.lower().replace("native+ptx", found).replace("native", found)
        if not (asked or recipe.toolchain.spec.arch):
            raise BadInput(
                f"{recipe.toolchain.name} names no default `arch`.", "Pass --arch, as in --arch 8.6"
            )
        return parse_arch(asked or recipe.toolchain.spec.arch)

    def _with_source(self, recipe: Recipe, asked: str) -> Recipe:
        sources, usable = recipe.target.spec.sources, list(usable_sources(recipe))
        name, equals, path = asked.partition("=")
        if name not in sources:
            name, path = "", asked
        if path and not equals and not user_path(path).exists():
            raise BadInput(f"--source {asked} is neither a named source nor a path.", nearest(asked, sources))
        if not usable or name and name not in usable:
            offers = {f"{key} ({', '.join(source.versions)})" for key, source in sources.items()}
            raise Incompatible(
                f"{recipe.target.name} has no source {name and name + ' '}of version {recipe.version} for "
                f"{recipe.toolchain.name}. It has: {'; '.join(sorted(offers))}.",
                "Choose one of those, or add the version to `sources` in a target that `extends` this.",
            )
        local = _local(recipe.target.name, path, recipe) if path else None
        recipe = replace(recipe, source=name or self._default_source(recipe, usable, local))
        if not name and not local:
            _warn_of_unused_changes(recipe, usable)
        if not local and recipe.own_code:
            local = _local(recipe.target.name, str(recipe.own_code), recipe)
        return replace(recipe, local_source=local)

    def _default_source(self, recipe: Recipe, usable: list[str], local: LocalInput | None) -> str:
        mains = {name: recipe.target.spec.sources[name].versions[recipe.version] for name in usable}
        if local:  # A known archive is that source; anything else is taken for a copy of upstream.
            same = (name for name in usable if getattr(mains[name], "sha256", None) == local.entry.sha256)
            return next(same, "upstream" if "upstream" in usable else usable[0])
        # A source that is in the bundle or the cache wins, as there may be no network.
        at_hand = [name for name in usable if getattr(mains[name], "filename", "") in self._at_hand]
        return (at_hand or usable)[0]


def _warn_of_unused_changes(recipe: Recipe, usable: list[str]) -> None:
    """A team's patch to one source would be left out with no sign, if another is the default."""
    places = recipe.target.document.places.items()
    changed = {
        keys[1]
        for keys, (file, _) in places
        if keys[:1] == ("sources",) and keys[1:] and file != recipe.target.paths[0]
    }
    if recipe.source not in changed and (unused := [name for name in usable if name in changed]):
        console.say(
            f"warning: {recipe.target.name} changes the source {unused[0]}, and this build takes "
            f"{recipe.source}. To use those changes, pass --source {unused[0]}."
        )


def usable_sources(recipe: Recipe) -> Iterator[str]:
    for name, source in recipe.target.spec.sources.items():
        if recipe.version in source.versions and holds(source.when, recipe.context):
            yield name


def combination(recipe: Recipe) -> Combination:
    toolchain = recipe.toolchain.spec
    return Combination(
        os=toolchain.os,
        target=recipe.target.paths[0].parent.name,
        target_version=recipe.version,
        msvc=toolchain.msvc,
        gcc=toolchain.gcc,
        python=None if recipe.any_python else recipe.python,
        arch=recipe.arch,
        cuda=recipe.product("cuda"),
        cudnn=recipe.product("cudnn"),
        tensorrt=recipe.product("tensorrt"),
    )


def _python(request: Request, toolchain: Loaded[Toolchain]) -> str:
    pythons = toolchain.spec.pythons
    python = Version(request.python or "{}.{}".format(*sys.version_info)).series
    if request.python and python not in pythons:
        raise Incompatible(
            f"{toolchain.name} has no Python {request.python}.",
            f"Choose from {', '.join(pythons)}, or add it to the toolchain's `pythons` "
            "and run `matchforge lock`.",
        )
    return python if python in pythons else pythons[0]


def _default_version(recipe: Recipe) -> str:
    rules = recipe.target.spec.version
    if isinstance(rules, str):
        return rules
    for rule in rules:
        if holds(rule.when, recipe.context):
            return rule.version
    raise Incompatible(
        f"{recipe.target.name} has no default version for {recipe.toolchain.name}.",
        f"Choose another toolchain, or name a version: --target {recipe.target.name}==VERSION",
    )


def _features(recipe: Recipe, request: Request) -> dict[str, bool]:
    declared = recipe.target.spec.features
    possible = {name: feature for name, feature in declared.items() if holds(feature.when, recipe.context)}
    chosen = {name: holds(feature.default, recipe.context) for name, feature in possible.items()}
    switches = [part.strip() for text in request.features for part in text.split(",") if part.strip()]
    for switch in ["tensorrt"] * bool(request.tensorrt) + switches:
        name, _, value = switch.partition("=")
        if name not in declared:
            raise BadInput(f"{recipe.target.name} has no feature '{name}'.", nearest(name, declared))
        if (on := _SWITCHES.get(value.lower())) is None:
            raise BadInput(f"Cannot read --feature {switch}.", f"Write {name}=on or {name}=off.")
        if name in possible:
            chosen[name] = on
        elif on:
            raise Incompatible(
                f"The feature {name} is not possible with {recipe.toolchain.name}: "
                f"it needs `{declared[name].when}`.",
                "Choose another --toolchain, or leave the feature out.",
            )
    return chosen


def _local(name: str, text: str, recipe: Recipe) -> LocalInput:
    path = user_path(text)
    if not (path.is_dir() or path.is_file()):
        raise BadInput(f"There is no folder or archive {path}.", "Check the path.")
    sha256 = hash_tree(path, for_windows=recipe.builds_on_windows) if path.is_dir() else hash_file(path)
    file = f"{name}-folder" if path.is_dir() else path.name
    return LocalInput(
        Input(name=name, supplied="given by the user", file=file, sha256=sha256, pin="supplied"), path
    )
