"""`build --machine`: fills in a request so that its build fits a machine and what is installed there."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from matchforge.build.config import BuildConfig
from matchforge.build.fit import Fit, FitJudge, toolchain_preference
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver, default_version, feature_switches
from matchforge.errors import IncompatibleError
from matchforge.machine.detect import require_working_driver
from matchforge.spec.machine import Machine
from matchforge.spec.template import possible_items
from matchforge.toolchain.stack import Stack, nearest_toolchain
from matchforge.versions import PRODUCTS, Product, Version, dotted, numbers, parse_python, split_target

logger = logging.getLogger(__name__)


def fit_request(request: Request, machine: Machine, resolver: Resolver, *, sdk: bool = False) -> Request:
    """Return the request with its version, toolchain, stack, Python and architectures chosen for the machine.

    What the request names already is kept. Raises IncompatibleError if no build fits.
    """
    if not request.arch:
        require_working_driver(machine, "name the GPUs with --arch")
    if request.python:
        machine = machine.model_copy(update={"python": dotted(parse_python(request.python)[:2])})
    if request.arch:
        request = replace(request, arch=",".join(resolver.named_arch(request.arch)))
    sdk = sdk or not machine.python
    refusals = []
    for stack in _stacks(request, machine, resolver):
        try:
            fitted = _fit_stack(request, stack, machine, resolver, sdk)
        except IncompatibleError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            logger.warning(
                f"this build needs libraries that the machine has not installed. {refusals[0].cause}"
            )
        return fitted
    raise refusals[-1]


def _stacks(request: Request, machine: Machine, resolver: Resolver) -> Iterator[Stack]:
    """Yield the installed versions that the build could use, then fewer of them, and at last none."""
    choices: list[list[str]] = []
    for name in PRODUCTS:
        is_open = machine.gpus and not getattr(request, name) and _may_use(request, name, resolver)
        installed = (
            [Version(copy.version or "").series for copy in machine.installed(name)] if is_open else []
        )
        choices.append([*dict.fromkeys(installed), ""])
    for cuda, cudnn, tensorrt in product(*choices):
        yield Stack(cuda, cudnn, tensorrt)


def _may_use(request: Request, name: Product, resolver: Resolver) -> bool:
    """Whether the target names this product under `uses`, and the request has not switched it off."""
    spec = resolver.target(split_target(request.target)[0]).spec
    return name in possible_items(spec.uses) and feature_switches(request).get(name, True)


def _fit_stack(request: Request, stack: Stack, machine: Machine, resolver: Resolver, sdk: bool) -> Request:
    """Fit the request with these of the machine's versions. Raises if no build with them fits."""
    name = split_target(request.target)[0]
    features = request.features
    request = replace(
        request,
        cuda=request.cuda or stack.cuda,
        cudnn=request.cudnn or stack.cudnn,
        tensorrt=request.tensorrt or stack.tensorrt,
    )
    has_feature = "tensorrt" in resolver.target(name).spec.features
    if has_feature and not request.tensorrt and "tensorrt" not in feature_switches(request):
        request = replace(request, features=(*request.features, "tensorrt=off"))  # The machine has none.
    fits: list[tuple[Request, Fit]] = []
    reasons = []
    for candidate in _with_each_toolchain(request, machine, resolver):
        try:
            resolved = resolver.with_stack_toolchain(candidate)
        except IncompatibleError as refusal:
            reasons.append(str(refusal).replace("\n", " "))
            continue
        judge = FitJudge(resolved, resolver, sdk=sdk)
        toolchain = resolver.toolchain(resolved.toolchain)
        verdict = judge.judge(toolchain, machine)
        fits += [(candidate, fit) for fit in verdict.fits]
        if bool(toolchain.spec.cuda) == bool(machine.gpus) or request.toolchain:
            reasons.append(f"{toolchain.name}: {verdict.reason.removesuffix('.')}.")
    if not fits:
        listed = "".join(f"\n  {reason}" for reason in dict.fromkeys(reasons))
        raise IncompatibleError(
            f"No build of {request.target} fits this machine.{listed}",
            "`matchforge check` says which versions to change.",
        )
    candidate, best = max(fits, key=lambda pair: _rank(pair[1], machine, judge))
    config = best.config
    if "tensorrt" not in config.features:  # This toolchain has none to switch off.
        candidate = replace(candidate, features=features)
    return replace(
        candidate,
        target=request.target if _has_default_version(config) else f"{name}=={config.version}",
        python="" if sdk else Version(machine.python or "").series,
        arch=",".join(best.arch),
    )


def _with_each_toolchain(request: Request, machine: Machine, resolver: Resolver) -> list[Request]:
    """The request with each toolchain that it could take, or be derived from."""
    if request.toolchain:
        return [request]
    if machine.os not in ("linux", "windows"):
        raise IncompatibleError(f"No toolchain builds for {machine.os}.", "Use Linux or Windows.")
    if request.cuda:
        return [replace(request, toolchain=nearest_toolchain(request.cuda, machine.os))]
    toolchains = [toolchain for toolchain in resolver.locked_toolchains if toolchain.spec.os == machine.os]
    if request.cudnn or request.tensorrt:
        toolchains = [toolchain for toolchain in toolchains if toolchain.spec.cuda]
    return [replace(request, toolchain=toolchain.name) for toolchain in toolchains]


def _has_default_version(config: BuildConfig) -> bool:
    try:
        return config.version == default_version(config.target, config.toolchain, config.python)
    except IncompatibleError:  # It has none for this toolchain.
        return False


def _rank(fit: Fit, machine: Machine, judge: FitJudge) -> tuple[object, ...]:
    """The sort key of a build. As in any other build, the default version is taken even with a warning."""
    config = fit.config
    is_default = _has_default_version(config)
    is_built, version = judge.preference(config.version)
    suits_torch = numbers(config.product("cuda") or "")[:1] == numbers(machine.torch_cuda or "")[:1]
    return (
        is_default and is_built,
        not fit.has_warning,
        is_default,
        suits_torch,
        toolchain_preference(config),
        version,
    )
