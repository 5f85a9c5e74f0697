from matchforge.tasks._command import Reply, command


@command(
    help={
        "target": "Lock this target alone.",
        "toolchain": "Lock this toolchain alone.",
        "refresh": "Resolve again what is already locked, taking the newest that the spec allows.",
    }
)
def lock(target: str = "", toolchain: str = "", refresh: bool = False) -> Reply:
    """Pin every input that the specs ask for."""
    from matchforge.build.lock import update_locks

    changes = {
        path: lines for path, lines in update_locks(target, toolchain, refresh=refresh).items() if lines
    }
    text = "\n".join(
        f"{path}\n" + "\n".join(f"  {line}" for line in lines) for path, lines in changes.items()
    )
    return Reply({"changes": changes}, text or "The locks are up to date.")
