"""Dropping a stream's duplicates. The state has each key that has been seen."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.sql.builtins import apply
from engine.sql.execution.rdds import Batches
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import Deduplicate
from engine.sql.streaming.event_time import event_time_among
from engine.sql.streaming.state.keys import keys_of
from engine.sql.streaming.state.operator import (
    StatefulOperator,
    expiry_column,
    lateness_items,
    time_of,
    without_repeats,
)
from engine.sql.streaming.state.store import StateStore
from engine.sql.streaming.state.table import where
from engine.sql.values.layout import batch_of


class Deduplication(StatefulOperator):
    def __init__(self, node: Deduplicate) -> None:
        self._output = node.output
        self.name = "dedupeWithinWatermark" if node.is_within_watermark else "dedupe"
        self.keys = without_repeats(node.keys)
        self.columns = [*self.keys, expiry_column()]
        self._event_time = event_time_among(node.output, node.child)
        if node.is_within_watermark and self._event_time:
            self._expiry = apply("+", self._event_time.microseconds, self._event_time.delay)
        else:
            self._expiry = time_of(event_time_among(self.keys, node.child))
        self.follows_watermark = self._event_time is not None

    def plan(self, inputs: Sequence[n.Plan], store: StateStore, now: int) -> n.Plan:
        copies = [(column.renewed(), column) for column in without_repeats(self._output)]
        items = [*n.kept(self.keys), (self.columns[-1], self._expiry), *copies, *lateness_items(self._event_time)]
        rows = self.shuffled(n.Project(inputs[0], items), store)
        unseen = self.step("drop duplicates", rows, partial(_unseen, store), without_repeats(self._output))
        return n.Project(unseen, n.kept(self._output))


def _unseen(store: StateStore, partition: int, batches: Batches) -> Batches:
    """The batches have the state's columns, and then the stream's own."""
    state = store.load(partition)
    width = len(store.kinds)
    new_keys = set()
    added = []
    for batch in store.on_time(batches):
        is_first = np.zeros(len(batch), bool)
        for index, key in enumerate(keys_of(batch, store.key_count)):
            if key not in new_keys and not state.numbers_of(key):
                new_keys.add(key)
                is_first[index] = True
        firsts = where(batch, is_first)
        added.append(batch_of(firsts.columns[:width]))
        yield batch_of(firsts.columns[width:])
    store.save(partition, [], store.gathered(iter(added)), store.watermark)
