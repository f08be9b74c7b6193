"""The methods that are for streams."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.sql import types as t
from engine.sql.builtins.dates import parse_interval
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.frame.rows import columns_in_subset
from engine.sql.plan.streaming_nodes import Deduplicate, Watermark
from engine.sql.values.text import MICROSECONDS

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def microseconds_in(duration: str) -> int:
    """Of a text such as "10 minutes". As in Spark, a month counts as 31 days."""
    interval = parse_interval(duration)
    is_months = isinstance(interval.type, t.YearMonthIntervalType)
    if interval.value < 0:
        raise IllegalArgumentException(f"A duration cannot be negative, as {duration!r} is.")
    return interval.value * 31 * MICROSECONDS["day"] if is_months else interval.value


def withWatermark(frame: DataFrame, eventTime: str, delayThreshold: str) -> DataFrame:
    """Say how late a stream's rows may come, such as "10 minutes" behind the latest time yet seen in that column.

    Windows that end before then are closed, and their state is freed. It does nothing to what is not a stream.
    """
    column = frame._attribute(eventTime)
    if column.type != t.TIMESTAMP:
        raise AnalysisException(
            f"[EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE] `{eventTime}` is {column.type.simpleString()}. "
            "Make it a timestamp, as with to_timestamp."
        )
    delay = microseconds_in(delayThreshold)
    return frame._derive(Watermark(frame._plan, column, delay) if frame.isStreaming else frame._plan)


def dropDuplicatesWithinWatermark(frame: DataFrame, subset: Sequence[str] | None = None) -> DataFrame:
    """As `dropDuplicates`, but a stream remembers each key only for the delay of its watermark."""
    if not frame.isStreaming:
        raise AnalysisException("dropDuplicatesWithinWatermark is only for a stream. Use dropDuplicates.")
    return frame._derive(Deduplicate(frame._plan, columns_in_subset(frame, subset), is_within_watermark=True))
