"""`applyInPandasWithState`. The state has a row for each key, with what the function left and its timeout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.typed import Attribute
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import StatefulGroups
from engine.sql.streaming.event_time import event_time_among
from engine.sql.streaming.state.group_state import GroupState, GroupStateTimeout
from engine.sql.streaming.state.keys import Key, keys_of
from engine.sql.streaming.state.operator import StatefulOperator, expiry_column, lateness_items
from engine.sql.streaming.state.store import StateStore
from engine.sql.values import interchange
from engine.sql.values.conversion import to_batch, to_rows
from engine.sql.values.layout import batch_of, from_numpy

_MILLISECOND = 1000


class GroupsWithState(StatefulOperator):
    name = "applyInPandasWithState"

    def __init__(self, node: StatefulGroups) -> None:
        self._node = node
        self._event_time = event_time_among(node.child.output, node.child)
        self.keys = [Attribute.holding(key) for key in node.keys]
        self.columns = [*self.keys, Attribute("state", node.state_schema), expiry_column()]
        self.follows_watermark = node.timeout == GroupStateTimeout.EventTimeTimeout
        self.follows_clock = node.timeout == GroupStateTimeout.ProcessingTimeTimeout

    def plan(self, inputs: Sequence[n.Plan], store: StateStore, now: int) -> n.Plan:
        node = self._node
        copies = [(column.renewed(), column) for column in node.child.visible]
        lateness = lateness_items(self._event_time if self.follows_watermark else None)
        rows = n.Project(inputs[0], [*zip(self.keys, node.keys), *copies, *lateness])
        calls = _Calls(
            node.function,
            store,
            state_schema=t.StructType([column.field for column in self.columns]).toNullable(),
            input_schema=node.child.schema,
            output_schema=node.schema,
            zone=session_zone(),
            timeout=node.timeout,
            now=now,
            has_watermark=self._event_time is not None,
        )
        return self.step(
            getattr(node.function, "__name__", self.name), self.shuffled(rows, store), calls.run, node.results
        )


@dataclass(frozen=True)
class _Calls:
    function: Callable[..., Any]
    store: StateStore
    state_schema: t.StructType
    input_schema: t.StructType
    output_schema: t.StructType
    zone: tzinfo
    timeout: str
    now: int
    has_watermark: bool

    def run(self, partition: int, batches: Batches) -> Batches:
        """First for each key that has new rows, and then for each other key that has timed out."""
        store = self.store
        table = store.load(partition)
        kept: list[tuple[Any, ...]] = []
        replaced: list[int] = []
        for key, rows in _groups(list(store.on_time(batches)), store.key_count).items():
            numbers = table.numbers_of(key)
            replaced += numbers
            value = next(to_rows(self.state_schema, table.rows(numbers)))[-2] if numbers else None
            key_values = next(
                to_rows(self.state_schema[: store.key_count], batch_of(rows[:1].columns[: store.key_count], 1))
            )
            yield from self._call(tuple(key_values), value, batch_of(rows.columns[store.key_count :]), kept)

        clock = store.watermark if self.timeout == GroupStateTimeout.EventTimeTimeout else self.now
        timed_out = sorted(set(table.expired(clock - 1)) - set(replaced))
        for row in to_rows(self.state_schema, table.rows(timed_out)):
            yield from self._call(tuple(row)[:-2], row[-2], None, kept)
        added = store.gathered(iter([to_batch(kept, self.state_schema)]))
        store.save(partition, [*replaced, *timed_out], added, now=-1)

    def _call(self, key: tuple[Any, ...], value: Any, rows: pa.Table | None, kept: list[tuple[Any, ...]]) -> Batches:
        """The row that the state is then to have, if any, is added to `kept`."""
        watermark = self.store.watermark // _MILLISECOND if self.has_watermark else None
        old = None if value is None else tuple(value)
        state = GroupState(old, self.timeout, rows is None, self.now // _MILLISECOND, watermark)
        given = to_batch([], self.input_schema) if rows is None else rows
        for result in self.function(key, iter([interchange.to_pandas(given, self.input_schema, self.zone)]), state):
            if len(result):
                yield interchange.from_pandas(result, self.output_schema, self.zone)
        if state.exists or state._expires is not None:
            fields = state.getOption and tuple(
                each.item() if isinstance(each, np.generic) else each for each in state.get
            )
            kept.append((*key, fields, state._expires and state._expires * _MILLISECOND))


def _groups(batches: list[pa.Table], key_count: int) -> dict[Key, pa.Table]:
    if not batches:
        return {}
    rows = pa.concat_tables(batches).combine_chunks()
    indexes = defaultdict(list)
    for index, key in enumerate(keys_of(rows, key_count)):
        indexes[key].append(index)
    return {key: rows.take(from_numpy(np.array(each))) for key, each in indexes.items()}
