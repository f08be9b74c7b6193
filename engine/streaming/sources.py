"""Where a stream's records come from. A source is asked for at most so many, and what is not taken waits there."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.io.filesystem import MAX_SPLIT, Location, Split, cut
from engine.io.globs import is_hidden
from engine.io.journal import Commits
from engine.lineage.sources import FileRDD
from engine.streaming.streams import LEVEL, Stream

BYTES_PER_RECORD = 100  # a guess, by which a limit on records applies to files
PAGE = 5_000  # entries in one request, so that Redis is never held up for long


class Taken(NamedTuple):
    rdd: RDD
    records: int
    has_more: bool = False  # whether the limit held some back


class Source(Stream):
    position: Any = None  # how far it has been read, as JSON for the checkpoint

    def __init__(self, sc: SparkContext) -> None:
        super().__init__([], 1)
        self.sc = sc

    def open(self) -> None:
        """Called at the start, once `position` has been restored."""

    def take(self, limit: int) -> Taken:
        raise NotImplementedError

    def stop_receiving(self) -> None:
        """Only for a source that has records of its own in hand."""

    def is_holding(self) -> bool:
        """Whether it has records that would be lost if the stream stopped now."""
        return False

    def close(self) -> None:
        self.stop_receiving()

    def nothing(self) -> Taken:
        return Taken(self.sc.parallelize([], 1), 0)

    def _counted(self, rdd: RDD, has_more: bool = False) -> Taken:
        return Taken(rdd, (rdd if rdd.is_cached else rdd.persist(LEVEL)).count(), has_more)


class Queue(Source):
    kind, position = "queue", 0

    def __init__(self, sc: SparkContext, items: Sequence[Any], one_at_a_time: bool, default: Any) -> None:
        super().__init__(sc)
        self._items, self._one_at_a_time, self._default = items, one_at_a_time, default

    def take(self, limit: int) -> Taken:
        due = self._items[self.position : self.position + 1 if self._one_at_a_time else None]
        self.position += len(due)
        due = due or ([] if self._default is None else [self._default])
        if not any(isinstance(item, RDD) for item in due):
            records = [record for item in due for record in item]
            return Taken(self.sc.parallelize(records), len(records)) if records else self.nothing()
        return self._counted(self.sc.union(it if isinstance(it, RDD) else self.sc.parallelize(it) for it in due))


class Directory(Source):
    """Each file that appears in it is read once, whole. So it should be written elsewhere, and then moved there."""

    kind = "directory"

    def __init__(self, sc: SparkContext, path: str | os.PathLike[str], read: Callable[[Split], Iterable[Any]]) -> None:
        super().__init__(sc)
        self._directory, self._read = Location.of(path, sc.conf), read

    def _files(self) -> dict[str, int]:
        """Their sizes. An empty one may not have been written yet."""
        entries = self._directory.entries()
        commits = Commits.of([self._directory])
        return {
            place.path: size
            for place, is_directory, size, _ in entries
            if size and not is_directory and not is_hidden(place.name) and not commits.hides(place)
        }

    def open(self) -> None:
        self.position = list(self._files()) if self.position is None else self.position

    def take(self, limit: int) -> Taken:
        present = self._files()
        seen, room, splits = present.keys() & self.position, limit * BYTES_PER_RECORD, list[Split]()
        for name, size in present.items():
            if name not in seen and room > 0:
                splits += cut(Split(self._directory.at(name), 0, size), MAX_SPLIT)
                seen.add(name)
                room -= size
        self.position = sorted(seen)
        if not splits:
            return self.nothing()
        lines = RDD(self.sc, FileRDD(splits.copy, self._read)).coalesce(4 * self.sc.defaultParallelism)
        return self._counted(lines, len(seen) < len(present))


class RedisStream(Source):
    kind = "redis"

    def __init__(self, sc: SparkContext, url: str, key: str, field: str | None, start: str) -> None:
        from redis import Redis

        super().__init__(sc)
        self._redis, self._key, self._field, self._start = Redis.from_url(url), key, field, start
        # As they come from the parser: a dictionary for each entry is better made by the tasks.
        self._redis.set_response_callback("XRANGE", lambda entries, **_: entries)

    def open(self) -> None:
        latest: Any = self._redis.xrevrange(self._key, count=1)
        named = {"earliest": "0", "latest": latest[0][0].decode() if latest else "0"}
        self.position = self.position or named.get(self._start, self._start)

    def take(self, limit: int) -> Taken:
        pages: list[list[Any]] = []
        while (wanted := min(PAGE, limit - sum(map(len, pages)))) and (not pages or len(pages[-1]) == PAGE):
            entries: Any = self._redis.xrange(self._key, f"({self.position}", count=wanted)
            if not entries:
                break
            self.position = entries[-1][0].decode()
            pages.append([fields for _, fields in entries])
        if not pages:
            return self.nothing()
        records = [fields for page in pages for fields in page]
        return Taken(
            self.sc.parallelize(records).map(partial(_entry, self._field)), len(records), len(records) == limit
        )

    def close(self) -> None:
        self._redis.close()


def _entry(field: str | None, flat: list[bytes]) -> Any:
    texts = [item.decode(errors="replace") for item in flat]
    fields = dict(zip(texts[::2], texts[1::2]))
    if field is not None and field not in fields:
        raise InputError(f"An entry of the Redis Stream has no field {field!r}, only {', '.join(fields)}.")
    return fields if field is None else fields[field]
