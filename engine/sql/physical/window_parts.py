"""How a window function over all the rows is put together, when the rows are sorted into several partitions.

A ranking or a running total is computed within each partition, and then corrected by totals of the other partitions.
A sliding frame needs no correction, but each partition must be lent the rows that lie next to it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.moments import POOLED_VARIANCE
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, Frame, SortKey, WindowCall

MOST_LENT_ROWS = 100_000
_RANKINGS = ("row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile")
# The result for two runs of rows, from that for the earlier ($0) and that for the later ($1). Either may be NULL.
_JOINED = {
    "count": "coalesce($0, 0) + coalesce($1, 0)",
    "sum": "coalesce($0 + $1, $0, $1)",
    "product": "coalesce($0 * $1, $0, $1)",
    "min": "least($0, $1)",
    "max": "greatest($0, $1)",
    "bool_and": "least($0, $1)",
    "bool_or": "greatest($0, $1)",
    "bit_and": "coalesce($0 & $1, $0, $1)",
    "bit_or": "coalesce($0 | $1, $0, $1)",
    "bit_xor": "coalesce(xor($0, $1), $0, $1)",
    "first": "coalesce($0, $1)",
    "last": "coalesce($1, $0)",
    "variance": POOLED_VARIANCE,
}


class Others(NamedTuple):
    """An aggregate's result over the partitions before a row's own, over its own, and over those after."""

    before: Attribute
    own: Attribute
    after: Attribute


def counts_rows(call: WindowCall) -> bool:
    """If not, rows that are equal in the order have one result, and must be in one partition."""
    if call.edges:
        return call.edges.unit == "ROWS"
    return not call.frame.startswith("RANGE") and not call.call.ranks_peers_alike


def is_sliding(call: WindowCall) -> bool:
    frame = call.edges
    if frame is None or frame.start is None or frame.end is None:
        return False
    return frame.unit == "RANGE" or max(abs(frame.start), abs(frame.end)) <= MOST_LENT_ROWS


def is_running(call: WindowCall) -> bool:
    """Whether its frame has all or none of every other partition's rows, and their totals are enough."""
    if call.call.function in _RANKINGS:
        return True
    frame = call.edges
    if frame is None or call.call.function not in _JOINED:
        return False
    beside = 1 if frame.unit == "ROWS" else 0  # the frame may stop just short of the row itself
    if frame.start is None:
        return frame.end in (None, 0, -beside)
    return frame.end is None and frame.start in (0, beside)


def is_grand_total(call: WindowCall) -> bool:
    return not call.order and call.edges == Frame("ROWS", None, None) and call.call.merge is not None


def over_earlier_and_later(total: AggregateCall, own: Expr, partition: Expr) -> tuple[Expr, Expr]:
    """In a table that has a row for each partition, the totals of the rows before and of the rows after."""

    def joined(frame: str) -> Expr:
        listing = AggregateCall("list($0)$w", None, t.ArrayType(own.type), True, [own])
        pair = b.function_of([(own.type, True)] * 2, lambda earlier, later: _joined(total, earlier, later))
        return b.formula("list_reduce($0, $1)", own.type, WindowCall(listing, [], [SortKey(partition)], frame), pair)

    before = joined("ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING")
    return before, joined("ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING")


def _joined(total: AggregateCall, earlier: Expr, later: Expr) -> Expr:
    return b.formula(_JOINED[total.function], total.type, earlier, later)


def corrected(call: WindowCall, origin: Attribute, others: Callable[[Any], Others]) -> Expr:
    """A running function, in terms of window functions within a partition and of the `others` of some aggregates."""
    if call.call.function in _RANKINGS:
        return _corrected_ranking(call, others)
    assert call.edges
    total = _total_of_partition(call, origin)
    parts: list[Expr] = [call]
    if call.edges.start is None:
        parts.insert(0, others(total).before)
    if call.edges.end is None:
        parts.append(others(total).after)
    return reduce(lambda earlier, later: _joined(total, earlier, later), parts)


def _total_of_partition(window: WindowCall, origin: Attribute) -> AggregateCall:
    call = window.call
    if call.function not in ("first", "last"):
        return call
    keys: list[Any] = [*window.order, SortKey(origin)]
    directed = ", ".join(f"${index}, '{key.direction}'" for index, key in enumerate(keys))
    place = b.formula(f"CAST(create_sort_key({directed}, '', 'ASC NULLS FIRST') AS BLOB)", t.BINARY, *_values(keys))
    template = "arg_min($0, $1)$w" if call.function == "first" else "arg_max($0, $1)$w"
    return call.changed(template=template, children=(call.children[0], place, *call.children[1:]))


def _values(keys: Any) -> list[Expr]:
    return [key.children[0] for key in keys]


def _corrected_ranking(call: WindowCall, others: Callable[[Any], Others]) -> Expr:
    def within(function: Any, frame: str = "") -> Expr:
        return WindowCall(function, [], call.order, frame)

    def plus(earlier: Expr, own: Expr) -> Expr:
        return b.formula("coalesce($0, 0) + $1", t.LONG, earlier, own)

    counts = others(apply("count", 1))
    row_count = b.formula("coalesce($0, 0) + $1 + coalesce($2, 0)", t.LONG, *counts)
    match call.call.function:
        case "dense_rank":
            key = b.struct_of(("key", value) for value in _values(call.order))
            different = AggregateCall("count(DISTINCT $0)$w", None, t.LONG, False, [key]).changed(function="count")
            return b.formula("$0", call.type, plus(others(different).before, call))
        case "percent_rank":
            rank = plus(counts.before, within(apply("rank")))
            return b.formula("($0 - 1) / greatest($1 - 1, 1)", call.type, rank, row_count)
        case "cume_dist":
            so_far = within(apply("count", 1), "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")
            return b.formula("$0 / $1", call.type, plus(counts.before, so_far), row_count)
        case "ntile":
            return _tile(plus(counts.before, within(apply("row_number"))), row_count, call.children[0])
    return b.formula("$0", call.type, plus(counts.before, call))


def _tile(row_number: Expr, row_count: Expr, tiles: Expr) -> Expr:
    """The rows that are left over go to the first tiles, one to each."""
    size, larger = "($1 // $2)", "($1 % $2)"
    in_larger = f"($0 - 1) // ({size} + 1)"
    in_smaller = f"($0 - 1 - {larger}) // {size}"
    sql = f"1 + CASE WHEN $0 <= {larger} * ({size} + 1) THEN {in_larger} ELSE {in_smaller} END"
    return b.formula(sql, t.INT, row_number, row_count, tiles)
