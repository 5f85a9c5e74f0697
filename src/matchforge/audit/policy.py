"""Holds binaries against the label of the build that made them."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from matchforge.audit import needs, problems
from matchforge.audit.binary import Binary, Contents
from matchforge.audit.libraries import identify, is_debug_runtime, is_driver
from matchforge.audit.scan import Inspection, if_different, inspect
from matchforge.spec.manifest import BuildMetadata, Expectations
from matchforge.spec.report import AuditReport, GpuCode, Needs, RuntimeLibrary
from matchforge.versions import PRODUCTS, Arch, dotted, in_order, newest, numbers


def judge(
    path: Path, label: BuildMetadata, expect: Expectations, runtime: Sequence[RuntimeLibrary]
) -> AuditReport:
    """The report on a wheel or an SDK archive, with every disagreement with its label among the problems."""
    return verdict(inspect(path), label, expect, runtime)


def verdict(
    inspection: Inspection, label: BuildMetadata, expect: Expectations, runtime: Sequence[RuntimeLibrary]
) -> AuditReport:
    contents = inspection.contents
    found = [
        *problems.find_problems(contents, suppliers_known=True),
        *_releases(contents, label),
        *_gpu_code(contents, label, expect),
        *_expected(contents, expect),
        *(problem for binary in contents.binaries for problem in _platform(binary, label)),
        *_supply(contents, runtime),
    ]
    modules = [binary for binary in contents.binaries if binary.python_abi and contents.name.endswith(".whl")]
    found += filter(None, (_wrong_python(module, label) for module in modules))
    abi3_python = None if label.python else newest(module.oldest_python for module in modules)
    update = {"problems": tuple(dict.fromkeys(found)), "abi3_python": abi3_python}
    return inspection.report().model_copy(update=update)


def merge(reports: Iterable[AuditReport]) -> AuditReport:
    """One report for the files of one build."""
    parts = list(reports)
    found = [problem for part in parts for problem in part.problems]
    agreed = {}
    for product, title in PRODUCTS.items():
        majors = sorted({getattr(part.needs, product) for part in parts} - {None})
        if len(majors) > 1:
            found.append(
                f"The files need different versions of {title}: {' and '.join(majors)}. Build again."
            )
        agreed[product] = majors[0] if len(majors) == 1 else None
    return AuditReport(
        needs=Needs(**agreed),
        gpu=GpuCode(
            sass=in_order(arch for part in parts for arch in part.gpu.sass),
            ptx=in_order(arch for part in parts for arch in part.gpu.ptx),
        ),
        glibc=newest(part.glibc for part in parts),
        msvc_runtime=newest(part.msvc_runtime for part in parts),
        libraries=tuple(sorted({name for part in parts for name in part.libraries}, key=str.lower)),
        problems=tuple(dict.fromkeys(found)),
        gpu_by_binary=if_different(code for part in parts for code in part.gpu_by_binary or (part.gpu,)),
        cpu_level=max((part.cpu_level for part in parts if part.cpu_level), default=None),
        abi3_python=newest(part.abi3_python for part in parts),
    )


def _releases(contents: Contents, label: BuildMetadata) -> Iterator[str]:
    for product, title in PRODUCTS.items():
        version = getattr(label.toolchain, product)
        clues = needs.clues(contents, product)
        if wrong := [clue for clue in clues if not version or numbers(version)[0] not in clue.majors]:
            claim = f"{title} {version}" if version else f"no {title}"
            yield f"The label says {claim}, but {wrong[0]}. Check which {title} the build found."
    # cuDNN is not demanded in turn: a name that is put together at run time cannot be seen.
    if label.toolchain.tensorrt and not needs.clues(contents, "tensorrt"):
        yield f"The label says TensorRT, but nothing in {contents.name} uses it. Check the build's flags."


def _gpu_code(contents: Contents, label: BuildMetadata, expect: Expectations) -> Iterator[str]:
    holders = [binary for binary in contents.binaries if binary.gpu.sass or binary.gpu.ptx]
    driver = [name for binary in contents.binaries for name in binary.linked if is_driver(name)]
    if not label.toolchain.cuda:
        for binary in holders:
            yield f"The label says a CPU build, but {binary.name} holds GPU code. Check the build's flags."
        if driver:
            yield f"The label says a CPU build, but it needs {driver[0]}. Check the build's flags."
    elif not holders and (expect.gpu_code or not (driver or needs.clues(contents, "cuda"))):
        lack = "holds no GPU code" if expect.gpu_code else "never calls CUDA"
        yield f"The label says CUDA, but {contents.name} {lack}: it is a CPU build. Check the build's flags."
    elif label.arch:
        for binary in holders:
            yield from _architectures(binary, label.arch)


def _architectures(binary: Binary, listed: Sequence[str]) -> Iterator[str]:
    fix = "Check that the build passes --arch on to nvcc."
    for entry in listed:
        arch, with_ptx = Arch.parse(entry).name, Arch.parse(entry).ptx
        # Builds may turn 9.0 into 9.0a, which runs on the same GPU. Such PTX would run on no later one.
        if not binary.gpu.sass & {arch, f"{arch}a", f"{arch}f"}:
            held = ", ".join(in_order(binary.gpu.sass)) or "none"
            yield f"{binary.name} has no code for architecture {arch}; it has {held}. {fix}"
        if with_ptx and arch not in binary.gpu.ptx:
            yield f"{binary.name} has no PTX for architecture {arch}. {fix}"
    known = {dotted(Arch.parse(entry).capability) for entry in listed}
    if extra := in_order(a for a in binary.gpu.sass | binary.gpu.ptx if a.rstrip("af") not in known):
        yield f"{binary.name} has code for {', '.join(extra)}, which the label does not list. {fix}"


def _expected(contents: Contents, expect: Expectations) -> Iterator[str]:
    fix = "Check the build's flags, and which files it packs."
    if not contents.binaries:
        yield f"{contents.name} holds no binary. {fix}"
    for pattern in expect.files:
        if not any(fnmatchcase(name, pattern) for name in contents.file_names):
            yield f"{contents.name} lacks {pattern}. {fix}"
    for symbol in expect.exports:
        if not any(symbol in binary.linkage.exports for binary in contents.binaries):
            yield f"Nothing in {contents.name} exports {symbol}. Check its visibility, or the .def file."


def _wrong_python(module: Binary, label: BuildMetadata) -> str | None:
    if label.python:
        if module.python_abi in (label.python_tag, "abi3", "unknown"):
            return None
        fix = "Check which Python the build found."
        return f"The label says {label.python_tag}, but {module.name} is for {module.python_abi}. {fix}"
    if module.python_abi != "abi3":
        return (
            f"{module.name} is an extension module for one Python, in a wheel for all. Remove `any_python`."
        )
    return None


def _platform(binary: Binary, label: BuildMetadata) -> Iterator[str]:
    if binary.linkage.cpu != "x86_64" and not binary.name.lower().endswith(
        ".exe"
    ):  # Windows runs 32-bit ones.
        yield f"The label says x86_64, but {binary.name} is for {binary.linkage.cpu}. Check the compiler."
    if binary.linkage.os != label.os:
        yield f"The label says {label.os}, but {binary.name} is for {binary.linkage.os}. Check the compiler."
    glibc, limit = binary.symbol_floors.get("GLIBC"), label.toolchain.glibc
    if glibc and limit and numbers(glibc) > numbers(limit):
        yield f"The label says glibc {limit}, but {binary.name} needs {glibc}. Use the locked sysroot."
    runtime, toolset = binary.msvc_runtime, label.toolchain.msvc
    # cl 19.44 and toolset 14.44 are one release, and its linker is 14.44.
    if runtime and toolset and numbers(runtime)[1:2] > numbers(toolset)[1:2] > ():
        yield f"The label says MSVC {toolset}, but {binary.name} was linked by {runtime}. Check vcvars."


def _supply(contents: Contents, runtime: Sequence[RuntimeLibrary]) -> Iterator[str]:
    supplied = {entry.library.lower() for entry in runtime}
    for library, user in needs.outside_libraries(contents).items():
        if library.lower() not in supplied and not is_debug_runtime(library):
            yield problems.unsupplied(library, user)
    for binary in contents.binaries:
        if identify(binary.name):
            yield f"{binary.path} is NVIDIA's library. Leave it out: the manifest names its supplier."
