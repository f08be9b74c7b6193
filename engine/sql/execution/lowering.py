"""From a physical plan to RDDs. Neighbouring operators become one statement of DuckDB's SQL. Nothing runs here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial

from engine.lineage.narrow import CoalescedRDD, UnionRDD
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner
from engine.sql import types as t
from engine.sql.builtins.hashes import bucket_of
from engine.sql.execution import shuffles
from engine.sql.execution.database import helpers_in
from engine.sql.execution.expression_sql import list_sql, to_sql
from engine.sql.execution.folding import FoldRDD
from engine.sql.execution.fragments import DEEPEST, Fragment, select_list
from engine.sql.execution.rdds import MapBatchesRDD
from engine.sql.execution.sampling import KeyCounter, RowSampler
from engine.sql.execution.shuffles import BatchShuffle, ExchangeRDD
from engine.sql.execution.statements import Statement
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, Formula, SortKey
from engine.sql.physical import operators as p
from engine.sql.physical.partitioning import each_bucket
from engine.sql.plan.nodes import Item, kept

SAMPLE_PER_PARTITION = 100
ONE_VECTOR = 2048  # DuckDB computes so many rows at once, so they come in the same order wherever a statement is cut
_REDUCER = "to partition"


class Lowering:
    """Of one query. What has been lowered once is the same RDD, or the same shuffle, when it is asked for again."""

    def __init__(self, sample_zone: tzinfo | None = None) -> None:
        """With a `sample_zone` the data is shown, and its times are written in that zone."""
        self._sample_zone = sample_zone
        self.computed_by: dict[p.Operator, LineageNode] = {}  # for each operator, the RDD whose tasks run it
        self.last_of_rdd: set[p.Operator] = set()  # those whose rows are that RDD's rows
        self._rdds: dict[p.Operator, LineageNode] = {}
        self._shuffles: dict[p.Shuffle, BatchShuffle] = {}

    def rdd(self, operator: p.Operator) -> LineageNode:
        if operator not in self._rdds:
            self._rdds[operator] = self._ended(self._fragment(operator))
        return self._rdds[operator]

    def _ended(self, fragment: Fragment, limit: int | None = None) -> LineageNode:
        node = self._sampled(fragment.rdd(limit), fragment.columns)
        self.computed_by.update(dict.fromkeys(fragment.operators, node))
        for operator in reversed(fragment.operators):
            self.last_of_rdd.add(operator)
            if not isinstance(operator, p.Project):  # what comes before a projection has as many rows
                break
        return node

    def _sampled(self, node: LineageNode, columns: Sequence[Attribute]) -> LineageNode:
        if self._sample_zone and not node.watch_batches:
            node.watch_batches = RowSampler([column.field for column in columns], self._sample_zone).watch
        return node

    def _is_shown_alone(self, operator: p.Operator) -> bool:
        """Of a few rows, each operator's are shown. It is not fused with the next, so that they can be seen."""
        is_tiny = all(each.estimate.most_rows <= ONE_VECTOR for each in (operator, *operator.children))
        return self._sample_zone is not None and is_tiny and bool(operator.describe())

    def _restarted(self, fragment: Fragment, limit: int | None = None) -> Fragment:
        return Fragment.of(self._ended(fragment, limit), fragment.columns)

    def _fragment(self, operator: p.Operator) -> Fragment:
        if operator not in self._rdds and (node := self._own_rdd(operator)):
            self._rdds[operator] = self.computed_by[operator] = self._sampled(node, operator.output)
            self.last_of_rdd.add(operator)
        if operator in self._rdds:
            return Fragment.of(self._rdds[operator], operator.output)
        fragment = self._fused(operator)
        fragment = replace(fragment, operators=(*fragment.operators, operator))
        if isinstance(operator, p.Limit) and operator.is_partial and not operator.keys:
            return self._restarted(fragment, operator.count)
        if fragment.depth >= DEEPEST or self._is_shown_alone(operator):
            return self._restarted(fragment)
        return fragment

    def _own_rdd(self, operator: p.Operator) -> LineageNode | None:
        """For an operator that is no part of a statement."""
        match operator:
            case p.Scan():
                return operator.rdd
            case p.Exchange():
                return ExchangeRDD(self.shuffle(operator.shuffle), operator.slices, operator.describe())
            case p.Python():
                return MapBatchesRDD(self.rdd(operator.child), operator.function, operator.describe())
            case p.Fold():
                merged = _grouped(Fragment.of(self.rdd(operator.child), operator.child.output), operator)
                statement = Statement(f"SELECT * FROM {merged.relation}", merged.tables, merged.helpers, False)
                return FoldRDD(merged.parents, statement, [operator.describe()])
            case p.Coalesce():
                return CoalescedRDD(self.rdd(operator.child), operator.partitioning.count)
            case p.Union():
                parts: list[LineageNode] = []
                for part in map(self.rdd, operator.children):
                    parts += part.narrow_parents() if isinstance(part, UnionRDD) else [part]
                return UnionRDD(parts)
        return None

    def _fused(self, operator: p.Operator) -> Fragment:
        if isinstance(operator, p.Join):
            return self._join(operator)
        if isinstance(operator, p.Append):
            return self._append(operator)
        below = self._fragment(operator.child)
        match operator:
            case p.Project():
                return below.projected(operator.items)
            case p.Filter():
                return below.then(None, f"WHERE {to_sql(operator.condition)}", [operator.condition])
            case p.Generate():
                element = operator.output[-1]
                each = Formula("unnest($0)", element.type, True, [operator.array])
                return below.then([*kept(below.columns), (element, each)])
            case p.Aggregate():
                return _grouped(below if operator.is_partial else self._whole(below), operator)
            case p.Window():
                return _window(self._whole(below), operator)
            case p.Sort():
                return _in_order(self._whole(below), operator.keys)
            case p.Limit():
                below = below if operator.is_partial else self._whole(below)
                clause = f"{'' if operator.count is None else f'LIMIT {operator.count}'} OFFSET {operator.offset}"
                return _in_order(below, operator.keys, clause) if operator.keys else below.then(None, clause)
        raise TypeError(f"{type(operator).__name__} cannot be written in SQL.")

    def _whole(self, fragment: Fragment) -> Fragment:
        """What comes next must see the whole partition. What came before is better computed a chunk at a time."""
        if fragment.depth and not fragment.needs_whole_partition:
            fragment = self._restarted(fragment)
        return replace(fragment, needs_whole_partition=True)

    def _join(self, join: p.Join) -> Fragment:
        first, second = map(self._fragment, join.children)
        if join.strategy == "Shuffle join":
            first, second = self._whole(first), self._whole(second)
        else:
            second = replace(second, tables=[table._replace(is_broadcast=True) for table in second.tables])
        condition = to_sql(join.condition)
        if join.how == "mark":
            exists = f"EXISTS (SELECT 1 FROM {second.relation} WHERE {condition}) AS {to_sql(join.output[-1])}"
            relation = f"(SELECT {', '.join([*map(to_sql, first.columns), exists])} FROM {first.relation})"
        else:
            tables = f"{first.relation} {join.how.upper()} JOIN {second.relation} ON {condition}"
            relation = f"(SELECT {select_list(kept(join.output))} FROM {tables})"
        return Fragment(
            relation,
            join.output,
            [*first.parents, *second.parents],
            [*first.tables, *second.tables],
            (*first.operators, *second.operators),
            {**first.helpers, **second.helpers, **helpers_in([join.condition])},
            first.needs_whole_partition,
            max(first.depth, second.depth) + 1,
        )

    def _append(self, append: p.Append) -> Fragment:
        first, second = (Fragment.of(self.rdd(child), child.output) for child in append.children)
        relation = f"(SELECT * FROM {first.relation} UNION ALL SELECT * FROM {second.relation})"
        parents, tables = [*first.parents, *second.parents], [*first.tables, *second.tables]
        return Fragment(relation, append.output, parents, tables, needs_whole_partition=True, depth=1)

    def shuffle(self, shuffle: p.Shuffle) -> BatchShuffle:
        if shuffle not in self._shuffles:
            self._shuffles[shuffle] = BatchShuffle(self._dealt(shuffle), Partitioner(shuffle.buckets))
            self._shuffles[shuffle].key_counter = self._key_counter(shuffle)
        return self._shuffles[shuffle]

    def _key_counter(self, shuffle: p.Shuffle) -> KeyCounter | None:
        places: dict[Expr, int] = {column: place for place, column in enumerate(shuffle.child.output)}
        is_hashed = shuffle.how in ("hash", "Murmur3")
        has_columns_for_keys = is_hashed and shuffle.keys and all(key in places for key in shuffle.keys)
        if not self._sample_zone or not has_columns_for_keys:
            return None
        rows = RowSampler([column.field for column in shuffle.child.output], self._sample_zone)
        return KeyCounter(rows, [places[key] for key in shuffle.keys])

    def _dealt(self, shuffle: p.Shuffle) -> LineageNode:
        """Its rows, each with the number of its bucket in a last column, unless there is only one."""
        if shuffle.buckets == 1:
            return self.rdd(shuffle.child)
        columns = [*shuffle.child.output, Attribute(_REDUCER, t.INT)]
        if shuffle.how == "round robin":
            deal = partial(shuffles.round_robin, shuffle.buckets)
            return self._sampled(MapBatchesRDD(self.rdd(shuffle.child), deal, "Deal: round robin"), columns)
        if shuffle.how == "range":
            return self._sampled(self._dealt_by_range(shuffle), columns)
        if shuffle.how == "number":
            bucket = shuffle.keys[0]
        elif shuffle.how == "Murmur3":
            bucket = bucket_of(shuffle.keys, shuffle.buckets)
        else:
            bucket = b.formula(f"hash({b.places(len(shuffle.keys))}) % {shuffle.buckets}", t.INT, *shuffle.keys)
        return self._ended(_with_last(self._fragment(shuffle.child), bucket, _REDUCER))

    def _dealt_by_range(self, shuffle: p.Shuffle) -> LineageNode:
        """The rows are read twice: once for a sample, from which the ranges are chosen, and once to be dealt."""
        keyed = self._restarted(_with_last(self._fragment(shuffle.child), b.sort_bytes(shuffle.keys), "sort key"))
        size = SAMPLE_PER_PARTITION * max(1, shuffle.buckets // shuffle.child.partitioning.count)
        sample = keyed.then(kept(keyed.columns[-1:]), f"USING SAMPLE reservoir({size} ROWS) REPEATABLE (1)")
        gathered = BatchShuffle(sample.rdd(name="Sample: the sort keys"), Partitioner(1))
        bounds = ExchangeRDD(gathered, each_bucket(1), "Broadcast: the sample")
        return MapBatchesRDD(keyed.rdd(), partial(shuffles.by_range, shuffle.buckets), "Deal: by range", bounds)


def _grouped(below: Fragment, aggregate: p.Aggregate) -> Fragment:
    positions = ", ".join(str(position) for position in range(1, len(aggregate.keys) + 1))
    return below.then([*aggregate.keys, *aggregate.calls], f"GROUP BY {positions}" if positions else "")


def _window(below: Fragment, window: p.Window) -> Fragment:
    numbered, place = _numbered(below)
    items = [(column, call.changed(tie_breaker=place)) for column, call in window.calls]
    partition, order = window.calls[0][1].partition, window.order or window.calls[-1][1].order
    ordering = list_sql([*map(SortKey, partition), *order, place])
    return numbered.then([*kept(below.columns), *items], f"ORDER BY {ordering}")


def _numbered(fragment: Fragment) -> tuple[Fragment, Attribute]:
    place = Attribute("place", t.LONG)
    row_number = Formula("row_number() OVER ()", t.LONG, False, [])
    return fragment.then([*kept(fragment.columns), (place, row_number)]), place


def _in_order(fragment: Fragment, keys: Sequence[Expr], limit: str = "") -> Fragment:
    """Equal rows keep their order, so that it does not depend on how they were partitioned."""
    numbered, place = _numbered(fragment)
    return numbered.then(kept(fragment.columns), f"ORDER BY {list_sql([*keys, place])} {limit}", keys)


def _with_last(fragment: Fragment, value: Expr, name: str) -> Fragment:
    """Rows with no columns still need one, to be counted."""
    items: list[Item] = kept(fragment.columns) or [(Attribute("nothing", t.BOOLEAN), b.null(t.BOOLEAN))]
    return fragment.then([*items, (Attribute(name, value.type), value)])
