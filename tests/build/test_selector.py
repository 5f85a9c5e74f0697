"""`build`, `check` and `pull` agree on which toolchains fit."""

import shlex

import pytest
from support.sample import write

from matchforge import api
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.client.advice import build_advice
from matchforge.errors import IncompatibleError
from matchforge.paths import HOST_OS
from matchforge.spec.load import load_target, load_toolchain
from matchforge.spec.machine import Gpu, Machine
from matchforge.spec.names import spec_files
from matchforge.store.select import Query, ReleaseSpecifier

TOOLCHAINS = [name for name in spec_files("toolchain") if name != "system"]
TARGETS = [
    *spec_files("target"),
    *(
        f"{name}=={version}"
        for name in spec_files("target")
        for version in sorted(
            {it for source in load_target(name).spec.sources.values() for it in source.versions}
        )
    ),
]
# A GPU's architecture, and its driver on Linux and on Windows.
GPUS = {
    "no GPU": None,
    "Kepler": ("3.7", "470.256.02", "474.30"),
    "Volta": ("7.0", "580.65.06", "581.15"),
    "Ampere with an old driver": ("8.6", "535.54.03", "536.25"),
    "Hopper": ("9.0", "580.65.06", "581.15"),
}


def machine_with(os, gpu):
    facts = {"os": os, "python": "3.12", "glibc": "2.35" if os == "linux" else None}
    if gpu:
        arch, on_linux, on_windows = gpu
        facts |= {"gpus": [Gpu(name="GPU", arch=arch)], "driver": on_linux if os == "linux" else on_windows}
    return Machine(**facts)


def built_with(resolver, request):
    """The toolchain that `build` would use, or None if it refuses."""
    try:
        return resolver.choose(request).toolchain.name
    except IncompatibleError:
        return None


@pytest.mark.parametrize("target", TARGETS)
def test_check_lists_exactly_the_toolchains_that_build_accepts(target):
    resolver = Resolver()
    accepted = [name for name in TOOLCHAINS if built_with(resolver, Request(target, name, msvc="locked"))]
    assert api.check(target).toolchains == accepted
    for os in ("linux", "windows"):
        for_that_os = [name for name in accepted if load_toolchain(name).spec.os == os]
        assert api.check(target, os=os).toolchains == for_that_os


@pytest.mark.skipif(HOST_OS != "linux", reason="only Linux builds for both systems")
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("os", ["linux", "windows"])
def test_pull_advises_the_build_that_the_machine_would_choose_itself(target, os):
    resolver = Resolver(executor="wine" if os == "windows" else "host")
    for gpu in GPUS.values():
        resolver.machine = machine_with(os, gpu)
        arch = gpu[0] if gpu else ""
        # These machines have no TensorRT, so their builds have none.
        features = ("tensorrt=off",) if target.startswith("onnxruntime") else ()
        request = Request(target, python="3.12", arch=arch, features=features, msvc="locked")
        own_choice = built_with(resolver, request)
        advice = build_advice(resolver.machine, Query(ReleaseSpecifier.parse(target)))
        words = shlex.split(advice.partition("matchforge build")[2].partition("\n")[0])
        flags = {flag.removeprefix("--"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
        if flags:
            flags["features"] = tuple(flags.pop("feature", "").split())
            assert built_with(resolver, Request(**flags, msvc="locked")) == flags["toolchain"]
            by_default = built_with(resolver, Request(**flags | {"features": ()}, msvc="locked"))
            listed = api.check(target, os=os, arch=flags.get("arch", "")).toolchains
            assert (flags["toolchain"] in listed) == bool(by_default)
        # A machine with no GPU may build for one, but `pull` would not give it that build.
        if gpu or not own_choice or not load_toolchain(own_choice).spec.cuda:
            assert flags.get("toolchain") == own_choice, gpu


def test_a_teams_own_needs_count_for_all_three(project):
    write("pipelines/targets/mine/target.yaml", "extends: warp-ctc\nneeds: {too old: cuda >= '13'}")
    assert api.check("mine", os="linux").toolchains == ["linux-cuda13"]
    assert not built_with(Resolver(), Request("mine", "linux-cuda12"))
    volta, hopper = (machine_with("linux", GPUS[name]) for name in ("Volta", "Hopper"))
    assert "No toolchain" in build_advice(volta, Query(ReleaseSpecifier("mine")))
    assert "--toolchain linux-cuda13" in build_advice(hopper, Query(ReleaseSpecifier("mine")))


@pytest.mark.parametrize("target", ["warp-ctc==0.3.0", "warp-ctc==v0.3.0", " warp-ctc == 0.3.0 "])
def test_all_read_a_target_and_a_python_alike(target):
    config = Resolver().choose(Request(target, "linux-cpu", python="cp312"))
    assert config.version == ReleaseSpecifier.parse(target).version == "0.3.0"
    assert "linux-cpu" in api.check(target, python="cp312").toolchains
