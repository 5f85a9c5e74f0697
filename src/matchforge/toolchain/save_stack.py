"""Locks the draft of a derived toolchain, and writes both files into the team's directory."""

import logging

from matchforge.files import write_atomic
from matchforge.inputs import conda
from matchforge.inputs.locking import update_lock
from matchforge.spec.load import Loaded, load_toolchain
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import toolchain_lock_requests
from matchforge.toolchain.stack import make_draft, not_available, shipped_cuda, stack_facts
from matchforge.versions import Version

logger = logging.getLogger(__name__)


def save_toolchain(draft: Loaded[Toolchain]) -> Loaded[Toolchain]:
    """Lock and write a draft, and load it from its file. A failure writes nothing."""
    try:
        update_lock(draft, toolchain_lock_requests(draft.spec))
    except conda.UnsolvableError:
        lacking = _lacking_packages(draft.spec)
        if not lacking:
            raise
        draft = _without(draft, lacking)
        update_lock(draft, toolchain_lock_requests(draft.spec))
        logger.warning(
            f"conda-forge has no {', '.join(lacking)} for CUDA {draft.spec.cuda}. "
            f"{draft.name} goes without, and cannot build a target that needs them."
        )
    write_atomic(draft.paths[-1], draft.draft)
    logger.info(f"Wrote {draft.paths[-1]} and its lock. Commit both.")
    return load_toolchain(draft.name)


def _lacking_packages(spec: Toolchain) -> list[str]:
    """The packages of the toolkit that conda-forge lacks for this CUDA. Raises if one is essential."""
    essential = stack_facts(spec.os).get("essential", [])
    names = [item for item in spec.components["cuda"].conda if isinstance(item, str) and "=" not in item]
    if not (essential and names):
        return []
    available = conda.cuda_versions([*essential, *names], spec.os)
    series = Version(spec.cuda or "").series
    usable = set.intersection(*(available[name] for name in essential))
    if series not in usable:
        raise not_available(f"CUDA {series}", spec.os, [*shipped_cuda(spec.os), *usable])
    # A package that is built for no version at all is not a part of CUDA.
    return [name for name in names if available[name] and series not in available[name]]


def _without(draft: Loaded[Toolchain], packages: list[str]) -> Loaded[Toolchain]:
    """The draft with the rest of the toolkit's packages listed in its own file."""
    own = draft.layers[0].document.data
    kept = [item for item in draft.document.data["components"]["cuda"]["conda"] if item not in packages]
    change = {"components": {"cuda": {"conda": [None, *kept]}}}
    return make_draft(draft.name, load_toolchain(own["extends"]), [own, change])
