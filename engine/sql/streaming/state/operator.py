"""What the stateful operators have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n
from engine.sql.streaming.event_time import EventTime
from engine.sql.streaming.state.store import StateStore

NO_TIME = b.null(t.LONG)
ONE_ROW = b.constant(1, t.LONG)


class StatefulOperator(ABC):
    name: str  # as Spark's progress has it
    keys: list[Attribute]  # by which its rows are shuffled
    columns: list[Attribute]  # of its state. The keys are first, and the last is when a row expires
    follows_watermark = False  # whether it has work when the watermark moves, even with no new rows
    follows_clock = False  # whether it may have work at any moment
    holds_back = 0  # how many microseconds behind the watermark the rows that it gives may be

    @property
    def key_count(self) -> int:
        """How many of its state's columns a row is found by."""
        return len(self.keys)

    @abstractmethod
    def plan(self, inputs: Sequence[n.Plan], store: StateStore, now: int) -> n.Plan:
        """Its part of one batch's plan. `now` is when that batch began."""

    def shuffled(self, rows: n.Plan, store: StateStore) -> n.Plan:
        """Murmur3 is the same in every release, so a key stays with its state."""
        return n.Repartition(rows, len(store.versions), self.keys)

    def step(
        self, name: str, rows: n.Plan, function: Callable[[int, Batches], Batches], results: list[Attribute]
    ) -> n.Plan:
        keys = self.keys if set(self.keys) <= set(results) else []
        return n.KeyedBatches(rows, name, function, rows.output, results, keys)


def expiry_column() -> Attribute:
    return Attribute("expires", t.LONG)


def time_of(event_time: EventTime | None) -> Expr:
    return event_time.microseconds if event_time else NO_TIME


def lateness_items(event_time: EventTime | None, row_count: Expr = ONE_ROW) -> list[n.Item]:
    """The last two columns that `StateStore.on_time` takes."""
    return [(Attribute("event time", t.LONG), time_of(event_time)), (Attribute("rows", t.LONG), row_count)]


def without_repeats(columns: Sequence[Attribute]) -> list[Attribute]:
    return list(dict.fromkeys(columns))
