import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.sample import edit, plan_of, write

from matchforge.build import resolver
from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.build.resources import budget
from matchforge.errors import IncompatibleError, PrerequisiteError, UsageError
from matchforge.spec.machine import Gpu, Machine

SHARED = Resolver()
CHOICES = st.builds(
    Request,
    target=st.just("onnxruntime==1.21.0"),
    toolchain=st.sampled_from(["linux-cuda12", "linux-cuda13"]),
    python=st.sampled_from(["3.11", "3.12"]),
    arch=st.sampled_from(["8.6", "9.0", "9.0+PTX", "8.6,9.0", "8.6+PTX,9.0"]),
    source=st.just("debian"),
    features=st.sampled_from([(), ("attention",), ("tensorrt",), ("attention", "tensorrt")]),
    build_number=st.integers(0, 1),
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
@given(CHOICES, CHOICES)
def test_builds_share_a_key_or_a_name_only_if_they_are_the_same(one, other):
    first, second = (make_plan(SHARED.choose(request)).label for request in (one, other))
    assert (first.key == second.key) == (first.folder_name == second.folder_name) == (one == other)


def test_the_key_is_the_same_on_any_machine_and_however_it_is_spelt(project, monkeypatch):
    def key(**choices):
        return plan_of("onnxruntime", "linux-cuda13", source="debian", **choices).label.key

    before = key(arch="8.6,9.0", python="3.12")
    monkeypatch.setenv("MATCHFORGE_CACHE", str(project))
    monkeypatch.setenv("CXXFLAGS", "-O0")
    assert key(arch="sm_90;86", python="3.12.4", features=("attention=off",)) == before


@pytest.fixture
def mine(project):
    write("pipelines/targets/mine/code/a.c", "int a;")
    write("pipelines/targets/mine/smoke.py", "")
    return write(
        "pipelines/targets/mine/target.yaml",
        """\
        version: 1.0
        uses: [cuda]
        sources: {main: {versions: {1.0: {folder: code}}}}
        steps:
          compile: {run: [cc, "{{ src }}/a.c", -O2]}
        wheel: {name: mine, any_python: true}
        smoke: {requires: []}
        """,
    )


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("code/a.c", "a;", "b;"), ("smoke.py", "", "pass"), ("target.yaml", "-O2", "-O3")],
)
def test_the_key_covers_the_targets_own_files(mine, file, old, new):
    before = plan_of("mine").label.key
    edit(mine.parent / file, old, new)
    assert plan_of("mine").label.key != before


def test_a_wheel_for_every_python_is_built_once(mine):
    assert plan_of("mine", python="3.11").label.key == plan_of("mine", python="3.13").label.key


def test_a_fault_in_an_expression_names_its_line(mine):
    edit(mine, "{{ src }}", "{{ scr }}")
    with pytest.raises(UsageError, match="(?s)target.yaml:5: steps.compile.run.1.*Did you mean 'src'"):
        plan_of("mine")


def test_added_flags_reach_the_command_and_the_name(project):
    write(
        "pipelines/targets/onnxruntime/target.yaml",
        """\
        extends: onnxruntime
        features: {lto: {default: true}}
        steps: {configure: {run: [{when: features.lto, then: [--enable_lto]}]}}
        """,
    )
    plan = plan_of("onnxruntime", source="debian")
    assert (
        next(command.argv for command in plan.commands if command.name == "configure")[-1] == "--enable_lto"
    )
    assert plan.label.variant.startswith("cpu.lto.x")


@pytest.mark.parametrize(
    ("choices", "error", "expected"),
    [
        ({"target": "onxruntime"}, UsageError, "Did you mean 'onnxruntime'"),
        ({"target": "onnxruntime==0.1"}, IncompatibleError, "has no source of version 0.1"),
        ({"source": "debain"}, UsageError, "Did you mean 'debian'"),
        ({"python": "2.7"}, IncompatibleError, "has no Python 2.7"),
        ({"features": ("atention",)}, UsageError, "Did you mean 'attention'"),
        ({"features": ("attention",)}, IncompatibleError, "not possible with linux-cpu"),
        ({"arch": "9.0"}, UsageError, "is for CUDA builds"),
        ({"toolchain": "linux-cuda13", "arch": "6.1"}, IncompatibleError, "6.1"),
    ],
)
def test_a_bad_choice_is_refused_before_any_download(project, choices, error, expected):
    with pytest.raises(error, match=expected):
        plan_of(**{"target": "onnxruntime"} | choices)


def on_machine(monkeypatch, driver=None, arch=None):
    gpus = (Gpu(name="card", arch=arch),) if arch else ()
    monkeypatch.setattr(resolver, "HOST_OS", "linux")
    monkeypatch.setattr(resolver, "detect_machine", lambda: Machine(os="linux", driver=driver, gpus=gpus))


@pytest.mark.parametrize(
    ("driver", "arch", "expected"),
    [
        (None, None, "linux-cpu"),
        ("580.65", "9.0", "linux-cuda13"),
        ("550.54", "8.6", "linux-cuda12"),
        ("580.65", "6.1", "linux-cuda12"),
    ],
)
def test_the_default_toolchain_fits_the_machine(mine, monkeypatch, driver, arch, expected):
    on_machine(monkeypatch, driver, arch)
    assert plan_of("mine", "").label.toolchain.name == expected


def test_a_gpu_machine_never_quietly_gets_the_cpu(mine, monkeypatch):
    on_machine(monkeypatch, "440.33", "7.5")
    with pytest.raises(IncompatibleError, match="No toolchain fits"):
        plan_of("mine", "")
    edit(mine, "uses: [cuda]", "")
    assert plan_of("mine", "").label.variant == "cpu"


def test_native_is_this_machines_gpu(mine, monkeypatch):
    on_machine(monkeypatch, "580.65", "8.9")
    assert plan_of("mine", "linux-cuda13", arch="8.0,native+PTX").label.arch == ("8.0", "8.9+PTX")
    on_machine(monkeypatch)
    with pytest.raises(PrerequisiteError, match="needs an NVIDIA GPU"):
        plan_of("mine", "linux-cuda13", arch="native")


def test_the_debian_source_is_the_default_even_with_no_apt(project, monkeypatch):
    monkeypatch.setattr("matchforge.inputs.mirrors.APT_DIRECTORY", project)
    assert plan_of("onnxruntime").label.source == "debian"


@given(st.integers(1, 256), st.floats(0.5, 1024), st.floats(0.5, 8), st.integers(0, 9))
def test_jobs_and_threads_fit_cores_and_memory(cores, memory, each, architectures):
    jobs, threads = budget(cores, memory, each, architectures)
    assert 1 <= jobs * threads <= cores
    assert jobs * threads == 1 or jobs * threads * each <= memory * 1.0001
    assert threads <= max(1, architectures)
