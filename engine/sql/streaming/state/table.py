"""One partition's state, in a runner's memory: rows that can be found by their key, or by when they expire.

A row's first columns are its key, and its last is the time at which it expires. Rows are never changed, only added and
removed, and are numbered as they are added. So a batch costs what it changes, however many rows there are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from engine.sql.streaming.state.keys import Key, keys_of
from engine.sql.values.layout import from_numpy

NEVER = np.iinfo(np.int64).max


def times_in(column: pa.ChunkedArray) -> np.ndarray:
    """In microseconds. What has no time is never late, and never expires."""
    times = column.combine_chunks()
    numbers = np.frombuffer(times.buffers()[1] or b"", np.int64)[times.offset : times.offset + len(times)]
    if not times.null_count:
        return numbers
    return np.where(np.from_dlpack(times.is_valid().cast(pa.int8())), numbers, NEVER)


def where(rows: pa.Table, is_wanted: np.ndarray) -> pa.Table:
    return rows if is_wanted.all() else rows.take(from_numpy(np.flatnonzero(is_wanted)))


class _Segment:
    """The rows that one batch added."""

    def __init__(self, first_number: int, rows: pa.Table) -> None:
        self.first_number = first_number
        self.rows = rows
        self.size: int = rows.nbytes
        self.is_live = np.ones(len(rows), bool)
        self.live_count = len(rows)
        self.expiries = times_in(rows.columns[-1])
        self.earliest_expiry = self.expiries.min()  # or earlier, if that row has been removed

    def expired(self, now: int) -> list[int]:
        if self.earliest_expiry > now:
            return []
        self.earliest_expiry = self.expiries[self.is_live].min()
        return (self.first_number + np.flatnonzero(self.is_live & (self.expiries <= now))).tolist()


class StateTable:
    def __init__(self, no_rows: pa.Table, key_count: int) -> None:
        self._no_rows = no_rows
        self._key_count = key_count
        self._segments: list[_Segment] = []
        self._numbers: dict[Key, list[int]] = {}
        self.next_number = 0

    def __len__(self) -> int:
        return sum(segment.live_count for segment in self._segments)

    @property
    def size(self) -> int:
        return sum(segment.size for segment in self._segments)

    def numbers_of(self, key: Key) -> Sequence[int]:
        return self._numbers.get(key, ())

    def numbers_of_all(self, keys: Iterable[Key]) -> list[int]:
        return [number for key in dict.fromkeys(keys) for number in self._numbers.get(key, ())]

    def expired(self, now: int) -> list[int]:
        return [number for segment in self._segments for number in segment.expired(now)]

    def rows(self, numbers: Sequence[int]) -> pa.Table:
        """In the order of the numbers."""
        parts, places = [], []
        for segment, places_asked, indexes in self._by_segment(numbers):
            parts.append(segment.rows.take(from_numpy(indexes)))
            places.append(places_asked)
        if not parts:
            return self._no_rows
        return pa.concat_tables(parts).take(from_numpy(np.argsort(np.concatenate(places))))

    def all_rows(self) -> pa.Table:
        return pa.concat_tables([self._no_rows, *(where(segment.rows, segment.is_live) for segment in self._segments)])

    def _by_segment(self, numbers: Sequence[int]) -> Iterator[tuple[_Segment, np.ndarray, np.ndarray]]:
        """Each segment that has some of the rows, with their places among the numbers, and in the segment."""
        if not len(numbers):
            return
        wanted = np.asarray(numbers, np.int64)
        owners = np.searchsorted([segment.first_number for segment in self._segments], wanted, side="right") - 1
        by_owner = np.argsort(owners, kind="stable")
        for places in np.split(by_owner, np.flatnonzero(np.diff(owners[by_owner])) + 1):
            segment = self._segments[owners[places[0]]]
            yield segment, places, wanted[places] - segment.first_number

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        self._segments.append(_Segment(self.next_number, rows.combine_chunks()))
        for number, key in enumerate(keys_of(rows, self._key_count), self.next_number):
            self._numbers.setdefault(key, []).append(number)
        self.next_number += len(rows)

    def remove(self, numbers: Sequence[int]) -> None:
        unwanted = set(numbers)
        for key in set(keys_of(self.rows(numbers), self._key_count)):
            self._numbers[key] = [number for number in self._numbers[key] if number not in unwanted]
            if not self._numbers[key]:
                del self._numbers[key]
        for segment, _, indexes in self._by_segment(numbers):
            segment.is_live[indexes] = False
            segment.live_count -= len(indexes)
        self._segments = [segment for segment in self._segments if segment.live_count]
