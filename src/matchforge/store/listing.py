"""What `list --store` shows."""

import logging
from collections.abc import Iterable

from matchforge.console import table
from matchforge.store.base import Store
from matchforge.store.catalogue import NEEDS_NEWER, Release, read_catalogue, row_name
from matchforge.versions import numbers

logger = logging.getLogger(__name__)

_HEADER = ("TARGET", "VERSION", "BUILD", "OS", "PYTHON", "GPU ARCHITECTURES", "STATE")


def list_store(store: Store) -> tuple[list[dict[str, object]], str]:
    """Every release, yanked ones included, as JSON rows and as a table."""
    catalogue = read_catalogue(store)
    for row in catalogue.unreadable:
        logger.warning(f"{row_name(row)} is not listed: {NEEDS_NEWER}, or its row is damaged.")
    releases = newest_first(catalogue.releases)
    rows = [{"name": release.name, **release.model_dump(mode="json")} for release in releases]
    return rows, table(_HEADER, map(_cells, releases))


def newest_first(releases: Iterable[Release]) -> list[Release]:
    by_name = sorted(releases, key=lambda r: (r.variant, r.os, -r.build_number, numbers(r.python or "")))
    by_version = sorted(by_name, key=lambda release: numbers(release.version), reverse=True)
    return sorted(by_version, key=lambda release: release.target)


def _cells(release: Release) -> tuple[object, ...]:
    return (
        release.target,
        release.full_version,
        release.build_number,
        release.os,
        release.python or "any",
        release.architectures or "-",
        release.smoke if release.yanked is None else "yanked",
    )
