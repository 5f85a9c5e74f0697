"""Changes an artifact directory and keeps its manifest true, and compares the CTC binding with PyTorch."""

import importlib
import shutil
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

from matchforge.files import hash_file, walk_files
from matchforge.machine.driver import Driver
from matchforge.smoke.sandbox import install_wheel
from matchforge.spec.machine import Gpu
from matchforge.spec.manifest import Manifest, read_manifest
from support import require
from support.artifacts import describe_file
from support.cli import matchforge


def amend(folder, **fields):
    Manifest(**dict(read_manifest(folder)) | fields).write(folder / "manifest.json")


def set_script(folder, text, **setup):
    (folder / "smoke/smoke.py").write_text(dedent(text), encoding="utf-8")
    files = {name: hash_file(path) for name, path in walk_files(folder / "smoke")}
    amend(folder, smoke={"script": "smoke.py", "files": files, **setup})
    return folder


def set_wheel(folder, wheel):
    """Make it the artifact's only file."""
    amend(folder, files=[describe_file(Path(shutil.copy(wheel, folder)), "wheel")])


def pretend_gpu(monkeypatch, arch="9.0"):
    driver = Driver("580.65.06", (Gpu(name="Test GPU", arch=arch),))
    monkeypatch.setattr("matchforge.smoke.run.detect_driver", lambda: driver)


def build(target, out, *flags):
    reply = matchforge("build", "--target", target, "--out", out, "--json", *flags)
    return Path(reply.data["builds"][0]["dir"])


@contextmanager
def ctc_binding(artifact, site):
    """That artifact's `warpctc_pytorch`, imported into this process."""
    require(find_spec("torch"), "PyTorch is not installed")
    install_wheel(artifact / read_manifest(artifact).file("wheel").name, site)
    sys.path.insert(0, str(site))
    try:
        yield importlib.import_module("warpctc_pytorch")
    finally:
        sys.path.remove(str(site))
        for name in [name for name in sys.modules if name.startswith("warpctc_pytorch")]:
            del sys.modules[name]


def ctc_batch(frames, size, alphabet, length, blank=0, scale=1.0):
    """Seeded acts, labels, act_lens and label_lens. The first utterance has the full lengths."""
    import torch

    seeded = {"generator": torch.Generator().manual_seed(frames)}
    label_lens = torch.randint(0, length + 1, (size,), **seeded).int()
    act_lens = torch.randint(0, frames + 1, (size,), **seeded).int()
    label_lens[0], act_lens[0] = length, frames
    labels = (torch.randint(1, alphabet, (int(label_lens.sum()),), **seeded).int() + blank) % alphabet
    return scale * torch.randn(frames, size, alphabet, **seeded), labels, act_lens, label_lens


def assert_matches_pytorch(loss, grads, acts, labels, act_lens, label_lens, blank=0):
    import torch

    exact = acts.detach().cpu().double().requires_grad_()
    expected = torch.nn.functional.ctc_loss(
        exact.log_softmax(2), labels, act_lens, label_lens, blank, reduction="none", zero_infinity=True
    )
    expected.sum().backward()
    torch.testing.assert_close(loss.double(), expected.sum().reshape(1), rtol=1e-5, atol=1e-5)
    tolerance = 1e-5 * max(1, expected.max().item())
    torch.testing.assert_close(grads.cpu().double(), exact.grad, rtol=0, atol=tolerance)
