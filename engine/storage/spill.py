"""Noticing that a task's memory is full, and the files in which its records wait meanwhile."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from engine.storage import records

T = TypeVar("T")
# It is shown a stride's first record and its longest length, and gives its length. So it costs the others nothing.
Look = Callable[[Any, int], int]

_PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")
FIRST_STRIDE = 16
MAX_STRIDE = 16_384


def resident_memory() -> int:
    """The bytes of memory that this process occupies."""
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb", buffering=0) as pages:
            resident_pages = int(pages.read().split()[1])
        return resident_pages * _PAGE_SIZE
    import psutil  # slow to import, and Linux does without it

    return psutil.Process().memory_info().rss


class MemoryGauge:
    """Tells a loop when the records that it has gathered have outgrown a budget.

        for stride in gauge.strides(records):
            held += stride
            if gauge.full:
                spill(held)
                gauge.emptied()

    It measures the process rather than the records, whose size in Python cannot be told cheaply.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._margin = budget // 16  # about how much one stride may add
        self._used = 0  # at the last measurement
        self._ceiling = 0

    def strides(self, source: Iterable[T], look: Look | None = None) -> Iterator[Iterator[T]]:
        """The records, a stride at a time. Memory is measured between strides, and each must be read to its end."""
        remaining = iter(source)
        length = until_measured = FIRST_STRIDE  # the smallest tasks end without ever measuring
        for first in remaining:
            if not until_measured:
                length = until_measured = self._measure(length)
            taken = look(first, until_measured) if look else until_measured
            until_measured -= taken
            yield chain((first,), islice(remaining, taken - 1))

    def _measure(self, length: int) -> int:
        """Measure memory after a stride of `length` records, and return the length of the next."""
        used_before = self._used
        self._used = resident_memory()
        if not used_before:  # the budget counts from the first measurement
            self._ceiling = self._used + self._budget
            return length
        growth = max(1, self._used - used_before)
        length_within_margin = length * self._margin // growth
        return max(1, min(length_within_margin, 4 * length, MAX_STRIDE))

    @property
    def full(self) -> bool:
        return self._used > self._ceiling

    def emptied(self) -> None:
        """Call this after spilling. Python keeps much of what it frees, so the ceiling may have to rise above that."""
        if self.full:
            self._used = resident_memory()
            self._ceiling = max(self._ceiling, self._used + self._margin)


class SpillFile:
    """Runs of records in a nameless file, which goes when its last reader or its process does."""

    def __init__(self, directory: str, metrics: dict[str, int]) -> None:
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._metrics = metrics

    def write(self, run: Iterable[Any]) -> "Run":
        batches = []
        length = 0
        for batch, data in records.pickled_batches(run):
            batches.append((self._file.tell(), len(data)))
            self._file.write(data)
            self._metrics["spill_bytes"] += len(data)
            length += len(batch)
        self._file.flush()
        return Run(self, batches, length)

    def read(self, position: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, position)

    def __del__(self) -> None:
        self._file.close()


class Run:
    """The records of one write to a spill file. They are read back from disk each time that it is iterated."""

    def __init__(self, file: SpillFile, batches: list[tuple[int, int]], length: int) -> None:
        self._file = file
        self._batches = batches  # the position and size of each
        self._length = length

    def __iter__(self) -> Iterator[Any]:
        return records.unpickled(self._file.read(position, size) for position, size in self._batches)

    def __len__(self) -> int:
        return self._length


class SpillShards:
    """The items of a dictionary that outgrew memory, on disk in shards by the hash of their keys.

    A shard that is itself too big is split again, at the next level. Each level hashes differently.
    """

    COUNT = 32
    DEEPEST = 3

    def __init__(self, open_file: Callable[[], SpillFile], level: int) -> None:
        self._open_file = open_file
        self._level = level
        self._runs: list[list[Run]] = [[] for _ in range(self.COUNT)]  # those of each shard
        self.used = False

    def can_split(self, table: dict[Any, Any]) -> bool:
        """Whether spilling would help. It does not for a few keys, nor for keys that no level has told apart."""
        return self._level < self.DEEPEST and len(table) >= self.COUNT

    def spill(self, table: dict[Any, Any], encode: Callable[[Any], Iterable[Any]] = iter) -> None:
        """Write the table out and empty it. `encode` turns its items into the records to write."""
        self.used = True
        keys_by_shard: list[list[Any]] = [[] for _ in self._runs]
        for key in table:
            keys_by_shard[hash((key, self._level)) % self.COUNT].append(key)
        for runs, keys in zip(self._runs, keys_by_shard):
            if keys:
                items = zip(keys, map(table.get, keys))
                runs.append(self._open_file().write(encode(items)))
        table.clear()

    def __iter__(self) -> Iterator[Iterable[Any]]:
        """The records of each shard."""
        return (chain.from_iterable(runs) for runs in self._runs)


class SpillableList:
    """A list that can be appended to and read through, and whose start may be on disk."""

    def __init__(self, items: list[Any]) -> None:
        self._runs: list[Run] = []
        self._tail = items
        self.append = items.append  # the list's own method, since it is called for every record

    def extend(self, items: Iterable[Any]) -> None:
        self._tail.extend(items)

    def spill(self, file: SpillFile) -> None:
        if self._tail:
            self._runs.append(file.write(self._tail))
            self._tail.clear()

    def __iter__(self) -> Iterator[Any]:
        return chain(*self._runs, self._tail)

    def __len__(self) -> int:
        return sum(map(len, self._runs)) + len(self._tail)

    def __reduce__(self) -> tuple[object, ...]:
        """It unpickles as a plain list."""
        return list, (), None, iter(self)
