"""Planning a scan, with what the joins above it have learnt of the rows that they need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.execution.rdds import ScanRDD
from engine.sql.expressions.typed import Attribute
from engine.sql.physical import operators as p
from engine.sql.physical.join_filters import JoinFilter
from engine.sql.physical.partitioning import Partitioning
from engine.sql.plan import nodes as n
from engine.sql.plan.estimates import Estimate, times
from engine.sql.sources.source import Predicate

if TYPE_CHECKING:
    from engine.sql.physical.planner import Planner

_MOST_LISTED_KEYS = 1_000  # beyond so many, a source is told only their range
_MOST_FETCHED_KEYS = 100_000
_LISTABLE = (t.IntegralType, t.StringType, t.DateType, t.BooleanType)
_WORTH_FILTERING = 0.5  # the share of rows that a join filter may keep
_ROWS_FOR_A_KEY = 10  # and how many times larger than its small side the filtered table must be


def empty(columns: list[Attribute], estimate: Estimate) -> p.Operator:
    description = "Scan: no rows"
    return p.Scan([], columns, estimate.at_most(0), Partitioning(1), ScanRDD([], list, description), None, description)


def plan_scan(planner: Planner, scan: n.Scan, filters: Sequence[JoinFilter]) -> p.Operator:
    source, places = scan.source, [at for _, at in scan.wanted]
    estimate = planner.estimator.of(scan)
    from_joins = [predicate for each in filters for predicate in _predicates(planner, scan, each)]
    if any(not predicate.values for predicate in from_joins):
        return empty(scan.output, estimate)
    predicates = [*scan.predicates, *from_joins]
    pushed = f"; pushed filters: {p.listed(predicates)}" if predicates else ""
    description = f"Scan: {source.description}; columns: {p.listed(scan.output) or 'none'}{pushed}"
    rdd = source.rdd(planner.session, places, predicates, description)
    what_is_read = source, tuple(places), tuple(predicates)
    partitioning = Partitioning(rdd.num_partitions)
    result = p.Scan([], scan.output, estimate, partitioning, rdd, what_is_read, rdd.operators[0])
    if from_joins:
        result.changes.append(f"A join's small side was read first, and gave the filter {p.listed(from_joins)}.")
    return result


def _predicates(planner: Planner, scan: n.Scan, join_filter: JoinFilter) -> list[Predicate]:
    """The keys that the small side has, for a source that can skip whole files by them."""
    column, small_side, key, _ = join_filter
    name = next(scan.source.schema.fields[at].name for wanted, at in scan.wanted if wanted == column)
    stages = planner.exchanges.stages
    if not stages or not isinstance(column.type, _LISTABLE) or not scan.source.skips_by(name):
        return []
    if scan.source.size < planner.exchanges.settings.tiny_bytes:
        return []
    if planner.exchanges.measured(small_side).estimate.rows > _MOST_FETCHED_KEYS:
        return []
    keys = planner.rows.projected(small_side, [(Attribute.holding(key), key)])
    values = sorted(set(stages.values(keys)) - {None})
    if len(values) <= _MOST_LISTED_KEYS:
        return [Predicate(name, "=", tuple(values))]
    return [Predicate(name, ">=", (values[0],)), Predicate(name, "<=", (values[-1],))]


def with_join_filters(planner: Planner, rows: p.Operator, filters: Sequence[JoinFilter]) -> p.Operator:
    """Those that are worth it, as semi joins. Within one statement, DuckDB passes such filters down by itself."""
    for column, small_side, key, saves_work in filters:
        keys = small_side.estimate.rows
        values = planner.estimator.columns.distinct(column) or rows.estimate.rows / _ROWS_FOR_A_KEY
        is_selective = keys < _WORTH_FILTERING * values and keys * _ROWS_FOR_A_KEY < rows.estimate.rows
        if saves_work and is_selective and rows.estimate.most_size >= planner.exchanges.settings.tiny_bytes:
            # The small side may have a column with this one's id, as in a self-join.
            only_key = Attribute.holding(key)
            wanted = planner.rows.projected(planner.exchanges.broadcast(small_side), [(only_key, key)])
            share = keys / values if math.isfinite(values) else 1
            estimate = rows.estimate._replace(rows=times(rows.estimate.rows, share))
            test = apply("=", column, only_key)
            rows = p.Join([rows, wanted], rows.output, estimate, rows.partitioning, "semi", test, "Join filter")
    return rows
