"""`fleet`: the fewest builds that serve a set of machines."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.artifacts import make_artifact, make_release
from support.machines import FLEET, machine, saved
from support.sample import write

from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.compat.rules import violations
from matchforge.errors import IncompatibleError
from matchforge.release.cover import smallest_covers
from matchforge.release.fleet import plan_fleet
from matchforge.store.select import Query, ReleaseSpecifier, select_release
from matchforge.versions import Arch

RESOLVER = Resolver()
machines = st.builds(
    machine,
    os=st.just("linux"),
    arch=st.sampled_from(["", "3.7", "6.1", "7.0", "7.5", "8.0", "8.9", "9.0", "10.3", "12.0", "6.1 12.0"]),
    driver=st.sampled_from(["440.33.01", "470.256.02", "535.183.01", "580.65.06"]),
    python=st.sampled_from(["3.8", "3.9", "3.10", "3.12", "3.14"]),
    torch_cuda=st.sampled_from([None, None, "11.8", "12.4", "13.0"]),
)


def as_published(target, version, toolchain, python, arch):
    """The release that `build` would give, or None if it refuses. It uses none of `fleet`'s code."""
    features = ("tensorrt=off",) if target == "onnxruntime" else ()
    request = Request(
        f"{target}=={version}", toolchain, python, ",".join(arch), features=features, msvc="locked"
    )
    try:
        config = RESOLVER.choose(request)
    except IncompatibleError:
        return None
    label = make_plan(config).label
    codes = [Arch.parse(name) for name in label.arch]
    release = make_release(
        label.variant,
        target=target,
        version=version,
        os=label.os,
        python=label.python,
        requires_python=label.requires_python,
        cuda=label.toolchain.cuda,
        sass=" ".join(code.name for code in codes),
        ptx=" ".join(code.name for code in codes if code.ptx),
        **({"suppliers": []} if target == "warp-ctc" else {}),
    )
    return release, bool(violations(config.versions))


def pull_serves(releases, target, one_machine):
    return bool(select_release(releases, one_machine, Query(ReleaseSpecifier(target))).release)


def publish(plan):
    return [
        as_published(plan.target, build.version, build.toolchain, python, build.arch)[0]
        for build in plan.builds
        if not build.published
        for python in build.python
    ]


def summary(plan):
    return [(build.toolchain, build.version, build.arch) for build in plan.builds]


@pytest.mark.parametrize("target", ["warp-ctc", "onnxruntime"])
@settings(max_examples=15)
@given(st.lists(machines, min_size=1, max_size=12))
def test_once_the_plan_is_published_pull_serves_exactly_its_machines(target, fleet):
    named = {f"m{number}": one for number, one in enumerate(fleet)}
    plan = plan_fleet(target, named)
    planned = [name for build in plan.builds for name in build.machines]
    assert sorted(planned + [name for name, _ in plan.unserved]) == sorted(named)
    for build in plan.builds:  # Each build alone serves its machines.
        releases = publish(type(plan)(target, [build], [], plan.features, plan.any_python))
        assert all(pull_serves(releases, target, named[name]) for name in build.machines)
    releases = publish(plan)
    assert not any(pull_serves(releases, target, named[name]) for name, _ in plan.unserved)
    again = plan_fleet(target, named, releases)
    assert all(build.published for build in again.builds) and again.unserved == plan.unserved


def compiles_that_serve(target, versions, one_machine, cache={}):  # noqa: B006
    """By brute force: each toolchain and version, with each architecture that could run on these GPUs."""
    key = target, one_machine
    if key not in cache:
        gpus = [gpu.arch for gpu in one_machine.gpus]
        choices = {tuple(gpus), tuple(f"{gpu.split('.')[0]}.0" for gpu in gpus)}
        found = {}
        for toolchain in ("linux-cuda11.8", "linux-cuda12", "linux-cuda13") if gpus else ("linux-cpu",):
            for version, arch in ((version, arch) for version in versions for arch in sorted(choices)):
                result = as_published(target, version, toolchain, one_machine.python, arch)
                if result and pull_serves([result[0]], target, one_machine):
                    found[toolchain, version] = result[1] and found.get((toolchain, version), True)
        cache[key] = {name for name, doubted in found.items() if not doubted} or set(found)
    return cache[key]


@pytest.mark.parametrize(
    "target, versions", [("warp-ctc", ["0.3.0"]), ("onnxruntime", ["1.19.2", "1.21.0", "1.24.4"])]
)
@settings(max_examples=12)
@given(st.lists(machines, min_size=2, max_size=5))
def test_no_smaller_plan_exists(target, versions, fleet):
    plan = plan_fleet(target, {f"m{number}": one for number, one in enumerate(fleet)})
    options = [compiles_that_serve(target, versions, one) for one in fleet]
    assert {name for name, _ in plan.unserved} == {
        f"m{number}" for number, found in enumerate(options) if not found
    }
    everything = set().union(*options)
    for fewer in combinations(everything, len(plan.builds) - 1) if plan.builds else ():
        assert not all(found & set(fewer) for found in options if found)


@given(
    st.lists(
        st.lists(st.frozensets(st.integers(0, 6), min_size=1, max_size=2), min_size=1, max_size=3), max_size=6
    )
)
def test_the_search_finds_every_smallest_cover(demands):
    subsets = [frozenset(items) for size in range(8) for items in combinations(range(7), size)]
    covers = [items for items in subsets if all(any(one <= items for one in demand) for demand in demands)]
    assert set(smallest_covers(demands)) == {items for items in covers if len(items) == len(covers[0])}


def test_a_mixed_fleet():
    assert summary(plan_fleet("onnxruntime", FLEET)) == [
        ("linux-cpu", "1.21.0", []),
        ("linux-cuda11.8", "1.19.2", ["6.0", "7.5", "8.0"]),  # 1.21 has no Python 3.9.
        ("linux-cuda12", "1.21.0", ["6.1", "8.9", "12.0"]),
        ("linux-cuda13", "1.21.0", ["9.0", "10.3"]),
        ("windows-cpu", "1.21.0", []),
        ("windows-cuda11.8", "1.19.2", ["7.5"]),
        ("windows-cuda12", "1.21.0", ["12.0"]),
    ]
    assert len(plan_fleet("warp-ctc", FLEET).builds) == 6  # It loads beside any PyTorch.


def test_among_equal_plans_a_built_release_comes_before_a_newer_one_and_a_generation_shares_code():
    fleet = {"a": machine(arch="8.6"), "b": machine(arch="8.9"), "c": machine(arch="8.0")}
    assert summary(plan_fleet("onnxruntime", fleet)) == [("linux-cuda13", "1.21.0", ["8.0"])]
    assert summary(plan_fleet("onnxruntime==1.22.1", fleet)) == [("linux-cuda12", "1.22.1", ["8.0"])]
    assert summary(plan_fleet("onnxruntime", {"old": machine(python="3.9")})) == [("linux-cpu", "1.19.2", [])]


def test_a_teams_own_default_version_is_preferred(project):
    write("pipelines/targets/ours/target.yaml", "extends: onnxruntime\nversion: 1.22.1")
    assert summary(plan_fleet("ours", {"m": machine()})) == [("linux-cpu", "1.22.1", [])]


def test_a_machine_goes_to_the_build_that_has_its_architecture_anyway():
    fleet = {
        "old": machine(arch="7.5", driver="470.256.02"),
        "new": machine(arch="12.0"),
        "either": machine(arch="7.5"),
    }
    assert [build.machines for build in plan_fleet("warp-ctc", fleet).builds] == [["either", "old"], ["new"]]


def test_ptx_serves_only_a_gpu_that_no_toolchain_compiles_for():
    future = plan_fleet("warp-ctc", {"future": machine(arch="14.0", driver="699.1.1")})
    assert summary(future) == [("linux-cuda13", "0.3.0", ["12.0+PTX"])]
    # PTX from CUDA 11.8 would run here, but a later CUDA compiles for this GPU.
    [(_, reason)] = plan_fleet("onnxruntime", {"m": machine(arch="12.0", torch_cuda="11.8")}).unserved
    assert (
        "PyTorch those of 11.8" in reason and "linux-cuda11.8: CUDA 11.8 needs compute capability" in reason
    )


@pytest.mark.parametrize(
    "facts, reason",
    [
        ({"arch": "7.0", "driver": "440.33.01"}, "CUDA 11.8 needs driver 450.80.02 or newer"),
        ({"glibc": "2.17"}, "it needs glibc 2.28, and this has 2.17"),
        ({"cpu": "aarch64"}, "this is aarch64"),
        ({"os": "darwin"}, "No toolchain builds for darwin"),
        ({"python": "3.7"}, "has no Python 3.7"),
        ({"python": "3.13", "python_abi": "cp313t"}, "this has cp313t"),
        ({"driver_fault": "version mismatch"}, "the NVIDIA driver does not work: version mismatch"),
    ],
)
def test_an_unserved_machine_gets_its_reason(facts, reason):
    plan = plan_fleet("onnxruntime", {"m": machine(**facts)})
    assert not plan.builds and reason in plan.unserved[0].reason


@pytest.fixture
def directory(project):
    for name, one in FLEET.items():
        one.write(project / "machines" / f"{name}.json")
    saved(project / "machines/arm.JSON", cpu="aarch64")
    write("machines/README.txt", "not a machine")
    return project / "machines"


def test_the_written_pipeline_plans_every_build(cli, directory):
    flags = "--target", "onnxruntime", "--machines", directory
    data = cli("fleet", *flags, "--write", "ours", "--json").data
    assert [entry["machine"] for entry in data["unserved"]] == ["arm.JSON"]
    assert data["builds"][0] == {
        "os": "linux",
        "toolchain": "linux-cpu",
        "cuda": None,
        "version": "1.21.0",
        "python": ["3.11"],
        "arch": [],
        "machines": ["cpu.json"],
        "published": False,
    }
    entries = cli("build", "--pipeline", "ours", "--dry-run", "--json").data["cells"]
    assert [entry["state"] for entry in entries] == ["planned"] * sum(
        len(b["python"]) for b in data["builds"]
    )
    assert not any("trt" in entry["name"] for entry in entries)
    assert (
        "Builds: 7 to make, 0 published. Machines: 11 served, 1 unserved."
        in cli("fleet", *flags, "--write", "ours").out
    )
    other = cli("fleet", "--target", "warp-ctc", "--machines", directory, "--write", "ours", expect=2)
    assert "exists, and has other builds" in other.err


def test_what_a_store_has_is_not_asked_for_again(cli, directory, project):
    artifact = make_artifact(
        project, target="warp-ctc", version="0.3.0", cuda="11.8", sass=["6.0", "7.0", "8.0", "9.0"]
    )
    cli("publish", "--artifact", artifact)
    data = cli("fleet", "--target", "warp-ctc", "--machines", directory, "--store", "store", "--json").data
    linux = [build for build in data["builds"] if build["os"] == "linux" and build["cuda"]]
    assert [(build["toolchain"], build["published"]) for build in linux] == [
        ("linux-cuda11.8", True),
        ("linux-cuda12", False),
    ]
    assert linux[1]["machines"] == ["b300.json", "two-gpus.json"]


def test_bad_input_names_the_file(cli, project):
    assert "is not a directory" in cli("fleet", "--target", "warp-ctc", "--machines", "none", expect=2).err
    assert "has no .json file" in cli("fleet", "--target", "warp-ctc", "--machines", ".", expect=2).err
    saved(project / "odd.json", arch="8")
    assert (
        "odd.json: '8' is ambiguous" in cli("fleet", "--target", "warp-ctc", "--machines", ".", expect=2).err
    )
    saved(project / "odd.json")
    assert "Choose from 0.3.0" in cli("fleet", "--target", "warp-ctc==9", "--machines", ".", expect=3).err
