"""Sources: the streams that records come from.

The driver asks each source for records when it is ready for them, up to a limit. If it falls behind, the records wait
in the source, and use no memory here.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.io.feeds.redis_streams import RedisFeed, fields_of
from engine.io.filesystem import MAX_SPLIT, Location, Split, cut
from engine.io.globs import is_hidden
from engine.io.journal import Commits
from engine.lineage.sources import FileRDD
from engine.streaming.streams import LEVEL, Stream

BYTES_PER_RECORD = 100  # a guess, by which a limit on records applies to files

QueueItem = RDD | Iterable[Any]


class Taken(NamedTuple):
    """What a source gives one batch."""

    rdd: RDD
    records: int
    has_more: bool = False  # whether the limit held some back


class Source(Stream):
    """A stream with no parents. A subclass defines `take`."""

    position: Any = None  # how far it has been read, as JSON for the checkpoint

    def __init__(self, sc: SparkContext) -> None:
        super().__init__([], slide=1)
        self.sc = sc

    def open(self) -> None:
        """Called at the start, once `position` has been restored."""

    def take(self, limit: int) -> Taken:
        """The next batch's records: about `limit` at most. It moves `position` past them."""
        raise NotImplementedError

    def stop_receiving(self) -> None:
        """Called before the last batches. It matters only to a source that buffers records in the driver."""

    def is_holding(self) -> bool:
        """Whether it has buffered records, which would be lost if the stream stopped now."""
        return False

    def close(self) -> None:
        self.stop_receiving()

    def nothing(self) -> Taken:
        return Taken(self.sc.parallelize([], 1), 0)

    def _counted(self, rdd: RDD, has_more: bool = False) -> Taken:
        """For records whose number is not known without a job. They are cached, so that they are read only once."""
        if not rdd.is_cached:
            rdd.persist(LEVEL)
        return Taken(rdd, rdd.count(), has_more)


class Queue(Source):
    """RDDs or lists that the program gives. Its position is how many have been taken."""

    kind = "queue"
    position = 0

    def __init__(
        self, sc: SparkContext, items: Sequence[QueueItem], one_at_a_time: bool, default: QueueItem | None
    ) -> None:
        super().__init__(sc)
        self._items = items
        self._one_at_a_time = one_at_a_time
        self._default = default

    def take(self, limit: int) -> Taken:
        end = self.position + 1 if self._one_at_a_time else None
        items = self._items[self.position : end]
        self.position += len(items)
        if not items and self._default is not None:
            items = [self._default]
        if any(isinstance(item, RDD) for item in items):
            rdds = [item if isinstance(item, RDD) else self.sc.parallelize(item) for item in items]
            return self._counted(self.sc.union(rdds))
        records = list(chain.from_iterable(item for item in items if not isinstance(item, RDD)))
        return Taken(self.sc.parallelize(records), len(records)) if records else self.nothing()


class Directory(Source):
    """The files that appear in a directory. Its position is the list of those that it has seen.

    Each file is read once, whole. So it should be written elsewhere, and then moved there.
    """

    kind = "directory"

    def __init__(self, sc: SparkContext, path: str | os.PathLike[str], read: Callable[[Split], Iterable[Any]]) -> None:
        super().__init__(sc)
        self._directory = Location.of(path, sc.conf)
        self._read = read

    def _file_sizes(self) -> dict[str, int]:
        """By path. An empty file is left out, since it may not have been written yet."""
        entries = self._directory.entries()
        commits = Commits.of([self._directory])
        sizes = {}
        for file, is_directory, size, _ in entries:
            if size and not is_directory and not is_hidden(file.name) and not commits.hides(file):
                sizes[file.path] = size
        return sizes

    def open(self) -> None:
        if self.position is None:  # the files that are there already are never read
            self.position = list(self._file_sizes())

    def take(self, limit: int) -> Taken:
        sizes = self._file_sizes()
        seen = sizes.keys() & self.position  # a file that has been removed is forgotten
        bytes_left = limit * BYTES_PER_RECORD
        splits: list[Split] = []
        for path, size in sizes.items():
            if path not in seen and bytes_left > 0:
                splits += cut(Split(self._directory.at(path), 0, size), MAX_SPLIT)
                seen.add(path)
                bytes_left -= size
        self.position = sorted(seen)
        if not splits:
            return self.nothing()
        records = RDD(self.sc, FileRDD(splits.copy, self._read)).coalesce(4 * self.sc.defaultParallelism)
        return self._counted(records, has_more=len(seen) < len(sizes))


class RedisStream(Source):
    """The entries of a Redis Stream. Its position is the id of the last one taken."""

    kind = "redis"

    def __init__(self, sc: SparkContext, url: str, key: str, field: str | None, start: str) -> None:
        super().__init__(sc)
        self._feed = RedisFeed(url, key)
        self._field = field
        self._start = start

    def open(self) -> None:
        first_place = self._feed.place_of(self._start)
        self.position = self.position or first_place

    def take(self, limit: int) -> Taken:
        entries = self._feed.entries(self.position, limit)
        if not entries:
            return self.nothing()
        last_id, _ = entries[-1]
        self.position = last_id.decode()
        records = self.sc.parallelize([fields for _, fields in entries]).map(partial(_decode_entry, self._field))
        return Taken(records, len(entries), has_more=len(entries) == limit)

    def close(self) -> None:
        self._feed.close()


def _decode_entry(field: str | None, names_and_values: list[bytes]) -> str | dict[str, str]:
    fields = fields_of(names_and_values)
    if field is None:
        return fields
    if field not in fields:
        raise InputError(f"An entry of the Redis Stream has no field {field!r}, only {', '.join(fields)}.")
    return fields[field]
