"""Frees blocks, shuffles and broadcasts once the program can no longer reach them."""

from __future__ import annotations

import gc
import weakref
from collections import deque
from collections.abc import Iterator

from engine.core.units import MB
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.scheduler.messages import RDDReleased, ShuffleReleased
from engine.scheduler.ticket import InUse
from engine.storage.shuffle import shuffle_group

SHUFFLED_BETWEEN_COLLECTIONS = 128 * MB
Garbage = str | RDDReleased | ShuffleReleased  # text names a group in the store


class Cleaner:
    def __init__(self) -> None:
        # A finaliser may run in any thread, holding any lock, so it only leaves a note for the scheduler's thread.
        self._garbage: deque[Garbage] = deque()
        self.persisted: weakref.WeakValueDictionary[int, LineageNode] = weakref.WeakValueDictionary()
        self.broadcasts: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self._shuffles: weakref.WeakSet[ShuffleDependency] = weakref.WeakSet()
        self._next_collection = SHUFFLED_BETWEEN_COLLECTIONS  # in bytes that the application has shuffled

    def discard(self, *garbage: Garbage) -> None:
        self._garbage.extend(garbage)

    def watch(self, owner: object, *garbage: Garbage) -> None:
        """Discard these when the owner is collected."""
        weakref.finalize(owner, self.discard, *garbage).atexit = False

    def watch_shuffle(self, dependency: ShuffleDependency) -> None:
        if dependency not in self._shuffles:
            self._shuffles.add(dependency)
            self.watch(dependency, ShuffleReleased(dependency.id), shuffle_group(dependency.id))

    def break_cycles(self, shuffled: int) -> None:
        """Collect garbage after much has been shuffled: Python cannot know that a few small objects hold gigabytes."""
        if shuffled >= self._next_collection:
            self._next_collection = shuffled + SHUFFLED_BETWEEN_COLLECTIONS
            gc.collect()

    def watch_blocks(self, node: LineageNode) -> None:
        if node.id not in self.persisted:
            self.persisted[node.id] = node
            self.watch(node, RDDReleased(node.id))

    def in_use(self) -> InUse:
        # valuerefs() takes a copy, so other threads may persist and broadcast meanwhile.
        return InUse(
            rdds=[reference.key for reference in self.persisted.valuerefs()],
            broadcasts=[reference.key for reference in self.broadcasts.valuerefs()],
        )

    def collect(self) -> Iterator[Garbage]:
        """Take all that has been discarded so far."""
        while self._garbage:
            yield self._garbage.popleft()
