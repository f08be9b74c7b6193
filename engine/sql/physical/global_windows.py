"""Planning a window without PARTITION BY, over more rows than one task should hold.

The rows are shuffled into ranges of the window's order, as for a sort. Each task computes the window over its own
range, and is told the little that it needs of the others. `window_parts` says what that is for each function.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey, WindowCall
from engine.sql.physical import operators as p
from engine.sql.physical import window_parts as parts
from engine.sql.physical.partitioning import Slice
from engine.sql.plan import nodes as n
from engine.sql.plan.estimates import Estimate
from engine.sql.plan.nodes import Item, columns_of, kept
from engine.sql.plan.selecting import extracted

if TYPE_CHECKING:
    from engine.sql.physical.planner import Planner


def is_worth_splitting(planner: Planner, rows: p.Operator, calls: Sequence[Any]) -> bool:
    if calls[0][1].partition or rows.estimate.most_size <= planner.exchanges.settings.partition_bytes:
        return False
    return all(parts.is_grand_total(call) or parts.is_running(call) or parts.is_sliding(call) for _, call in calls)


def plan_global_window(planner: Planner, window: n.Window, rows: p.Operator, calls: Sequence[Any]) -> p.Operator:
    """The rows, with a column for each of the calls, and others that were needed on the way."""
    totals = []
    by_order = defaultdict(list)
    for column, call in calls:
        if parts.is_grand_total(call):
            totals.append((column, call.call))
        else:
            by_order[call.order].append((column, call))
    if totals:
        one_row = planner.aggregate(n.Aggregate(window.child, [], totals), rows)
        rows = _joined(planner, rows, one_row, b.TRUE)
    if not by_order:
        return rows
    # Rows that the order leaves equal stay in the order in which they came.
    origin = Attribute("origin", t.LONG, nullable=False)
    rows = _with_columns(planner, rows, [(origin, apply("monotonically_increasing_id"))])
    last_order = calls[-1][1].order  # in which the rows come out
    for order in sorted(by_order, key=lambda order: order == last_order):
        rows = _RangedWindow(planner, order, origin).planned(rows, by_order[order])
    return rows


class _RangedWindow:
    """The calls that have one order."""

    def __init__(self, planner: Planner, order: Sequence[Any], origin: Attribute) -> None:
        self._planner, self._exchanges = planner, planner.exchanges
        self._order, self._origin = order, origin
        self._full_order = [*order, SortKey(origin)]
        self._partition = Attribute("partition", t.INT, nullable=False)

    def planned(self, rows: p.Operator, calls: Sequence[Any]) -> p.Operator:
        may_part_equals = all(parts.counts_rows(call) for _, call in calls)
        ranged = self._exchanges.adapted(rows, "range", self._full_order if may_part_equals else self._order)
        is_small = ranged.estimate.most_size <= self._exchanges.settings.partition_bytes
        if is_small and isinstance(ranged, p.Exchange):
            ranged = self._exchanges.sliced(ranged, [Slice(range(ranged.shuffle.buckets))])
        if ranged.partitioning.count == 1:
            return self._within_partitions(ranged, calls)

        ranged = _with_columns(self._planner, ranged, [(self._partition, apply("spark_partition_id"))])
        result = ranged
        if sliding := [(column, call) for column, call in calls if parts.is_sliding(call)]:
            result = self._with_sliding(ranged, sliding)
        if running := [(column, call) for column, call in calls if not parts.is_sliding(call)]:
            result = self._with_running(result, ranged, running)
        return self._planner.rows.narrowed(result, [*rows.output, *columns_of(calls)])

    def _within_partitions(self, rows: p.Operator, calls: Sequence[Any]) -> p.Operator:
        def with_ties_broken(call: WindowCall) -> WindowCall:
            return WindowCall(call.call, [], self._full_order, call.frame) if parts.counts_rows(call) else call

        items = [(column, with_ties_broken(call)) for column, call in calls]
        output = [*rows.output, *columns_of(calls)]
        estimate = self._planner.estimator.reshaped(rows.estimate, rows.output, output)
        return p.Window([rows], output, estimate, rows.partitioning, items, self._full_order)

    # Rankings and running totals

    def _with_running(self, rows: p.Operator, ranged: p.Operator, calls: Sequence[Any]) -> p.Operator:
        wanted: dict[AggregateCall, parts.Others] = {}

        def others(total: AggregateCall) -> parts.Others:
            return wanted.setdefault(total, _columns_for(total))

        results, local = extracted([parts.corrected(call, self._origin, others) for _, call in calls], WindowCall)
        number, totals = self._totals_of_partitions(ranged, wanted)
        told = _joined(self._planner, self._within_partitions(rows, local), totals, apply("=", self._partition, number))
        return self._planner.rows.projected(told, [*kept(rows.output), *zip(columns_of(calls), results)])

    def _totals_of_partitions(
        self, ranged: p.Operator, wanted: dict[AggregateCall, parts.Others]
    ) -> tuple[Attribute, p.Operator]:
        """A row for each partition, with its number and the columns that are wanted."""
        number, table = self._each_partition(ranged, [(columns.own, total) for total, columns in wanted.items()])
        items: list[Item] = []
        for total, (before, own, after) in wanted.items():
            items += zip((before, after), parts.over_earlier_and_later(total, own, number))
        values, lists = extracted([value for _, value in items], WindowCall)
        table = self._exchanges.single(table, "to add up the totals of the partitions")
        window = p.Window([table], [*table.output, *columns_of(lists)], table.estimate, table.partitioning, lists)
        return number, self._planner.rows.projected(window, [*kept(table.output), *zip(columns_of(items), values)])

    def _each_partition(self, ranged: p.Operator, totals: Sequence[Item]) -> tuple[Attribute, p.Operator]:
        number = self._partition.renewed()
        output = [number, *columns_of(totals)]
        count = ranged.partitioning.count
        estimate = Estimate(count, count, self._planner.estimator.width(output))
        keys = [(number, self._partition)]
        return number, p.Aggregate([ranged], output, estimate, ranged.partitioning, keys, totals, is_partial=False)

    # Sliding frames, lag and lead

    def _with_sliding(self, ranged: p.Operator, calls: Sequence[Any]) -> p.Operator:
        """Each partition borrows the rows that its frames may reach. More than those do no harm."""
        frames = [call.edges for _, call in calls]
        reaches = list(dict.fromkeys(reach for frame in frames if frame.unit == "RANGE" for reach in frame.reaches))
        row_offsets = [offset for frame in frames if frame.unit == "ROWS" for offset in (frame.start, frame.end)]
        if reaches and any(row_offsets):  # a row that is lent for both reasons would count twice
            by_rows = [(column, call) for column, call in calls if call.edges.unit == "ROWS"]
            by_value = [(column, call) for column, call in calls if call.edges.unit == "RANGE"]
            return self._with_sliding(self._with_sliding(ranged, by_rows), by_value)

        lent = []
        if reaches:
            lent.append(self._lent_by_value(ranged, reaches))
        if (preceding := -min(row_offsets, default=0)) > 0:
            lent.append(self._lent_by_place(ranged, preceding, to_later=True))
        if (following := max(row_offsets, default=0)) > 0:
            lent.append(self._lent_by_place(ranged, following, to_later=False))
        if not lent:
            return self._within_partitions(ranged, calls)

        borrower = Attribute("borrower", t.INT)
        rows = _with_columns(self._planner, ranged, [(borrower, self._partition)])
        for addressed in lent:
            count = ranged.partitioning.count
            borrowed = self._exchanges.written(addressed, "number", addressed.output[-1:], count)
            rows = p.Append([rows, borrowed], rows.output, rows.estimate, rows.partitioning)
        rows = self._within_partitions(rows, calls)
        own = p.Filter([rows], rows.output, rows.estimate, rows.partitioning, apply("=", self._partition, borrower))
        return self._planner.rows.narrowed(own, [*ranged.output, *columns_of(calls)])

    def _lent_by_place(self, ranged: p.Operator, count: int, to_later: bool) -> p.Operator:
        """Each partition's last rows, for those that start less than `count` rows after it. Or else the reverse."""
        order = list(map(_reversed, self._full_order)) if to_later else self._full_order
        estimate = ranged.estimate.at_most(count * ranged.partitioning.count)
        ends = p.Limit([ranged], ranged.output, estimate, ranged.partitioning, count, 0, order, is_partial=True)

        row_count: Any = apply("count", 1)
        sizes = _columns_for(row_count)
        number, table = self._totals_of_partitions(ranged, {row_count: sizes})
        start = b.formula("coalesce($0, 0)", t.LONG, sizes.before if to_later else sizes.after)
        end = apply("+", start, sizes.own)
        lender, lender_end = number.renewed(), Attribute("end", t.LONG)
        lenders = self._planner.rows.projected(table, [(lender, number), (lender_end, end)])
        ends_with_place = _joined(self._planner, ends, lenders, apply("=", self._partition, lender))
        is_near = b.formula(f"$0 - $1 BETWEEN 0 AND {count - 1}", t.BOOLEAN, start, lender_end)
        addressed = _joined(self._planner, ends_with_place, table, is_near)
        return self._planner.rows.narrowed(addressed, [*ranged.output, number])

    def _lent_by_value(self, ranged: p.Operator, reaches: Sequence[str]) -> p.Operator:
        """The rows whose key is within reach of another partition's keys, for that partition."""
        key = self._order[0].children[0]
        lowest, highest = Attribute("lowest", key.type), Attribute("highest", key.type)
        number, table = self._each_partition(ranged, [(lowest, apply("min", key)), (highest, apply("max", key))])
        table = self._planner.rows.filtered(table, [apply("isnotnull", lowest)])
        start, end = Attribute("start", key.type), Attribute("end", key.type)
        limits = [(start, _farthest(lowest, "-", reaches)), (end, _farthest(highest, "+", reaches))]
        table = self._planner.rows.projected(table, [(number, number), *limits])
        sql = "$3 <> $4 AND $0 IS NOT NULL AND ($1 IS NULL OR $0 >= $1) AND ($2 IS NULL OR $0 <= $2)"
        is_near = b.formula(sql, t.BOOLEAN, key, start, end, self._partition, number)
        addressed = _joined(self._planner, ranged, table, is_near)
        return self._planner.rows.narrowed(addressed, [*ranged.output, number])


def _columns_for(total: AggregateCall) -> parts.Others:
    names = (f"{total.label} before", total.label, f"{total.label} after")
    return parts.Others(*[Attribute(name, total.type) for name in names])


def _farthest(key: Expr, sign: str, reaches: Sequence[str]) -> Expr:
    """The key, moved by the longest of the reaches. If that overflows it is NULL, which stands for no limit."""
    moved = ", ".join(f"$0 {sign} {reach}" for reach in reaches)
    farthest = b.formula(f"{'least' if sign == '-' else 'greatest'}({moved})", key.type, key)
    return b.formula("try($0)", key.type, farthest, nullable=True)


def _reversed(key: SortKey) -> SortKey:
    return SortKey(key.children[0], not key.descending, not key.nulls_first)


def _with_columns(planner: Planner, rows: p.Operator, items: Sequence[Item]) -> p.Operator:
    return planner.rows.projected(rows, [*kept(rows.output), *items])


def _joined(planner: Planner, rows: p.Operator, few: p.Operator, condition: Expr) -> p.Operator:
    """The rows stay where they are, in their order."""
    output = [*rows.output, *few.output]
    estimate = planner.estimator.reshaped(rows.estimate, rows.output, output)
    sides = [rows, planner.exchanges.broadcast(few)]
    return p.Join(sides, output, estimate, rows.partitioning, "inner", condition, "Broadcast join")
