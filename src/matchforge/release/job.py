"""One planned build as JSON, with every default settled, for another process or machine to run."""

import os
from dataclasses import replace
from pathlib import Path

from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.errors import UsageError
from matchforge.spec.document import Document
from matchforge.spec.manifest import BuildMetadata
from matchforge.spec.model import Model, Sha256, parse_json, validate
from matchforge.toolchain.portable_msvc import MsvcChoice


class JobSpec(Model):
    name: str = ""
    key: Sha256
    target: str
    toolchain: str
    python: str = ""
    arch: str = ""
    source: str = ""
    features: tuple[str, ...] = ()
    tensorrt: str = ""
    build_number: int | None = None
    store: str = ""
    msvc: str = "locked"
    executor: str = ""
    # For the workflow alone.
    runner: tuple[str, ...] = ()
    smoke_runner: tuple[str, ...] = ()


def request_for(label: BuildMetadata) -> Request:
    """What to ask for to get this build again."""
    switches = tuple(f"{name}={'on' if on else 'off'}" for name, on in label.features.items())
    target, arch = f"{label.target}=={label.version}", ",".join(label.arch)
    return Request(
        target, label.toolchain.name, label.python or "", arch, label.source, switches, "", label.build_number
    )


def to_job(plan: BuildPlan, store: str = "", msvc: str = "", executor: str = "") -> JobSpec:
    """`msvc` is what the builder is to look for. Default: what the plan has."""
    label, config = plan.label, plan.recipe
    fields = vars(request_for(label)) | {"python": config.python, "arch": ",".join(config.arch)}
    fields["msvc"] = msvc or config.msvc.flag
    if config.local_source and not config.own_code:
        fields["source"] = f"{config.source}={config.local_source.path}"
    if config.local_tensorrt:
        fields["tensorrt"] = str(config.local_tensorrt.path)
    return JobSpec(
        **fields,
        name=label.folder_name,
        key=_key_on_any_machine(plan),
        store=store,
        executor=executor,
        runner=("self-hosted", "linux" if executor == "wine" else config.toolchain.spec.runs_on),
        smoke_runner=("self-hosted", label.os, *["gpu"] * bool(label.toolchain.cuda)),
    )


def _key_on_any_machine(plan: BuildPlan) -> str:
    """Only the builder knows the tools that it has installed, so the key is compared without them."""
    if plan.recipe.msvc.kind == "locked" and not plan.recipe.installed_tools:
        return plan.label.key
    return make_plan(replace(plan.recipe, msvc=MsvcChoice(), installed_tools="")).label.key


def read_job(variable: str) -> JobSpec:
    if not (text := os.environ.get(variable)):
        raise UsageError(
            f"The environment variable {variable} is empty.",
            "Set it to one entry of what `matchforge matrix --json` prints.",
        )
    return validate(JobSpec, Document(Path(f"${variable}"), parse_json(text, f"${variable}")))


def plan_job(handed: JobSpec, chooser: Resolver, msvc: str = "") -> tuple[Request, BuildPlan]:
    """`msvc` is the builder's own choice, which wins."""
    request = Request(**handed.model_dump(include=set(Request.__dataclass_fields__)))
    request = replace(request, msvc=msvc or handed.msvc)
    plan = make_plan(chooser.choose(request))
    if _key_on_any_machine(plan) != handed.key:
        raise UsageError(
            f"{plan.label.folder_name} has another build key here than where it was planned.",
            "Use the same commit and matchforge on both, and keep Git from changing line endings "
            "(`* -text` in .gitattributes).",
        )
    return request, plan
