"""Names a build. The variant tells apart all that changes the binary."""

import re
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name

from matchforge.build.recipe import Recipe
from matchforge.compat.versions import PRODUCTS
from matchforge.errors import BadInput
from matchforge.files import hash_data
from matchforge.places import shipped
from matchforge.spec.manifest import ToolchainFacts
from matchforge.spec.template import Version, expand, render


def label_fields(recipe: Recipe) -> dict[str, Any]:
    """The fields of the label but for its key, which is a hash of these and of the plan."""
    toolchain, wheel, context = recipe.toolchain.spec, recipe.spec.wheel, recipe.context
    conflicts = expand(wheel.conflicts, context) if wheel else ()
    facts = ToolchainFacts(
        name=recipe.toolchain.name,
        compiler=toolchain.compiler,
        gcc=toolchain.gcc,
        msvc=toolchain.msvc,
        glibc=toolchain.glibc,
        locked=toolchain.locked,
        **{name: recipe.product(name) for name in PRODUCTS},
    )
    return dict(  # noqa: C408  (reads as the Label that it becomes)
        target=recipe.target.name,
        version=recipe.version,
        variant=_variant(recipe, facts),
        build_number=recipe.build_number,
        os=toolchain.os,
        python=None if recipe.any_python else recipe.python,
        package=_project(recipe, "name", render(wheel.name, context)) if wheel else None,
        requires_python=_requires_python(recipe),
        conflicts=tuple(_project(recipe, "conflicts", name) for name in conflicts),
        license=recipe.spec.license,
        toolchain=facts.model_dump(),
        source=recipe.source,
        arch=recipe.arch if recipe.spec.expect.gpu_code else (),
        features=dict(recipe.features),
    )


def _project(recipe: Recipe, key: str, name: str) -> str:
    try:
        canonicalize_name(name, validate=True)
    except InvalidName:
        raise BadInput(
            f"{recipe.target.document.where(('wheel', key))}: wheel.{key}: {name!r} is not a project's name.",
            "Write the name alone, of letters, digits and . _ -",
        ) from None
    return name


def _requires_python(recipe: Recipe) -> str | None:
    wheel = recipe.spec.wheel
    if not wheel or not wheel.requires_python:
        return None
    text = render(wheel.requires_python, recipe.context)
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        where = recipe.target.document.where(("wheel", "requires_python"))
        raise BadInput(
            f"{where}: wheel.requires_python: {text!r} is not a range of versions.", 'Write it as ">=3.8".'
        ) from None
    return text


def _variant(recipe: Recipe, facts: ToolchainFacts) -> str:
    words = [f"cu{Version(facts.cuda).series.replace('.', '')}" if facts.cuda else "cpu"]
    if facts.cudnn:
        words.append(f"cudnn{Version(facts.cudnn).major}")
    if facts.tensorrt:
        words.append(f"trt{Version(facts.tensorrt).series}")
    if recipe.arch and recipe.spec.expect.gpu_code:
        words.append("sm" + ".".join(arch.replace(".", "").replace("+PTX", "ptx") for arch in recipe.arch))
    words += sorted(name for name, on in recipe.features.items() if on and name != "tensorrt")
    if facts.compiler == "mingw":
        words.append("mingw")
    if not facts.locked:
        words.append("system")
    if recipe.local_source and not recipe.own_code:
        words.append(f"local{str(recipe.local_source.entry.sha256)[:6]}")
    if own := recipe.spec.label or _own_changes(recipe):
        words.append(own)
    return re.sub(r"[^a-z0-9]+", ".", ".".join(words).lower()).strip(".")


def _own_changes(recipe: Recipe) -> str | None:
    """A team's changes to a shipped target must not pass for the shipped one."""
    base, *own = recipe.target.paths
    if not own or not base.is_relative_to(shipped("pipelines")):
        return None
    neutral = {"extends", "description", "build_number", "version"}
    return "x" + hash_data([recipe.target.spec.model_dump(exclude=neutral, exclude_defaults=True)])[:6]
