"""Accumulators: values that tasks add to and only the driver reads."""

import copy
import itertools
import reprlib
import threading
from types import GenericAlias
from typing import Any, Self

from engine.core.callsite import call_site
from engine.lineage.ledger import register
from engine.lineage.taskcontext import current_task

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]

_ids = itertools.count()
_lock = threading.RLock()


class AccumulatorParam:
    """Subclass this to accumulate a type of your own."""

    # For annotations such as `AccumulatorParam[list]`.
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def zero(self, value: Any) -> Any:
        """The empty value of the same kind and shape as `value`."""
        raise NotImplementedError

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        """The two together. It may change and return `value1`."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam):
    """For any type that has `+=`."""

    def __init__(self, zero_value: Any) -> None:
        self.zero_value = zero_value

    def zero(self, value: Any) -> Any:
        """The `zero_value` that this was made with."""
        return self.zero_value

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        """`value1 += value2`."""
        value1 += value2
        return value1


class Accumulator:
    """A total that tasks add to, and that the driver reads after an action. `SparkContext.accumulator` makes one."""

    # For annotations such as `Accumulator[int]`.
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, value: Any, accum_param: AccumulatorParam) -> None:
        self.aid = next(_ids)
        self.accum_param = accum_param
        self.made_at = str(call_site())
        self._value = value
        self._in_task = False
        register(self)

    def __getstate__(self) -> dict[str, Any]:
        """The copy that a task gets starts from zero."""
        return {**vars(self), "_value": self.accum_param.zero(self._value), "_in_task": True}

    @property
    def value(self) -> Any:
        """The total so far. Only the driver may read it or set it."""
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
        """Add `term` to the total, as `+=` does. What a task adds counts once that task has succeeded."""
        if self._in_task:
            added = current_task().ledger.own
            so_far = added[self.aid] if self.aid in added else copy.deepcopy(self._value)
            added[self.aid] = self.accum_param.addInPlace(so_far, term)
        else:
            with _lock:
                self._value = self.accum_param.addInPlace(self._value, term)

    def short_value(self) -> str:
        """The total as text, shortened for the dashboard."""
        return reprlib.repr(self._value)

    def __iadd__(self, term: Any) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"
