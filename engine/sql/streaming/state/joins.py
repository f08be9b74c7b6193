"""A join of two streams. The state has the rows of both sides that may yet find a match.

A first step pairs each new row with the other side's rows of its key. DuckDB then tests the condition. A last step
notes which rows have matched, so that an outer join can give the others when they expire.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute
from engine.sql.plan import nodes as n
from engine.sql.plan.conditions import Equality, equalities
from engine.sql.streaming.event_time import event_time_among
from engine.sql.streaming.state.join_bounds import bound_of
from engine.sql.streaming.state.keys import Key, keys_of
from engine.sql.streaming.state.operator import (
    NO_TIME,
    StatefulOperator,
    expiry_column,
    lateness_items,
    without_repeats,
)
from engine.sql.streaming.state.store import StateStore
from engine.sql.streaming.state.table import StateTable, times_in, where
from engine.sql.values.batch_sizes import BATCH_ROWS
from engine.sql.values.layout import batch_of, from_numpy

_NO_PAIR = -1  # in place of two rows' numbers, for a new row that is passed on to be saved


def equal_keys(node: n.Join) -> list[Equality]:
    pairs, _ = equalities(node.condition, node.left.ids, node.right.ids)
    return [pair for pair in pairs if pair.test.operator == "="]


class StreamJoin(StatefulOperator):
    """A row of its state has the keys, whether it is from the left, both sides' columns, and whether it has matched."""

    name = "symmetricHashJoin"

    def __init__(self, node: n.Join) -> None:
        self._node = node
        self._pairs = equal_keys(node)
        self._bounds = [
            bound_of(node.left, node.right, node.condition),
            bound_of(node.right, node.left, node.condition),
        ]
        self._left, self._right = (
            [column.changed(nullable=True) for column in without_repeats(side.output)] for side in node.children
        )
        self.keys = [Attribute(pair.left.label, pair.left.type) for pair in self._pairs]
        is_left, has_matched = Attribute("is left", t.BOOLEAN), Attribute("has matched", t.BOOLEAN)
        self.columns = [*self.keys, is_left, *self._left, *self._right, has_matched, expiry_column()]
        self.follows_watermark = any(self._bounds)
        self.holds_back = max([0, *(bound.wait for bound in self._bounds if bound)])

    @property
    def key_count(self) -> int:
        return len(self.keys) + 1

    def plan(self, inputs: Sequence[n.Plan], store: StateStore, now: int) -> n.Plan:
        columns = [*self.columns, *n.columns_of(lateness_items(None))]
        both = n.Union([self._laid_out(inputs[0], True, columns), self._laid_out(inputs[1], False, columns)])
        numbers = [Attribute("left row", t.LONG), Attribute("right row", t.LONG)]
        pair = partial(_pair, store, len(self._left))
        candidates = self.step("pair with the state", self.shuffled(both, store), pair, [*self.columns, *numbers])
        matches = n.Filter(candidates, apply("if", apply("=", numbers[0], _NO_PAIR), True, self._node.condition))
        results = self._left if self._node.how == "semi" else [*self._left, *self._right]
        saved = self.step("save the state", matches, partial(_save, store, self._node.how, len(results)), results)
        return n.Project(saved, n.kept(self._node.output))

    def _laid_out(self, rows: n.Plan, is_left: bool, columns: list[Attribute]) -> n.Plan:
        place = 0 if is_left else 1
        side, bound = self._node.children[place], self._bounds[place]
        values = [
            *(pair.left if is_left else pair.right for pair in self._pairs),
            b.literal(is_left),
            *(column if is_left else b.null(column.type) for column in self._left),
            *(b.null(column.type) if is_left else column for column in self._right),
            b.FALSE,
            bound.expiry if bound else NO_TIME,
            *(value for _, value in lateness_items(event_time_among(side.output, side))),
        ]
        return n.Project(rows, list(zip(columns, values)))


def _pair(store: StateStore, left_width: int, partition: int, batches: Batches) -> Batches:
    """The new rows, and then the pairs. Each has two more columns, for the numbers of a pair's rows."""
    state = store.load(partition)
    new_rows = store.gathered(store.on_time(batches)).combine_chunks()
    no_pair = from_numpy(np.full(len(new_rows), _NO_PAIR))
    yield batch_of([*new_rows.columns, no_pair, no_pair])

    first_of_right = store.key_count + left_width
    pairs = _pairs_of_numbers(state, keys_of(new_rows, store.key_count))
    while some_pairs := list(islice(pairs, BATCH_ROWS)):
        lefts, rights = np.array(some_pairs).T.copy()
        left_rows, right_rows = (_rows_numbered(numbers, state, new_rows) for numbers in (lefts, rights))
        columns = [*left_rows.columns[:first_of_right], *right_rows.columns[first_of_right:]]
        yield batch_of([*columns, from_numpy(lefts), from_numpy(rights)])


def _pairs_of_numbers(state: StateTable, new_keys: list[Key]) -> Iterator[tuple[int, int]]:
    """New rows are numbered on from the state's. Two old rows were paired in an earlier batch."""
    new: dict[Key, list[int]] = defaultdict(list)
    for number, key in enumerate(new_keys, state.next_number):
        if None not in key:
            new[key].append(number)
    for (*values, is_left), numbers in new.items():
        other_key = (*values, not is_left)
        if is_left:
            yield from product(numbers, [*state.numbers_of(other_key), *new.get(other_key, ())])
        else:
            yield from product(state.numbers_of(other_key), numbers)


def _rows_numbered(numbers: np.ndarray, state: StateTable, new_rows: pa.Table) -> pa.Table:
    distinct, places = np.unique(numbers, return_inverse=True)
    is_old = distinct < state.next_number
    new = new_rows.take(from_numpy(distinct[~is_old] - state.next_number))
    return pa.concat_tables([state.rows(distinct[is_old].tolist()), new]).take(from_numpy(places))


def _save(store: StateStore, how: str, width: int, partition: int, batches: Batches) -> Batches:
    def as_result(rows: pa.Table) -> pa.Table:
        return batch_of(rows.columns[store.key_count : store.key_count + width])

    new_parts = []
    matched: set[int] = set()
    for batch in batches:
        lefts, rights = map(times_in, batch.columns[-2:])
        is_pair = lefts != _NO_PAIR
        new_parts.append(where(batch_of(batch.columns[:-2]), ~is_pair))
        if how != "inner":
            matched.update(lefts[is_pair].tolist(), rights[is_pair].tolist())
        if how != "semi":
            yield as_result(where(batch, is_pair))

    replaced, added = _with_matches_noted(store.load(partition), store.gathered(iter(new_parts)), matched)
    _, expired = store.save(partition, replaced, added, store.watermark)
    if how == "semi":
        yield as_result(where(added, _flags(added, store.key_count - 1) & _flags(added, -2)))
    elif how != "inner":
        is_left = _flags(expired, store.key_count - 1)
        is_kept = {"left": is_left, "right": ~is_left, "full": True}[how]
        yield as_result(where(expired, is_kept & ~_flags(expired, -2)))


def _with_matches_noted(state: StateTable, new_rows: pa.Table, matched: set[int]) -> tuple[list[int], pa.Table]:
    """The old rows that have matched for the first time, and the rows to add: those again, and the new ones."""
    old = np.array(sorted(number for number in matched if number < state.next_number), np.int64)
    replaced = old[~_flags(state.rows(old.tolist()), -2)].tolist()
    rows = pa.concat_tables([state.rows(replaced), new_rows])
    numbers = [*replaced, *range(state.next_number, state.next_number + len(new_rows))]
    has_matched = from_numpy(np.isin(numbers, list(matched)).view(np.int8)).cast(pa.bool_())
    return replaced, batch_of([*rows.columns[:-2], has_matched, rows.columns[-1]])


def _flags(rows: pa.Table, column: int) -> np.ndarray:
    return times_in(rows.columns[column].cast(pa.int64())) == 1
