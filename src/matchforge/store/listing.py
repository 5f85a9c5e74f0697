"""Lists a store's releases, for `list --store`."""

import logging
from collections.abc import Iterable

from matchforge.console import table
from matchforge.store.base import Store
from matchforge.store.catalogue import NEEDS_NEWER, Release, read_catalogue, row_name
from matchforge.versions import numbers

logger = logging.getLogger(__name__)

_HEADER = ("TARGET", "VERSION", "BUILD", "OS", "PYTHON", "GPU ARCHITECTURES", "STATE")


def list_store(store: Store) -> tuple[list[dict[str, object]], str]:
    """Return every release, yanked ones included, as JSON rows and as a table."""
    catalogue = read_catalogue(store)
    for row in catalogue.unreadable:
        logger.warning(f"{row_name(row)} is not listed: {NEEDS_NEWER}, or its row is damaged.")
    releases = newest_first(catalogue.releases)
    rows = [{"name": release.name, **release.model_dump(mode="json")} for release in releases]
    return rows, table(_HEADER, map(_table_row, releases))


def newest_first(releases: Iterable[Release]) -> list[Release]:
    """Sort by target, then by version with the newest first, then by variant, OS, build and Python."""
    # Sorting is stable, so the last sort is the most significant.
    by_variant = sorted(releases, key=_variant_order)
    by_version = sorted(by_variant, key=lambda release: numbers(release.version), reverse=True)
    return sorted(by_version, key=lambda release: release.target)


def _variant_order(release: Release) -> tuple[object, ...]:
    return release.variant, release.os, -release.build_number, numbers(release.python or "")


def _table_row(release: Release) -> tuple[object, ...]:
    return (
        release.target,
        release.full_version,
        release.build_number,
        release.os,
        release.python or "any",
        release.architectures or "-",
        release.smoke if release.yanked is None else "yanked",
    )
