"""Whose submission gets a driver next."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

LEAST_STARTING = 4
STARTING_TIME_FOR_EACH_WAITING = timedelta(seconds=0.5)
SHORTEST_STARTING_TIME = timedelta(seconds=3)  # in which a small job is over
LONGEST_STARTING_TIME = timedelta(seconds=30)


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


def room_to_start(ages: Iterable[timedelta], people_waiting: int, slots: int) -> int:
    """How many more drivers may start now, given how long ago each of those that are running was admitted.

    A few are enough to keep the slots busy. If a class's small jobs all started together, each would take many times
    as long, and watching over them would take the processor from the work. So only a few may be starting at a time.
    A driver counts as starting for longer the more people wait, and so hardly holds up somebody who waits alone.
    """
    starting_time = max(SHORTEST_STARTING_TIME, people_waiting * STARTING_TIME_FOR_EACH_WAITING)
    starting_time = min(starting_time, LONGEST_STARTING_TIME)
    starting = sum(age < starting_time for age in ages)
    return max(0, max(LEAST_STARTING, 2 * slots) - starting)
