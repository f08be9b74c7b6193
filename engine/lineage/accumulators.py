"""Accumulators: values that tasks add to and only the driver reads."""

from __future__ import annotations

import copy
import itertools
import reprlib
import threading
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Self

from engine.core.callsite import call_site
from engine.lineage import taskcontext

if TYPE_CHECKING:
    from engine.storage.blocks import BlockId

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]

_ids = itertools.count()
_on_driver: weakref.WeakValueDictionary[int, Accumulator] = weakref.WeakValueDictionary()
_lock = threading.RLock()


class AccumulatorParam:
    """Subclass this to accumulate a type of your own."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def zero(self, value: Any) -> Any:
        """The empty value of the same kind and shape as `value`."""
        raise NotImplementedError

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        """The two together. It may change and return `value1`."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam):
    def __init__(self, zero_value: Any) -> None:
        self.zero_value = zero_value

    def zero(self, value: Any) -> Any:
        return self.zero_value

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        value1 += value2
        return value1


@dataclass
class Ledger:
    """What a task has added. What it added while computing a block is kept apart, to be counted once for that block."""

    own: dict[int, Any] = field(default_factory=dict)
    blocks: dict[BlockId, dict[int, Any]] = field(default_factory=dict)


class Accumulator:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, value: Any, accum_param: AccumulatorParam) -> None:
        self.aid, self.accum_param, self._value = next(_ids), accum_param, value
        self._in_task, self.made_at = False, str(call_site())
        _on_driver[self.aid] = self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_value": self.accum_param.zero(self._value), "_in_task": True}

    @property
    def value(self) -> Any:
        self._require_driver()
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        self._require_driver()
        self._value = value

    def _require_driver(self) -> None:
        if self._in_task:
            raise RuntimeError("A task can only add to an accumulator. Read its value on the driver, after an action.")

    def add(self, term: Any) -> None:
        if self._in_task:
            added = taskcontext.current_task().ledger.own
            so_far = added[self.aid] if self.aid in added else copy.deepcopy(self._value)
            added[self.aid] = self.accum_param.addInPlace(so_far, term)
        else:
            with _lock:
                self._value = self.accum_param.addInPlace(self._value, term)

    def __iadd__(self, term: Any) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"


def merge_updates(updates: dict[int, Any]) -> None:
    for accumulator_id, term in updates.items():
        if (accumulator := _on_driver.get(accumulator_id)) is not None:
            accumulator.add(term)


def describe(ids: Iterable[int]) -> list[tuple[int, str, str]]:
    """Each with the line that made it, and its value in short."""
    found = filter(None, map(_on_driver.get, ids))
    return [(accumulator.aid, accumulator.made_at, reprlib.repr(accumulator._value)) for accumulator in found]
