"""One planned build as JSON, with every default settled, for another process or machine to run."""

import os
from dataclasses import replace
from pathlib import Path

from matchforge.build.choose import Chooser
from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.errors import BadInput
from matchforge.spec.document import Document
from matchforge.spec.manifest import Label
from matchforge.spec.model import Model, Sha256, parse_json, validate
from matchforge.toolchain.portable_msvc import MsvcChoice


class Handover(Model):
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


def request_for(label: Label) -> Request:
    """What to ask for to get this build again."""
    switches = tuple(f"{name}={'on' if on else 'off'}" for name, on in label.features.items())
    target, arch = f"{label.target}=={label.version}", ",".join(label.arch)
    return Request(
        target, label.toolchain.name, label.python or "", arch, label.source, switches, "", label.build_number
    )


def hand_over(plan: BuildPlan, store: str = "", msvc: str = "", executor: str = "") -> Handover:
    """`msvc` is what the builder is to look for. Default: what the plan has."""
    label, recipe = plan.label, plan.recipe
    fields = vars(request_for(label)) | {"python": recipe.python, "arch": ",".join(recipe.arch)}
    fields["msvc"] = msvc or recipe.msvc.flag
    if recipe.local_source and not recipe.own_code:
        fields["source"] = f"{recipe.source}={recipe.local_source.path}"
    if recipe.local_tensorrt:
        fields["tensorrt"] = str(recipe.local_tensorrt.path)
    return Handover(
        **fields,
        name=label.folder_name,
        key=_key_on_any_machine(plan),
        store=store,
        executor=executor,
        runner=("self-hosted", "linux" if executor == "wine" else recipe.toolchain.spec.runs_on),
        smoke_runner=("self-hosted", label.os, *["gpu"] * bool(label.toolchain.cuda)),
    )


def _key_on_any_machine(plan: BuildPlan) -> str:
    """Only the builder knows the tools that it has installed, so the key is compared without them."""
    if plan.recipe.msvc.kind == "locked" and not plan.recipe.installed_tools:
        return plan.label.key
    return make_plan(replace(plan.recipe, msvc=MsvcChoice(), installed_tools="")).label.key


def read_handover(variable: str) -> Handover:
    if not (text := os.environ.get(variable)):
        raise BadInput(
            f"The environment variable {variable} is empty.",
            "Set it to one entry of what `matchforge matrix --json` prints.",
        )
    return validate(Handover, Document(Path(f"${variable}"), parse_json(text, f"${variable}")))


def plan_handover(handed: Handover, chooser: Chooser, msvc: str = "") -> tuple[Request, BuildPlan]:
    """`msvc` is the builder's own choice, which wins."""
    request = Request(**handed.model_dump(include=set(Request.__dataclass_fields__)))
    request = replace(request, msvc=msvc or handed.msvc)
    plan = make_plan(chooser.choose(request))
    if _key_on_any_machine(plan) != handed.key:
        raise BadInput(
            f"{plan.label.folder_name} has another build key here than where it was planned.",
            "Use the same commit and matchforge on both, and keep Git from changing line endings "
            "(`* -text` in .gitattributes).",
        )
    return request, plan
