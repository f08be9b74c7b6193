"""Moving rows between partitions, and choosing how many there are to be."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from engine.core import settings
from engine.core.conf import parse_boolean
from engine.core.units import MB
from engine.sql import types as t
from engine.sql.execution import shuffles
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.fragments import Fragment, listed
from engine.sql.execution.rdds import MapBatchesRDD
from engine.sql.execution.shuffles import ExchangeRDD
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, SortKey
from engine.sql.plan.nodes import Item, kept

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

SHARE_OF_MEMORY = 16  # DuckDB's hash tables are many times the size of narrow rows
WORTH_SHARING = 1 * MB
SAMPLE_PER_PARTITION = 100


def partitions_for(session: SparkSession, *inputs: Fragment) -> int:
    """As with Spark's adaptive execution, `spark.sql.shuffle.partitions` is only the most."""
    most = session.conf.parsed("spark.sql.shuffle.partitions", settings.parse_count)
    if not session.conf.parsed("spark.sql.adaptive.enabled", parse_boolean):
        return most
    size = sum(fragment.size for fragment in inputs)
    if size < WORTH_SHARING:
        return 1
    each = max(WORTH_SHARING, session.sparkContext.runtime.environment.task_memory // SHARE_OF_MEMORY)
    needed = max(fragment.partitions for fragment in inputs) if math.isinf(size) else math.ceil(size / each)
    return min(most, max(needed, session.sparkContext.defaultParallelism))


def _with_last(fragment: Fragment, value: Expr) -> Fragment:
    """Rows with no columns still need one, to be counted."""
    items: list[Item] = kept(fragment.columns) or [(Attribute("nothing", t.BOOLEAN), b.null(t.BOOLEAN))]
    return fragment.then("", [*items, (Attribute.holding(value), value)])


def _without_exchange(fragment: Fragment) -> Fragment:
    """What comes next must see the whole partition, and what came before may have been computed a chunk at a time."""
    return fragment if fragment.needs_whole_partition else fragment.materialize()


def _follows_shuffle(fragment: Fragment) -> bool:
    """A small file is shuffled like a large one, so that a query has the same stages, but not twice over."""
    node = fragment.parents[0]
    while node.narrow_parents():
        node = node.narrow_parents()[0]
    return isinstance(node, ExchangeRDD)


def gathered(fragment: Fragment, reason: str, must_shuffle: bool = False) -> Fragment:
    if fragment.partitions == 1 and not must_shuffle:
        return _without_exchange(fragment)
    return Fragment.of(ExchangeRDD(fragment.rdd(), 1, reason), fragment.columns, fragment.size)


def single(fragment: Fragment, why: str) -> Fragment:
    return gathered(fragment, f"Exchange: into one partition, {why}")


def hashed(fragment: Fragment, keys: Sequence[Expr], count: int) -> Fragment:
    key_sql = tuple(to_sql(key) for key in keys)
    if fragment.partitions == count and (fragment.hashed_by == key_sql or (count == 1 and _follows_shuffle(fragment))):
        return _without_exchange(fragment)
    reducer = b.formula(f"hash({b.places(len(keys))}) % {count}", t.INT, *keys)
    node = (_with_last(fragment, reducer) if count > 1 else fragment).rdd()
    operator = f"Exchange: by hash of {listed(keys)}, into {_partitions(count)}"
    return Fragment.of(ExchangeRDD(node, count, operator), fragment.columns, fragment.size, key_sql)


def clustered(fragment: Fragment, keys: Sequence[Expr], count: int) -> Fragment:
    """Rows with equal keys together. They may be so already."""
    if fragment.hashed_by and set(fragment.hashed_by) <= {to_sql(key) for key in keys}:
        return _without_exchange(fragment)
    return hashed(fragment, keys, count)


def round_robin(fragment: Fragment, count: int) -> Fragment:
    node = fragment.rdd()
    if count > 1:
        node = MapBatchesRDD(node, partial(shuffles.round_robin, count), "Deal: round robin")
    exchange = ExchangeRDD(node, count, f"Exchange: round robin, into {_partitions(count)}")
    return Fragment.of(exchange, fragment.columns, fragment.size)


def ranged(fragment: Fragment, keys: Sequence[SortKey], count: int) -> Fragment:
    """The rows are read twice: once for a sample, from which the ranges are chosen, and once to be dealt."""
    operator = f"Exchange: by range of {listed(keys)}, into {_partitions(count)}"
    if count == 1:
        return gathered(fragment, operator, must_shuffle=not _follows_shuffle(fragment))
    keyed = _with_last(fragment, _sort_bytes(keys)).materialize()
    size = max(SAMPLE_PER_PARTITION, SAMPLE_PER_PARTITION * count // fragment.partitions)
    sample = keyed.then(
        "Sample: the sort keys", kept(keyed.columns[-1:]), f"USING SAMPLE reservoir({size} ROWS) REPEATABLE (1)"
    )
    bounds = gathered(sample, "Broadcast: the sample", must_shuffle=True).rdd()
    dealt = MapBatchesRDD(keyed.rdd(), partial(shuffles.by_range, count), "Deal: by range", bounds)
    return Fragment.of(ExchangeRDD(dealt, count, operator), fragment.columns, fragment.size)


def _sort_bytes(keys: Sequence[SortKey]) -> Expr:
    """Bytes that compare as the keys do. DuckDB would pack short keys into a number, but not with a text among them."""
    keys = [*keys, SortKey(b.literal(""))]
    arguments = ", ".join(f"${index}, '{key.direction}'" for index, key in enumerate(keys))
    return b.formula(f"create_sort_key({arguments})", t.BINARY, *(key.children[0] for key in keys))


def _partitions(count: int) -> str:
    return "1 partition" if count == 1 else f"{count} partitions"
