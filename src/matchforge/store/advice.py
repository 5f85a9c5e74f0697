"""The `build` command that would make what a store lacks."""

from matchforge.compat.combination import Combination
from matchforge.compat.versions import PRODUCTS, parse_arch
from matchforge.errors import BadInput
from matchforge.spec.machine import Machine
from matchforge.store.choose import Order


def build_advice(machine: Machine, order: Order) -> str:
    """The `build` command that would make what the store lacks."""
    from matchforge.build.choose import Chooser  # slow to load, and needed only now
    from matchforge.build.request import Request

    no_way = "No toolchain builds it for this machine either; `matchforge check` says which versions clash."
    is_supported = machine.os == "windows" or machine.os == "linux" and machine.glibc
    if not is_supported or machine.cpu != "x86_64" or machine.python_abi:
        return no_way
    if order.cpu:
        machine = machine.model_copy(update={"gpus": ()})
    wanted = order.wanted
    arch = parse_arch(",".join(gpu.arch for gpu in machine.gpus))
    request = Request(
        target=f"{wanted.target}=={wanted.version}" if wanted.version else wanted.target,
        python=(machine.python or "") if order.kind == "wheel" else "",
        arch=",".join(arch),
        # `--require` takes cuda and cudnn too, which are no switches of a target.
        features=tuple(name for name in order.features if name not in PRODUCTS or name == "tensorrt"),
    )
    versions = Combination(os=machine.os, target=wanted.target, target_version=wanted.version, arch=arch)
    try:
        candidates = Chooser().candidates(request, versions, machine)
    except BadInput as error:  # such as a feature that the target does not have
        return f"No toolchain builds it either: {error}"
    best = next((it for it in candidates if not it.rejection and (arch or not it.cuda)), None)
    if not best:
        return no_way
    flags = {
        "target": request.target,
        "toolchain": best.toolchain.name,
        "python": request.python,
        "arch": request.arch if best.cuda else "",
        "feature": ",".join(request.features),
    }
    return "To make one: matchforge build " + " ".join(
        f"--{flag} {text}" for flag, text in flags.items() if text
    )
