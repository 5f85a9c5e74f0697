"""Finds the smallest sets of items that meet every demand, by an exact search."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def smallest_covers(demands: Iterable[Iterable[frozenset[T]]]) -> list[frozenset[T]]:
    """Return every smallest set that includes, for each demand, one of its alternatives as a whole.

    The time is exponential in the size of the answer, which is a handful of builds or architectures.
    """
    best: list[frozenset[T]] = []
    seen: set[frozenset[T]] = set()

    def search(chosen: frozenset[T], open_demands: list[frozenset[frozenset[T]]]) -> None:
        if chosen in seen or (best and len(chosen) > len(best[0])):
            return
        seen.add(chosen)
        unmet = [demand for demand in open_demands if not any(items <= chosen for items in demand)]
        if not unmet:
            if best and len(chosen) < len(best[0]):
                best.clear()
            best.append(chosen)
        elif not best or len(chosen) < len(best[0]):
            for items in unmet[0]:
                search(chosen | items, unmet)

    # The demand with the fewest alternatives comes first, as it branches the least.
    search(frozenset(), sorted({frozenset(demand) for demand in demands}, key=len))
    return best
