"""Functions that read and write times by a pattern.

DuckDB does the usual patterns and values, a NumPy kernel does the others, and that leaves Python only the odd rows.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from functools import partial

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.dates import clock, now
from engine.sql.builtins.registry import builtin
from engine.sql.conf import in_effect, is_ansi, session_zone
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import TIMES, coerced, coerced_to_one_of
from engine.sql.expressions.typed import Constant, Expr
from engine.sql.types import DATE, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ
from engine.sql.values import duckdb_patterns, time_arrays, time_formatting, time_parsing, time_patterns
from engine.sql.values.layout import from_numpy

DEFAULT_PATTERN = "yyyy-MM-dd HH:mm:ss"


def _same_for_all_rows(pattern: Expr) -> str | None:
    return pattern.value if isinstance(pattern, Constant) else None


def _for_each_pattern(
    kernel: Callable[[pa.Array, str], pa.Array], kind: pa.DataType, values: pa.Array, patterns: pa.Array
) -> pa.Array:
    parts = []
    for pattern, rows in time_arrays.rows_by_value(patterns):
        parts.append((rows, kernel(values.take(from_numpy(rows)), pattern)))
    return time_arrays.scattered(parts, len(values), kind)


# Writing


@builtin("date_format", None, STRING)
def format_time(moment: Expr, pattern: Expr) -> Expr:
    zone = None if moment.type == TIMESTAMP_NTZ else session_zone()
    stored = coerced(moment, TIMESTAMP) if zone else moment
    text = _same_for_all_rows(pattern)
    if text is None:
        return b.in_arrow(_format_by_own_patterns, STRING, stored, pattern, fixed=(zone,))
    duckdb_pattern = duckdb_patterns.for_writing(text)
    if duckdb_pattern is None:
        return b.in_arrow(_format, STRING, stored, fixed=(zone, text))

    def write(clock_time: Expr) -> Expr:
        by_kernel = b.in_arrow(_format, STRING, clock_time, fixed=(None, text)).changed(may_raise=False)
        has_odd_year = "$0 < TIMESTAMP '0001-01-01' OR $0 >= TIMESTAMP '10000-01-01'"  # Spark gives these a sign
        sql = f"CASE WHEN {has_odd_year} THEN $1 ELSE strftime($0, $2) END"
        return formula(sql, STRING, clock_time, by_kernel, duckdb_pattern, may_raise=False)

    return b.once(clock(stored), write)


def _format(zone: tzinfo | None, pattern: str, moments: pa.Array) -> pa.Array:
    return time_formatting.format_by_pattern(zone, moments, pattern)


def _format_by_own_patterns(zone: tzinfo | None, moments: pa.Array, patterns: pa.Array) -> pa.Array:
    return _for_each_pattern(partial(time_formatting.format_by_pattern, zone), pa.string(), moments, patterns)


@builtin("from_unixtime", LONG, STRING, defaults=[DEFAULT_PATTERN])
def from_unixtime(seconds: Expr, pattern: Expr) -> Expr:
    return format_time(cast(seconds, TIMESTAMP), pattern)


# Reading


def parse_time(value: Expr, pattern: Expr | None = None, *, kind: t.DataType, is_try: bool = False) -> Expr:
    is_seconds = pattern is None and kind == TIMESTAMP and isinstance(value.type, t.NumericType)
    if not is_seconds:
        value = coerced_to_one_of(value, STRING, *TIMES)
    if pattern is None or value.type != STRING:
        return cast(value, kind, is_try).changed(nullable=True)
    zone = None if kind == TIMESTAMP_NTZ else session_zone()

    def read(text: Expr) -> Expr:
        result = _time_or_null(text, pattern, zone)
        if is_try or not is_ansi():
            return result
        advice = "'. Use try_to_timestamp or try_to_date to get NULL for such values."
        complaint = "'[CANNOT_PARSE_TIMESTAMP] The text ''' || $1 || ''' does not fit the pattern ''' || $2 || $3"
        sql = f"coalesce($0, CASE WHEN $1 || $2 IS NOT NULL THEN error({complaint}) END)"
        return formula(sql, result.type, result, text, pattern, advice)

    return cast(b.once(value, read), kind).changed(nullable=True)


def _time_or_null(text: Expr, pattern: Expr, zone: tzinfo | None) -> Expr:
    kind = TIMESTAMP if zone else TIMESTAMP_NTZ
    lenient = str(in_effect().get("spark.sql.legacy.timeParserPolicy")).upper() == "LEGACY"
    pattern_text = _same_for_all_rows(pattern)
    if pattern_text is None:
        return b.in_arrow(_parse_by_own_patterns, kind, text, pattern, fixed=(zone, lenient))
    any_form = time_patterns.regex_for(pattern_text, lenient).pattern  # it refuses a bad pattern
    by_kernel = b.in_arrow(_parse, kind, text, fixed=(zone, lenient, pattern_text)).changed(may_raise=False)
    reading = duckdb_patterns.for_reading(pattern_text)
    if reading is None or (reading.has_offset and not zone):
        return by_kernel

    if reading.has_offset:  # DuckDB then gives a type of its own, which a cast would move to this machine's zone
        without_z = "CASE WHEN ends_with($0, 'Z') THEN left($0, -1) || '+00' ELSE $0 END"
        sql = f"make_timestamp(epoch_us(try_strptime({without_z}, $1)))"
        by_duckdb = formula(sql, TIMESTAMP, text, reading.pattern, may_raise=False)
    else:
        clock_time = formula("try_strptime($0, $1)", TIMESTAMP_NTZ, text, reading.pattern, may_raise=False)
        by_duckdb = b.instant_of(clock_time) if zone else clock_time
    sql = "CASE WHEN regexp_full_match($0, $1) THEN $2 WHEN regexp_full_match($0, $3) THEN $4 END"
    return formula(sql, kind, text, reading.usual_form, by_duckdb, f"(?is){any_form}", by_kernel, may_raise=False)


def _parse(zone: tzinfo | None, lenient: bool, pattern: str, texts: pa.Array) -> pa.Array:
    return time_parsing.parse_by_pattern(zone, lenient, texts, pattern)


def _parse_by_own_patterns(zone: tzinfo | None, lenient: bool, texts: pa.Array, patterns: pa.Array) -> pa.Array:
    kernel = partial(time_parsing.parse_by_pattern, zone, lenient)
    return _for_each_pattern(kernel, time_arrays.TIMESTAMP, texts, patterns)


for _name, _kind in {
    "date": DATE,
    "timestamp": TIMESTAMP,
    "timestamp_ltz": TIMESTAMP,
    "timestamp_ntz": TIMESTAMP_NTZ,
}.items():
    builtin(f"to_{_name}", None, STRING)(partial(parse_time, kind=_kind))
    builtin(f"try_to_{_name}", None, STRING)(partial(parse_time, kind=_kind, is_try=True))


def _unix_label(name: str, value: str = "current_timestamp()", pattern: str = DEFAULT_PATTERN) -> str:
    return f"{name}({value}, {pattern})"


@builtin("unix_timestamp to_unix_timestamp", None, STRING, label=_unix_label)
def unix_timestamp(value: Expr | None = None, pattern: Expr | None = None) -> Expr:
    """Unlike a cast, it rounds a time before 1970 toward zero."""
    value = value or now()
    moment = parse_time(value, pattern or b.literal(DEFAULT_PATTERN), kind=TIMESTAMP) if value.type == STRING else value
    return formula("epoch_us($0) // 1000000", LONG, coerced(moment, TIMESTAMP), may_raise=False)
