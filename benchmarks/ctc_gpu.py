"""warp-ctc against PyTorch's own CTC on a GPU: loss and gradient from the same activations.

python benchmarks/ctc_gpu.py ARTIFACT
"""

import statistics
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import torch

# Time, batch, alphabet, label. The limit is for the first.
SHAPES = [(1000, 32, 29, 200), (32, 256, 100, 10), (150, 64, 5000, 20), (1500, 32, 29, 600)]
LIMIT = 2.5
WARM_UP, ROUNDS = 5, 30


def milliseconds(loss, acts):
    torch.cuda.synchronize()
    started = time.perf_counter()
    torch.autograd.grad(loss(), acts)
    torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - started)


def compare(warp_ctc, frames, batch, alphabet, length):
    acts = torch.randn(frames, batch, alphabet, device="cuda", requires_grad=True)
    labels = torch.randint(1, alphabet, (batch * length,), dtype=torch.int32)
    lengths = [torch.full((batch,), size, dtype=torch.int32) for size in (frames, length)]
    on_gpu = labels.long().cuda()  # With int32 labels PyTorch may hand the work to cuDNN.
    losses = (
        lambda: warp_ctc(acts, labels, *lengths),
        lambda: torch.nn.functional.ctc_loss(acts.log_softmax(2), on_gpu, *lengths, reduction="sum"),
    )
    torch.testing.assert_close(losses[0]().item(), losses[1]().item(), rtol=1e-4, atol=0)
    rounds = [[milliseconds(loss, acts) for loss in losses] for _ in range(WARM_UP + ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds[WARM_UP:], strict=True)]


def main(artifact):
    (wheel,) = Path(artifact).glob("warpctc_pytorch-*.whl")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as site, zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
        sys.path.insert(0, site)
        from warpctc_pytorch import CTCLoss

    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, {wheel.name}")
    ratios = []
    for shape in SHAPES:
        ours, theirs = compare(CTCLoss(), *shape)
        ratios.append(ours / theirs)
        print(f"{shape!s:22} warp-ctc {ours:6.2f} ms   PyTorch {theirs:6.2f} ms   ratio {ratios[-1]:.2f}")
    print(f"{SHAPES[0]}: {ratios[0]:.2f}; the limit is {LIMIT}")
    return ratios[0] > LIMIT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
