"""Whose submission gets a driver next."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Waiting(NamedTuple):
    id: int
    owner: int


def choose(waiting: Iterable[Waiting], holding: Mapping[int, int], places: int, per_user: int) -> list[int]:
    """The ids of the submissions to start. `holding` says how many of the `places` for drivers each owner has now.

    People with the fewest drivers go first, and among them the one with the oldest submission. Half the places are
    kept for people who have no driver yet, so that nobody's second submission can hold up anybody's first.
    """
    held = Counter(holding)
    queues: dict[int, deque[int]] = {}  # each owner's submissions, the oldest first
    for submission in sorted(waiting):
        queues.setdefault(submission.owner, deque()).append(submission.id)
    chosen = []
    while queues and held.total() < places:
        owner = min(queues, key=lambda owner: (held[owner], queues[owner][0]))
        only_kept_places_are_free = places - held.total() <= places // 2
        if held[owner] >= per_user or (held[owner] > 0 and only_kept_places_are_free):
            break
        chosen.append(queues[owner].popleft())
        held[owner] += 1
        if not queues[owner]:
            del queues[owner]
    return chosen
