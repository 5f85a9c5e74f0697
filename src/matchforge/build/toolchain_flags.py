"""Turns --toolchain, --cuda, --cudnn and --tensorrt into a toolchain, for commands that have no target."""

from matchforge.build.local_inputs import is_tensorrt_path, tensorrt_version, with_own_tensorrt
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.build.system_toolchain import usable_toolchain
from matchforge.compat.check import ensure
from matchforge.compat.combination import Combination
from matchforge.errors import UsageError
from matchforge.paths import user_path
from matchforge.spec.load import Loaded
from matchforge.spec.toolchain import Toolchain


def toolchain_name(
    toolchain: str, cuda: str, cudnn: str, tensorrt: str, *, offline: bool, executor: str = "host"
) -> str:
    """Name the toolchain that has these versions, writing and locking it if it is new."""
    if is_tensorrt_path(tensorrt):
        raise UsageError(f"--tensorrt {tensorrt} is not a version.", "Here it takes only one, such as 10.4.")
    if not (cuda or cudnn or tensorrt):
        return toolchain
    resolver = Resolver(offline=offline, executor=executor)
    request = Request("", toolchain, cuda=cuda, cudnn=cudnn, tensorrt=tensorrt)
    return resolver.saved_toolchain(resolver.with_stack_toolchain(request).toolchain).name


def toolchain_to_activate(
    toolchain: str, cuda: str, cudnn: str, tensorrt: str, *, offline: bool, executor: str = "host"
) -> Loaded[Toolchain]:
    """Open the toolchain for `run` or `env`, which use a TensorRT directory where it is."""
    if not is_tensorrt_path(tensorrt):
        return usable_toolchain(
            toolchain_name(toolchain, cuda, cudnn, tensorrt, offline=offline, executor=executor)
        )
    directory = user_path(tensorrt)
    version = tensorrt_version(directory)
    if not directory.is_dir():
        raise UsageError(f"--tensorrt {tensorrt} is an archive.", "Unpack it, and give the directory.")
    if not (toolchain or cuda or cudnn):
        raise UsageError("A TensorRT directory does not say which CUDA to use.", "Add --toolchain or --cuda.")
    chosen = usable_toolchain(toolchain_name(toolchain, cuda, cudnn, "", offline=offline, executor=executor))
    if "tensorrt" not in chosen.spec.components:
        raise UsageError(f"{chosen.name} has no TensorRT to replace.", "Choose a toolchain with CUDA.")
    chosen = with_own_tensorrt(chosen, version, installed=str(directory))
    ensure(Combination.of_toolchain(chosen.spec))
    return chosen
