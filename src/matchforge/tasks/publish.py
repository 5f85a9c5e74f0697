from matchforge import console
from matchforge.tasks._command import Reply, command, required


@command(
    help={
        "artifact": "An artifact directory, or a directory that holds some. May be repeated.",
        "store": "A directory or s3://bucket/prefix. Default: ./store, unless --index is given.",
        "index": "The upload URL of a private package index, which gets the wheels through twine.",
        "untested": "Publish without a clean audit and a passed smoke test. The catalogue says so for good.",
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
    done = api.publish(paths, store=store, index=index, untested=untested, sources=sources)
    rows = [
        (row["name"], row["to"], "published" if row["new"] else "already there", row["smoke"]) for row in done
    ]
    return Reply({"published": done}, console.table(("RELEASE", "TO", "RESULT", "SMOKE"), rows))


@command(
    help={
        "target": "What to withdraw: NAME==VERSION for every variant, or NAME==VERSION+VARIANT.",
        "build-number": "Only this build of it.",
        "os": "Only the builds for linux, or for windows.",
        "reason": "Why. pip, uv and pull show it.",
        "store": "A directory or s3://bucket/prefix. Default: ./store.",
    }
)
def yank(
    target: str = "", build_number: str = "", os: str = "", reason: str = "", store: str = "store"
) -> Reply:
    """Hide releases from pull, pip and uv, for good. Nothing is deleted."""
    from matchforge.store import publish as yanking
    from matchforge.store.open import open_store
    from matchforge.store.select import ReleaseSpecifier

    wanted = ReleaseSpecifier.parse(required(target, "target", "NAME==1.2.0"), build_number)
    names = [
        release.name for release in yanking.yank(open_store(store), wanted, reason or "no reason given", os)
    ]
    return Reply({"yanked": names}, "\n".join(f"yanked {name}" for name in names))
