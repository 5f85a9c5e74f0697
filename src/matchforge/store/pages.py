"""Renders a store's HTML pages from its catalogue: a package index for each variant, and the front page."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from packaging.utils import canonicalize_name

from matchforge.store.base import Store
from matchforge.store.catalogue import Catalogue, Release, file_key, read_catalogue
from matchforge.store.listing import newest_first

Render = Callable[[Sequence[Release]], bytes]


def refresh_pages(store: Store, catalogue: Catalogue, changed: Iterable[Release]) -> None:
    """Update the pages that show the `changed` releases, and no others."""
    pages = dict(_index_pages(changed, store.serves_folders)) | {"index.html": _front_page}
    for key, render in pages.items():
        page = render(catalogue.releases)
        store.update(key, partial(_newer_page, store, render, page))


def _index_pages(releases: Iterable[Release], serves_directories: bool) -> Iterator[tuple[str, Render]]:
    """Yield the key and the renderer of each package index page that shows these releases."""
    # A bucket answers pip's request for `project/` only if a key has exactly that name.
    names = ("index.html",) if serves_directories else ("index.html", "")
    for release in releases:
        if release.package and release.file("wheel"):
            project = canonicalize_name(release.package)
            variant = release.variant
            for name in names:
                yield f"{variant}/simple/{project}/{name}", partial(_project_page, variant, project)
                yield f"{variant}/simple/{name}", partial(_project_list, variant)


def _newer_page(store: Store, render: Render, ours: bytes, stored: bytes | None) -> bytes | None:
    """Return the page to write, or None if the stored one is up to date.

    A concurrent publisher may have written a newer page than ours, which must not be replaced by an older.
    """
    if stored and _revision(stored) > _revision(ours):
        ours = render(read_catalogue(store).releases)
    return None if ours == stored else ours


def _revision(page: bytes) -> int:
    match = re.search(rb'<meta name="revision" content="(\d{1,9})">', page)
    return int(match[1]) if match else 0


def _change_count(releases: Iterable[Release]) -> int:
    """Count the additions and yanks, as a page's revision.

    It only grows: a release is never removed, and a yank is never undone.
    """
    return sum(1 if release.yanked is None else 2 for release in releases)


def _project_page(variant: str, project: str, releases: Sequence[Release]) -> bytes:
    shown = [release for release in _with_wheels(variant, releases) if _project(release) == project]
    return _render("project.html", _change_count(shown), title=project, releases=shown)


def _project_list(variant: str, releases: Sequence[Release]) -> bytes:
    projects = sorted({_project(release) for release in _with_wheels(variant, releases)})
    return _render("projects.html", len(projects), title=variant, projects=projects)


def _front_page(releases: Sequence[Release]) -> bytes:
    shown = newest_first(release for release in releases if release.yanked is None)
    return _render("front.html", _change_count(releases), title="Published builds", releases=shown)


def _with_wheels(variant: str, releases: Sequence[Release]) -> list[Release]:
    return [release for release in releases if release.variant == variant and release.file("wheel")]


def _project(release: Release) -> str:
    return canonicalize_name(release.package or "")


def _render(template: str, revision: int, **values: object) -> bytes:
    return _templates().get_template(template).render(revision=revision, **values).encode()


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["link"] = lambda file: quote(file_key(file.name, file.sha256))
    return templates
