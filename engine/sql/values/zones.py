"""Moving a whole column between instants and the time on a zone's clocks.

A zone is a list of periods, in each of which its offset from UTC stays the same. A binary search finds each row's.
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.sql.conf import zone_named
from engine.sql.values.time_arrays import DAY, SECOND, array_of, has_value, microseconds_of, rows_by_value

_BEFORE_ANY_CHANGE = int(datetime(1800, 1, 1, tzinfo=UTC).timestamp()) * SECOND
# From here on clocks change only by yearly rules, and those repeat when the calendar does, every 400 years.
_ONLY_YEARLY_RULES = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp()) * SECOND
_CALENDAR_CYCLE = 146_097 * DAY
_PROBE_SECONDS = 3 * 86_400  # no zone has changed its clocks twice within three days
_ERA_SECONDS = 128 * _PROBE_SECONDS  # periods are worked out for this long at a time, when a row needs them


class Periods(NamedTuple):
    """In order, and in microseconds."""

    first_instants: np.ndarray
    first_clock_times: np.ndarray
    offsets: np.ndarray


def to_clock(zone: tzinfo, instants: np.ndarray) -> np.ndarray:
    if isinstance(zone, timezone):
        return instants + _offset_at(zone, 0)
    keys, periods = _search_space(zone, instants)
    return instants + periods.offsets[periods.first_instants.searchsorted(keys, "right") - 1]


def to_instant(zone: tzinfo, clock_times: np.ndarray) -> np.ndarray:
    """As in Spark, a time that the clocks skip or show twice has the offset from before the change."""
    if isinstance(zone, timezone):
        return clock_times - _offset_at(zone, 0)
    keys, periods = _search_space(zone, clock_times)
    return clock_times - periods.offsets[periods.first_clock_times.searchsorted(keys, "right") - 1]


def period_starts(zone: tzinfo, instants: np.ndarray) -> np.ndarray:
    """For each instant, one that stands for its whole period: the zone has the same offset and name then."""
    keys, periods = _search_space(zone, instants)
    return periods.first_instants[periods.first_instants.searchsorted(keys, "right") - 1]


def shifted(towards_clock: bool, zone: tzinfo, moments: pa.Array) -> pa.Array:
    """`to_clock`, or else `to_instant`, of an Arrow array."""
    shift = to_clock if towards_clock else to_instant
    return array_of(shift(zone, microseconds_of(moments)), has_value(moments))


def shifted_by_name(towards_clock: bool, moments: pa.Array, zone_names: pa.Array) -> pa.Array:
    """The same, where each row names its own zone."""
    shift = to_clock if towards_clock else to_instant
    result = microseconds_of(moments).copy()
    is_present = has_value(moments) & has_value(zone_names)
    for name, rows in rows_by_value(zone_names):
        if is_present[rows].any():
            result[rows] = shift(zone_named(name), result[rows])
    return array_of(result, is_present)


def _search_space(zone: tzinfo, moments: np.ndarray) -> tuple[np.ndarray, Periods]:
    """The moments, with very early and very late ones moved to where the offset is the same, and periods for all."""
    if not len(moments):
        return moments, _periods(zone, 0, 0)
    earliest, latest = int(moments.min()), int(moments.max())
    if earliest < _BEFORE_ANY_CHANGE or latest >= _ONLY_YEARLY_RULES + _CALENDAR_CYCLE:
        moments = np.maximum(moments, _BEFORE_ANY_CHANGE)
        whole_cycles = np.maximum(moments - _ONLY_YEARLY_RULES, 0) // _CALENDAR_CYCLE
        return _search_space(zone, moments - whole_cycles * _CALENDAR_CYCLE)
    era = _ERA_SECONDS * SECOND
    # A day's margin, since the time on a clock may be that far from its instant.
    return moments, _periods(zone, (earliest - DAY) // era, (latest + DAY) // era)


@lru_cache(1024)
def _periods(zone: tzinfo, first_era: int, last_era: int) -> Periods:
    starts = [first_era * _ERA_SECONDS]
    for era in range(first_era, last_era + 1):
        starts += _changes(zone, era)
    first_instants = np.array(starts) * SECOND
    offsets = np.array([_offset_at(zone, start) for start in starts])
    offsets_before = np.concatenate([offsets[:1], offsets[:-1]])
    return Periods(first_instants, first_instants + np.maximum(offsets, offsets_before), offsets)


@cache
def _changes(zone: tzinfo, era: int) -> list[int]:
    """The seconds at which the zone's offset or name changes. `zoneinfo` does not list them, so we look for them."""
    probes = range(era * _ERA_SECONDS, (era + 1) * _ERA_SECONDS + 1, _PROBE_SECONDS)
    states = [_state_at(zone, second) for second in probes]
    steps = zip(probes, states, states[1:])
    return [_change_after(zone, second) for second, state, next_state in steps if state != next_state]


def _change_after(zone: tzinfo, second: int) -> int:
    old_state = _state_at(zone, second)
    before, after = second, second + _PROBE_SECONDS
    while after - before > 1:
        middle = (before + after) // 2
        if _state_at(zone, middle) == old_state:
            before = middle
        else:
            after = middle
    return after


def _state_at(zone: tzinfo, second: int) -> tuple[timedelta | None, str | None]:
    moment = datetime.fromtimestamp(second, zone)
    return moment.utcoffset(), moment.tzname()


def _offset_at(zone: tzinfo, second: int) -> int:
    offset = datetime.fromtimestamp(second, zone).utcoffset()
    assert offset is not None
    return offset // timedelta(microseconds=1)
