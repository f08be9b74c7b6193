"""How what tasks add to accumulators reaches the driver. The classes for programs are in engine/api/accumulators.py.

A task never changes the driver's value. It totals its own additions in a `Ledger`, which goes back in its report. The
driver merges the reports that count, so a task that runs twice adds once.
"""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from engine.storage.blocks import BlockId

Updates = dict[int, Any]  # an accumulator's id -> the total that was added to it


@dataclass
class Ledger:
    """What a task has added. What it added while computing a block is kept apart, to be counted once for that block."""

    own: Updates = field(default_factory=dict)
    blocks: dict[BlockId, Updates] = field(default_factory=dict)


class DriverAccumulator(Protocol):
    """What the driver needs of an accumulator."""

    aid: int  # its id
    made_at: str

    def add(self, term: Any) -> None: ...

    def short_value(self) -> str: ...


_on_driver: weakref.WeakValueDictionary[int, DriverAccumulator] = weakref.WeakValueDictionary()


def register(accumulator: DriverAccumulator) -> None:
    """Have tasks' additions reach this accumulator, for as long as the program holds it."""
    _on_driver[accumulator.aid] = accumulator


def merge_updates(updates: Updates) -> None:
    for accumulator_id, term in updates.items():
        accumulator = _on_driver.get(accumulator_id)
        if accumulator is not None:
            accumulator.add(term)


def describe(ids: Iterable[int]) -> list[tuple[int, str, str]]:
    """For the dashboard: each accumulator's id, the line that made it, and its value in short."""
    descriptions = []
    for accumulator_id in ids:
        accumulator = _on_driver.get(accumulator_id)
        if accumulator is not None:
            descriptions.append((accumulator_id, accumulator.made_at, accumulator.short_value()))
    return descriptions
