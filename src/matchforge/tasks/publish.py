"""The `publish` and `yank` commands: add releases to a store, and withdraw them."""

from matchforge import console
from matchforge.tasks._command import Reply, command, required


@command(
    help={
        "artifact": "An artifact directory, or a directory of them. May be repeated.",
        "store": "A directory or s3://bucket/prefix. Default: ./store, unless --index is given.",
        "index": "The upload URL of a private package index, which gets the wheels through twine.",
        "untested": "Publish without a clean audit and a passed smoke test. "
        "The release is permanently marked untested.",
        "sources": "Also keep the source inputs in the store, where `build --store` finds them.",
    },
    iterable=["artifact"],
)
def publish(
    artifact: list[str] | None = None,
    store: str = "",
    index: str = "",
    untested: bool = False,
    sources: bool = False,
) -> Reply:
    """Release tested artifacts to a store or a package index."""
    from matchforge import api

    paths = [required(path, "artifact", "artifacts") for path in artifact or [""]]
    published = api.publish(paths, store=store, index=index, untested=untested, sources=sources)
    rows = []
    for release in published:
        outcome = "published" if release["new"] else "already there"
        rows.append((release["name"], release["to"], outcome, release["smoke"]))
    return Reply({"published": published}, console.table(("RELEASE", "TO", "RESULT", "SMOKE"), rows))


@command(
    help={
        "target": "What to withdraw: NAME==VERSION for every variant, or NAME==VERSION+VARIANT.",
        "build-number": "Only the release with this build number.",
        "os": "Only the builds for linux, or for windows.",
        "reason": "The reason, which pip, uv and pull show.",
        "store": "A directory or s3://bucket/prefix. Default: ./store.",
    }
)
def yank(
    target: str = "", build_number: str = "", os: str = "", reason: str = "", store: str = "store"
) -> Reply:
    """Permanently hide releases from pull, pip and uv. Nothing is deleted."""
    from matchforge.store import publish as yanking
    from matchforge.store.open import open_store
    from matchforge.store.select import ReleaseSpecifier

    required(target, "target", "NAME==1.2.0")
    specifier = ReleaseSpecifier.parse(target, build_number)
    yanked = yanking.yank(open_store(store), specifier, reason or "no reason given", os)
    names = [release.name for release in yanked]
    return Reply({"yanked": names}, "\n".join(f"yanked {name}" for name in names))
