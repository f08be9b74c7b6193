"""How a file of text writes dates and timestamps."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, tzinfo

import pyarrow as pa

from engine.sql import types as t
from engine.sql.conf import session_zone, zone_named
from engine.sql.sources.options import Options
from engine.sql.values import time_formatting, time_parsing, time_patterns, times

_DATE = "yyyy-MM-dd"
_CLOCK = "yyyy-MM-dd'T'HH:mm:ss.SSS"
_INSTANT = _CLOCK + "XXX"


@dataclass(frozen=True)
class TimeFormat:
    zone: tzinfo
    date_pattern: str | None
    timestamp_pattern: str | None

    @classmethod
    def of(cls, options: Options) -> TimeFormat:
        zone_name = options.text("timeZone")
        zone = zone_named(zone_name) if zone_name else session_zone()
        return cls(zone, options.text("dateFormat"), options.text("timestampFormat"))

    def read(self, kind: t.DataType, text: str) -> date:
        """A date or a datetime. It raises ValueError if the text is neither."""
        value = self._read_date(text) if kind == t.DATE else self._read_timestamp(kind, text)
        if value is None:
            raise ValueError(text)
        return value

    def _read_date(self, text: str) -> date | None:
        if not self.date_pattern:
            return times.parse_date(text)
        moment = time_patterns.parse_by_pattern(None, False, text, self.date_pattern)
        return moment.date() if moment else None

    def _read_timestamp(self, kind: t.DataType, text: str) -> date | None:
        if kind != t.TIMESTAMP:
            return times.parse_timestamp(None, text)
        if self.timestamp_pattern:
            return time_patterns.parse_by_pattern(self.zone, False, text, self.timestamp_pattern)
        return times.parse_timestamp(self.zone, text)

    def read_all(self, kind: t.DataType, texts: pa.Array) -> pa.Array:
        """As `read`, for a whole column, with NULL for the texts that cannot be read."""
        if kind == t.DATE:
            if not self.date_pattern:
                return time_parsing.parse_dates(texts)
            return time_parsing.parse_by_pattern(None, False, texts, self.date_pattern).cast(pa.date32())
        if kind != t.TIMESTAMP:
            return time_parsing.parse_timestamps(None, texts)
        if self.timestamp_pattern:
            return time_parsing.parse_by_pattern(self.zone, False, texts, self.timestamp_pattern)
        return time_parsing.parse_timestamps(self.zone, texts)

    def write_all(self, kind: t.DataType, values: pa.Array) -> pa.Array:
        if kind == t.DATE:
            return time_formatting.format_by_pattern(None, values, self.date_pattern or _DATE)
        if kind == t.TIMESTAMP_NTZ:
            return time_formatting.format_by_pattern(None, values, _CLOCK)
        return time_formatting.format_by_pattern(self.zone, values, self.timestamp_pattern or _INSTANT)
