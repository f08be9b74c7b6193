"""Noticing that a task's memory is full, and the files in which its records wait meanwhile."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from engine.storage import records

_PAGE = os.sysconf("SC_PAGE_SIZE")
MAX_STRIDE = 16_384


def resident_memory() -> int:
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb", buffering=0) as pages:
            return int(pages.read().split()[1]) * _PAGE
    import psutil

    return psutil.Process().memory_info().rss


class MemoryGauge:
    """Measures the process rather than the records, whose size in Python cannot be told cheaply."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._used = self._ceiling = 0

    def strides(self, source: Iterable[Any]) -> Iterator[Iterator[Any]]:
        """The records in runs between which memory is measured, each too short to overshoot the budget by much."""
        remaining, stride = iter(source), 16
        for count, first in enumerate(remaining):
            if count:  # the smallest tasks end without ever measuring
                stride = self._measure(stride)
            yield chain((first,), islice(remaining, stride - 1))

    def _measure(self, stride: int) -> int:
        before, self._used = self._used, resident_memory()
        if not before:
            self._ceiling = self._used + self._budget
            return stride
        affordable = stride * (self._budget // 16) // max(1, self._used - before)
        return max(1, min(4 * stride, MAX_STRIDE, affordable))

    @property
    def full(self) -> bool:
        return self._used > self._ceiling

    def emptied(self) -> None:
        """Python reuses much of what it frees rather than return it, so "full" now means growing past this point."""
        if self.full:
            self._used = resident_memory()
            self._ceiling = max(self._ceiling, self._used + self._budget // 16)


class SpillFile:
    """Runs of records in a nameless file, which goes when its last reader or its process does."""

    def __init__(self, directory: str, metrics: dict[str, int]) -> None:
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._metrics = metrics

    def write(self, run: Iterable[Any]) -> "Run":
        batches, length = [], 0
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
    def __init__(self, file: SpillFile, batches: list[tuple[int, int]], length: int) -> None:
        self._file, self._batches, self._length = file, batches, length

    def __iter__(self) -> Iterator[Any]:
        return records.unpickled(self._file.read(*batch) for batch in self._batches)

    def __len__(self) -> int:
        return self._length


class SpillShards:
    """The items of dictionaries that did not fit, split by a hash of their keys that differs at each level."""

    COUNT = 32
    DEEPEST = 3

    def __init__(self, open_file: Callable[[], SpillFile], level: int) -> None:
        self._open_file, self._level = open_file, level
        self._runs: list[list[Run]] = [[] for _ in range(self.COUNT)]
        self.used = False

    def can_split(self, table: dict[Any, Any]) -> bool:
        return self._level < self.DEEPEST and len(table) >= self.COUNT

    def spill(self, table: dict[Any, Any], encode: Callable[[Any], Iterable[Any]] = iter) -> None:
        """Write the table out and empty it."""
        self.used = True
        keys: list[list[Any]] = [[] for _ in self._runs]
        for key in table:
            keys[hash((key, self._level)) % self.COUNT].append(key)
        for runs, shard in zip(self._runs, keys):
            if shard:
                runs.append(self._open_file().write(encode(zip(shard, map(table.get, shard)))))
        table.clear()

    def __iter__(self) -> Iterator[Iterable[Any]]:
        return (chain.from_iterable(runs) for runs in self._runs)


class SpillableList:
    """A list that can be appended to and read through, and whose start may be on disk."""

    def __init__(self, items: list[Any]) -> None:
        self._runs: list[Run] = []
        self._tail = items
        self.append = items.append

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

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)
