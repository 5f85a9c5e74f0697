"""warp-ctc, really built for the CPU with each set of kernels, and its binding against PyTorch."""

import shutil
import sys
from contextlib import nullcontext

import pytest
from support import ROOT
from support.cli import matchforge
from support.sample import edit
from support.smoke import assert_matches_pytorch, build, ctc_batch, ctc_binding

from matchforge.smoke.record import read_records
from matchforge.spec.manifest import read_manifest

pytestmark = [pytest.mark.toolchain, pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")]


@pytest.fixture(scope="module", params=["original-kernels=off", "original-kernels=on"])
def artifact(request, tmp_path_factory):
    flags = "--toolchain", "linux-cpu", "--feature", request.param
    return build("warp-ctc", tmp_path_factory.mktemp("out"), *flags)


@pytest.fixture(scope="module")
def ctc(artifact, tmp_path_factory):
    with ctc_binding(artifact, tmp_path_factory.mktemp("site")) as binding:
        yield binding.CTCLoss


@pytest.fixture
def torch(ctc):
    import torch

    return torch


def test_both_files_pass_and_need_only_glibc(artifact):
    manifest, record = read_manifest(artifact), read_records(artifact)[-1]
    assert record.state == "passed" and record.files == {file.name: file.sha256 for file in manifest.files}
    glibc = {"libc.so.6", "libm.so.6", "libpthread.so.0", "ld-linux-x86-64.so.2"}
    assert set(manifest.audit.libraries) <= glibc


def test_a_wrong_library_fails_smoke(project):
    """It has the fault that upstream has: a log-likelihood of 0 is taken for none."""
    shutil.copytree(ROOT / "pipelines/targets/warp-ctc", own := project / "pipelines/targets/faulty")
    edit(own / "library/cpu_support.h", "unreachable = ", "unreachable = log_alpha_beta == 0 || ")
    flags = "--toolchain", "linux-cpu", "--feature", "original-kernels"
    result = matchforge("build", "--target", "faulty", *flags, expect=1)
    assert "cpu gradient: confidently right: off by 1" in result.stderr


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((1, 1, 2, 1), {}),
        ((30, 40, 5, 12), {}),  # many repeats, and many that are too short
        ((6, 700, 5, 3), {}),  # Its lengths are checked in another way.
        ((50, 4, 3000, 10), {}),
        ((400, 3, 29, 150), {}),
        ((40, 8, 9, 10), {"blank": 8}),
        ((40, 8, 9, 10), {"scale": 80.0}),
        ((10, 3, 9, 0), {}),
    ],
)
def test_against_pytorch(ctc, shape, options):
    acts, *rest = ctc_batch(*shape, **options)
    blank = options.get("blank", 0)
    loss = ctc(blank)(acts.requires_grad_(), *rest)
    loss.backward()
    assert_matches_pytorch(loss, acts.grad, acts, *rest, blank)


def test_averages_and_grad_output(ctc, torch):
    acts, *rest = ctc_batch(20, 4, 6, 5)
    plain = ctc()(acts.requires_grad_(), *rest)
    (grads,) = torch.autograd.grad(plain, acts)
    for options, divisor in (((True, False), 4), ((True, True), rest[1].sum())):
        loss = ctc(0, *options)(acts, *rest)
        torch.testing.assert_close(loss, plain / divisor)
        for _ in range(2):
            (found,) = torch.autograd.grad(-3 * loss, acts, retain_graph=True)
            torch.testing.assert_close(found, -3 * grads / divisor)


def test_other_types_and_layouts(ctc, torch):
    acts, *rest = ctc_batch(20, 4, 6, 5)
    plain = ctc()(acts, *rest)
    assert plain.shape == (1,) and not plain.requires_grad
    batch_first = acts.transpose(0, 1).contiguous().double().requires_grad_()
    loss = ctc()(batch_first.transpose(0, 1), rest[0].long(), rest[1].tolist(), rest[2].long())
    loss.backward()
    assert loss == plain
    assert_matches_pytorch(loss, batch_first.grad.transpose(0, 1), acts, *rest)


def test_padding_is_never_read_and_a_masked_symbol_is_fine(ctc, torch):
    acts = torch.zeros(4, 1, 3)
    acts[2:], acts[:, :, 2] = torch.nan, -torch.inf
    loss = ctc()(acts.requires_grad_(), [1], [2], [1])
    loss.backward()
    assert loss.exp().item() == pytest.approx(4 / 3)
    assert acts.grad.isfinite().all() and not acts.grad[2:].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": [1, 5]}, "labels must be from 0 to 4"),
        ({"labels": [1, -1]}, "labels must be from 0 to 4"),
        ({"labels": [1, 2**32 + 1]}, "labels must be from 0 to 4"),
        ({"labels": [1, 0]}, "must not hold the blank"),
        ({"labels": [1]}, "add up to 2"),
        ({"labels": [[1, 2]]}, "1-D integers"),
        ({"labels": [1.0, 2.0]}, "1-D integers"),
        ({"act_lens": [7]}, "from 0 to 6"),
        ({"act_lens": [6, 6]}, "a batch of 1"),
        ({"shape": (6, 400, 5), "act_lens": [6] * 399 + [7], "label_lens": [0] * 400}, "from 0 to 6"),
        ({"shape": (6, 400, 5), "act_lens": [6] * 400, "label_lens": [0] * 399 + [-1]}, "negative"),
        ({"label_lens": [2**32 + 2]}, "Split it"),
        ({"shape": (6, 400, 5), "act_lens": [6] * 400, "label_lens": [0] * 399 + [2**32 + 2]}, "Split it"),
        ({"label_lens": [-2]}, "negative"),
        ({"shape": (6, 5)}, "time, batch, alphabet"),
        ({"shape": (2**16, 1, 2**15), "act_lens": [2**16]}, "Split it"),
        ({"blank": 5}, "blank is 5"),
    ],
)
def test_bad_input_is_refused(ctc, torch, change, message):
    given = {"shape": (6, 1, 5), "blank": 0, "labels": [1, 2], "act_lens": [6], "label_lens": [2], **change}
    acts = torch.zeros(1).expand(given.pop("shape"))
    with pytest.raises((TypeError, ValueError), match=message):
        ctc(given.pop("blank"))(acts, **given)


def test_a_bad_status_is_raised(ctc):
    from warpctc_pytorch._library import Batch

    with pytest.raises(RuntimeError, match="invalid value"):
        Batch((1, 1, 2), [1], [0]).costs(None, None, None, None)
    with pytest.raises(RuntimeError, match="built without CUDA"):
        Batch((1, 1, 2), [1], [0], stream=0).costs(1, None, None, 1)


def test_only_the_original_kernels_limit_a_label(ctc, artifact):
    from warpctc_pytorch._library import Batch

    is_limited = read_manifest(artifact).features["original-kernels"]
    with pytest.raises(ValueError, match="on the GPU the most is 767") if is_limited else nullcontext():
        Batch((2000, 1, 2), [2000], [768], stream=0)


@pytest.mark.parametrize(("symbol", "message"), [(5, "from 0 to 4"), (-1, "from 0 to 4"), (0, "the blank")])
@pytest.mark.parametrize("with_grads", [False, True])
def test_a_bad_symbol_is_refused_in_int32_too(ctc, torch, symbol, message, with_grads):
    """Those go to the library as they are."""
    labels = torch.tensor([1, 2, symbol], dtype=torch.int32)
    with pytest.raises(ValueError, match=message):
        ctc()(torch.zeros(6, 2, 5, requires_grad=with_grads), labels, [6, 0], [1, 2])


def test_a_sum_past_float32_is_infinite_and_no_error(ctc, torch):
    acts = torch.tensor([0, -1e38]).expand(1, 4, 2)
    assert ctc()(acts, [1] * 4, [1] * 4, [1] * 4).item() == torch.inf


def test_it_runs_inside_a_compiled_function(ctc, torch):
    acts, *rest = ctc_batch(20, 4, 6, 5)
    loss = torch.compile(lambda x: ctc()(x + 0, *rest), backend="eager")(acts.requires_grad_())
    loss.backward()
    assert_matches_pytorch(loss, acts.grad, acts, *rest)


def test_a_second_derivative_is_refused(ctc, torch):
    acts, *rest = ctc_batch(20, 4, 6, 5)
    (grads,) = torch.autograd.grad(ctc()(acts.requires_grad_(), *rest) ** 2, acts, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        grads.sum().backward()


def test_a_model_learns(ctc, torch):
    features, *rest = ctc_batch(30, 1, 40, 6)
    model = torch.nn.Linear(40, 40)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    losses = []
    for _ in range(60):
        optimizer.zero_grad()
        losses.append(ctc()(model(features), *rest))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 20
