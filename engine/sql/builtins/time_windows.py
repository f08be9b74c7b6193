"""Functions that put times into spans, to group by."""

from __future__ import annotations

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.dates import clock, parse_interval
from engine.sql.builtins.kernels import known
from engine.sql.builtins.registry import apply, builtin
from engine.sql.errors import AnalysisException, ParseException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import coerced, mismatch
from engine.sql.expressions.typed import Expr, Generator
from engine.sql.types import LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ
from engine.sql.values.text import MICROSECONDS

SESSION = "session_window"


@builtin("window", TIMESTAMP, STRING, label="window")
def time_window(moment: Expr, length: Expr, slide: Expr | None = None, offset: Expr | None = None) -> Expr:
    """A row for each window that holds the moment."""
    durations = (length, slide or length, offset or b.literal("0 days"))
    spans = [parse_interval(b.value_of(duration, "A window's duration")) for duration in durations]
    size, step, shift = (span.value for span in spans)
    if any(not isinstance(span.type, t.DayTimeIntervalType) for span in spans) or not abs(shift) < step <= size:
        raise ParseException(
            "A window's slide must be no longer than it, and its start less than that. Months cannot be used."
        )
    last_start = f"epoch_us($0) - ((epoch_us($0) - ({shift})) % {step} + {step}) % {step}"
    starts = formula(f"range({last_start}, epoch_us($0) - {size}, -{step})", t.ArrayType(LONG, False), moment)

    def window(start: Expr) -> Expr:
        ends = [formula(f"make_timestamp($0 + {added})", TIMESTAMP, start, nullable=True) for added in (0, size)]
        return b.struct_of([("window", b.struct_of(zip(["start", "end"], ends)))])

    return Generator(b.each(starts, window), "window")


def _gap_of(text: str) -> int:
    gap = parse_interval(text)
    if not isinstance(gap.type, t.DayTimeIntervalType):
        raise ParseException(f"[INVALID_INTERVAL_FORMAT] A session's gap cannot be in months, as {text!r} is.")
    return gap.value


def _gaps_of(texts: pa.Array) -> pa.Array:
    from engine.sql.sources.text_columns import for_each_distinct  # slow to import

    return for_each_distinct(_gap_of, pa.int64(), texts)


@builtin(SESSION, TIMESTAMP, None, label=SESSION)
def session_window(moment: Expr, gap: Expr) -> Expr:
    """The session that a row would have by itself, or none if its gap is not positive. Grouping merges them."""
    if isinstance(known(gap), str):
        gap = b.constant(_gap_of(known(gap)), t.DAY_TIME)
    elif gap.type == STRING:
        gap = b.in_arrow(_gaps_of, t.DAY_TIME, gap)
    ends = formula("[$0]", t.ArrayType(TIMESTAMP), apply("+", moment, gap))
    ends = formula("list_filter($0, lambda last: last > $1)", ends.type, ends, moment)

    def session(end: Expr) -> Expr:
        return b.struct_of([(SESSION, b.struct_of([("start", moment.changed(nullable=True)), ("end", end)]))])

    return Generator(b.each(ends, session).changed(length=1), SESSION)


@builtin("window_time")
def window_time(window: Expr) -> Expr:
    if not isinstance(window.type, t.StructType) or window.type.names != ["start", "end"]:
        raise mismatch(window, "a column from window()")
    end = b.field_of(window, 1)
    return formula("$0 - to_microseconds(1)", end.type, end)


def _bucket_label(name: str, size: str, moment: str, origin: str = "TIMESTAMP '1970-01-01 00:00:00'") -> str:
    return f"{name}({size}, {moment}, {origin})"


@builtin("time_bucket", label=_bucket_label)
def time_bucket(size: Expr, moment: Expr, origin: Expr | None = None) -> Expr:
    """Whole days and months are counted on the local calendar, and shorter buckets in elapsed time."""
    if not isinstance(size.type, t.IntervalType):
        raise mismatch(size, "an interval")
    step = b.value_of(size, "A bucket's size")
    if step is None or step <= 0:
        raise AnalysisException("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] A bucket's size must be positive.")
    kind = TIMESTAMP_NTZ if moment.type == TIMESTAMP_NTZ else TIMESTAMP
    moment, origin = coerced(moment, kind), coerced(origin or b.literal("1970-01-01"), kind)
    is_months = isinstance(size.type, t.YearMonthIntervalType)
    if is_months or step % MICROSECONDS["day"] == 0:
        moment, origin = clock(moment), clock(origin)
    if is_months:
        months = "date_diff('month', $1, $0)"
        passed = f"({months} - CASE WHEN $1 + to_months({months}) > $0 THEN 1 ELSE 0 END)"
    else:
        passed = "(epoch_us($0) - epoch_us($1))"
    whole_buckets = f"{passed} - ({passed} % {step} + {step}) % {step}"
    start = formula(
        f"$1 + {'to_months' if is_months else 'to_microseconds'}({whole_buckets})", moment.type, moment, origin
    )
    return cast(start, kind)
