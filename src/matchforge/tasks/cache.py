from matchforge.console import table
from matchforge.errors import UsageError
from matchforge.paths import cache_dir
from matchforge.tasks._command import Reply, command
from matchforge.tasks._selection import count

_DAYS = 30


@command(
    help={
        "prune": "Delete leftovers, and the downloads, toolchains and compiler results that lie unused.",
        "days": f"With --prune: keep what was used in this many days. 0 keeps nothing. Default: {_DAYS}.",
    }
)
def cache(prune: bool = False, days: str = "") -> Reply:
    """Show the cache's size, or prune it."""
    from matchforge.release import prune as pruning

    if (kept := count(days, "days")) is not None and not prune:
        raise UsageError(
            "--days does nothing without --prune.", f"Run `matchforge cache --prune --days {days}`."
        )
    before = sizes = pruning.sizes()
    if prune:
        pruning.prune(_DAYS if kept is None else kept)
        sizes = pruning.sizes()
    total = sum(sizes.values())
    freed = max(0, sum(before.values()) - total)
    rows = [
        (part, _mb(size), pruning.PARTS.get(part, "never pruned")) for part, size in sizes.items() if size
    ]
    lines = [table(("PART", "SIZE", "HOLDS"), [*rows, ("total", _mb(total), cache_dir())])]
    lines += [f"Freed {_mb(freed)}."] * prune
    return Reply({"dir": cache_dir(), "size": total, "parts": sizes, "freed": freed}, "\n".join(lines))


def _mb(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
