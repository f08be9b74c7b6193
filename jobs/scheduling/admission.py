"""Whose submission gets a driver next."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Waiting(NamedTuple):
    id: int
    owner: int


def choose(waiting: Iterable[Waiting], holding: Mapping[int, int], places: int, per_user: int) -> list[int]:
    """Those with the fewest drivers go first, and among them the oldest submission.

    Half the places are kept for people who have no driver yet, so that nobody's second can hold up anybody's first.
    """
    held, queues = Counter(holding), dict[int, list[int]]()
    for submission in sorted(waiting, reverse=True):
        queues.setdefault(submission.owner, []).append(submission.id)
    chosen = []
    while queues and (free := places - held.total()) > 0:
        owner = min(queues, key=lambda owner: (held[owner], queues[owner][-1]))
        if held[owner] >= per_user or (held[owner] and free <= places // 2):
            break
        chosen.append(queues[owner].pop())
        held[owner] += 1
        if not queues[owner]:
            del queues[owner]
    return chosen
