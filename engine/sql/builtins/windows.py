"""Functions that work only over a window."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins.registry import apply, builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import numeric
from engine.sql.expressions.typed import AggregateCall, Expr, Frame

_SO_FAR = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"


def _ranking(*, name: str, kind: t.DataType) -> Expr:
    frame = _SO_FAR.replace("ROWS", "RANGE") if name == "cume_dist" else _SO_FAR
    return AggregateCall(f"{name}()$w", None, kind, False, []).changed(
        function=name, fixed_frame=frame, ranks_peers_alike=name != "row_number"
    )


for _name, _kind in {"row_number": t.INT, "cume_dist": t.DOUBLE}.items():
    builtin(_name)(partial(_ranking, name=_name, kind=_kind))
for _name, _kind in {"rank": t.INT, "dense_rank": t.INT, "percent_rank": t.DOUBLE}.items():
    builtin(_name, label="{NAME}()")(partial(_ranking, name=_name, kind=_kind))


def _positive(number: Expr, what: str) -> int:
    value = b.value_of(number, what) or 0
    if value < 1:
        raise AnalysisException(f"[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] {what} must be at least 1.")
    return value


@builtin("ntile", t.INT, defaults=[1])
def ntile(buckets: Expr) -> Expr:
    count = b.literal(_positive(buckets, "The number of buckets"))
    return AggregateCall("ntile($0)$w", None, t.INT, False, [count]).changed(function="ntile", fixed_frame=_SO_FAR)


def _ignore_nulls_sql(ignore_nulls: Expr) -> str:
    return " IGNORE NULLS" if b.value_of(ignore_nulls, "ignoreNulls") else ""


def _lag_or_lead(value: Expr, offset: Expr, default: Expr, ignore_nulls: Expr, *, name: str) -> Expr:
    rows = b.value_of(offset, "The offset")
    call = AggregateCall(
        f"{name}($0, $1, $2{_ignore_nulls_sql(ignore_nulls)})$w",
        None,
        value.type,
        True,
        [value, offset, cast(default, value.type)],
    )
    step = -rows if name == "lag" else rows
    edges = None if _ignore_nulls_sql(ignore_nulls) else Frame("ROWS", step, step)  # past NULLs it may read any row
    return call.changed(fixed_frame=f"ROWS BETWEEN {step} FOLLOWING AND {step} FOLLOWING", fixed_edges=edges)


for _name in ("lag", "lead"):
    builtin(_name, None, t.INT, None, t.BOOLEAN, defaults=[1, None, False], label="{name}({0}, {1}, {2})")(
        partial(_lag_or_lead, name=_name)
    )


def _nth_label(_: str, value: str, offset: str, ignore_nulls: str) -> str:
    suffix = " ignore nulls" if ignore_nulls == "true" else ""
    return f"nth_value({value}, {offset}){suffix}"


@builtin("nth_value", None, t.INT, t.BOOLEAN, defaults=[False], label=_nth_label)
def nth_value(value: Expr, offset: Expr, ignore_nulls: Expr) -> Expr:
    sql = f"nth_value($0, {_positive(offset, 'The offset')}{_ignore_nulls_sql(ignore_nulls)})$w"
    return AggregateCall(sql, None, value.type, True, [value])


@builtin("counter_diff", numeric, t.TIMESTAMP)
def counter_diff(value: Expr, start: Expr | None = None) -> Expr:
    """How much a counter has grown since its last reading. It is NULL if the counter has been reset since."""

    def at_last_reading(column: Expr) -> Expr:
        return apply("lag", column, 1, None, True)

    negative = "error('[COUNTER_DIFF_NEGATIVE_COUNTER_VALUE] A counter cannot be ' || $0 || '.')"
    cases = f"WHEN $0 IS NULL THEN NULL WHEN $0 < 0 THEN {negative}"
    operands = [value, at_last_reading(value)]
    if start:
        earlier = "error('[COUNTER_DIFF_START_TIME_DECREASED] A counter cannot start before it last did.')"
        cases += f" WHEN $2 < ($3).f0 THEN {earlier} WHEN $2 > ($3).f0 THEN NULL"
        operands += [start, at_last_reading(b.unless_null(value, b.struct_of([("start", start)])))]
    growth = b.formula(f"CASE {cases} WHEN $0 >= $1 THEN $0 - $1 END", value.type, *operands, nullable=True)
    return growth.changed(fixed_frame=_SO_FAR)
