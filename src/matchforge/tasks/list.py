"""The `list` command: show what can be built, or what is published."""

from matchforge.tasks._command import Reply, command


@command(
    name="list",
    help={"store": "List the releases in this store: a directory, s3://bucket/prefix or https://..."},
)
def list_names(store: str = "") -> Reply:
    """Show the targets, toolchains and pipelines, or a store's releases."""
    if store:
        from matchforge.store.listing import list_store
        from matchforge.store.open import open_store

        releases, text = list_store(open_store(store))
        return Reply({"releases": releases}, text)

    from matchforge.release.overview import overview

    data, text = overview()
    return Reply(data, text)
