"""An aggregate of a stream. The state has a row for each group, and a batch's totals are merged with those rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.typed import Attribute
from engine.sql.plan import nodes as n
from engine.sql.plan import sessions
from engine.sql.streaming.event_time import event_time_among
from engine.sql.streaming.state.keys import Key, keys_of
from engine.sql.streaming.state.operator import StatefulOperator, expiry_column, lateness_items, time_of
from engine.sql.streaming.state.store import StateStore
from engine.sql.values.layout import batch_of


def session_of(node: n.Aggregate) -> Attribute | None:
    return next((column for column, _ in node.keys if column.metadata.get(sessions.MARK)), None)


class Aggregation(StatefulOperator):
    """A session may merge with any other of its group, so sessions are found by their other keys."""

    def __init__(self, node: n.Aggregate, output_mode: str) -> None:
        self._node = node
        self._output_mode = output_mode
        self._session = session_of(node)
        self._key_items = list(dict(node.keys).items())
        self.name = "sessionWindowStateStoreSaveExec" if self._session else "stateStoreSave"
        self.keys = [column for column, _ in self._key_items if column is not self._session]
        self._groups = [*self.keys, self._session] if self._session else self.keys
        self._event_time = None if output_mode == "complete" else event_time_among(self._groups, node)
        self.follows_watermark = self._event_time is not None
        self.columns = [*self._groups, *n.columns_of(node.calls), expiry_column()]

    def plan(self, inputs: Sequence[n.Plan], store: StateStore, now: int) -> n.Plan:
        calls: list[Any] = self._node.calls
        parts = [(column.renewed(), call) for column, call in calls]
        row_count = Attribute("rows", t.LONG)
        totals = n.Aggregate(inputs[0], self._key_items, [*parts, (row_count, apply("count", 1))], is_partial=True)
        columns = [*self._groups, *n.columns_of(parts)]
        timed = n.Project(totals, [*n.kept(columns), *lateness_items(self._event_time, row_count)])
        old_and_new = self.step("restore the state", self.shuffled(timed, store), partial(_restore, store), columns)

        merges = [(column, call.merging(part)) for (column, call), (part, _) in zip(calls, parts)]
        group_items = n.kept(self.keys)
        if self._session:
            old_and_new, merged_session = sessions.merged(old_and_new, self._session, self.keys)
            group_items.append((self._session, merged_session))
        merged: n.Plan = n.Aggregate(old_and_new, group_items, merges)
        *kept_columns, expires = self.columns
        merged = n.Project(merged, [*n.kept(kept_columns), (expires, time_of(self._event_time))])
        saved = self.step("save the state", merged, partial(_save, store, self._output_mode), kept_columns)
        return n.Project(saved, n.kept(self._node.output))


def _restore(store: StateStore, partition: int, batches: Batches) -> Batches:
    """The old rows go first, since `first` and `last` go by the order."""
    state = store.load(partition)
    restored: set[Key] = set()
    if not store.key_count:  # a grand total gives a row even for a batch that has none
        restored.add(())
        yield batch_of(state.all_rows().columns[:-1])
    for batch in store.on_time(batches):
        keys = set(keys_of(batch, store.key_count)) - restored
        restored |= keys
        yield batch_of(state.rows(state.numbers_of_all(keys)).columns[:-1])
        yield batch


def _save(store: StateStore, output_mode: str, partition: int, batches: Batches) -> Batches:
    changed = store.gathered(batches)
    replaced = store.load(partition).numbers_of_all(keys_of(changed, store.key_count))
    state, closed = store.save(partition, replaced, changed, store.watermark)
    if output_mode == "complete":
        rows = state.all_rows()
    elif output_mode == "append":
        rows = closed
    else:
        rows = changed
    yield batch_of(rows.columns[:-1])
