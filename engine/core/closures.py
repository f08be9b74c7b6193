"""Pickling users' functions for the executors, and naming the variable at fault when that fails."""

import functools
import inspect
import operator
import pickle
import threading
from collections.abc import Iterator
from types import CodeType
from typing import Any

from engine.core import pickling

_in_progress = threading.local()


def keep_alive(captured: object) -> None:
    """Called by a broadcast as it is pickled: its data must outlive every closure that names it."""
    if (held := getattr(_in_progress, "held", None)) is not None:
        held.append(captured)


class Snapshot:
    """A value as it was pickled at one moment. It arrives on an executor as the value itself."""

    def __init__(self, value: Any) -> None:
        self._held: list[object] = []
        _in_progress.held = self._held
        try:
            self.data: bytes = pickling.dumps(value)
        except Exception as error:
            raise pickle.PicklingError(_explain(value, error)) from None
        finally:
            _in_progress.held = None

    def __reduce__(self) -> tuple[Any, ...]:
        keep_alive(self)
        return pickle.loads, (self.data,)


class SnapshotItem:
    """One item of a list's snapshot. Functions pickled together keep sharing what they captured together."""

    def __init__(self, snapshot: Snapshot, index: int) -> None:
        self._place = snapshot, index

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, self._place


def _explain(value: Any, error: Exception) -> str:
    function, path, seen = None, "", {id(value)}
    while len(seen) < 50:
        broken = next(((name, part) for name, part in _parts(value) if id(part) not in seen and _fails(part)), None)
        if broken is None:
            break
        name, part = broken
        function, path = (value, name) if inspect.isfunction(value) else (function, path + name)
        value = part
        seen.add(id(value))
    if function is None:
        return f"A {type(value).__name__} cannot be sent to the executors: {error}"
    code = function.__code__
    return (
        f"The function {function.__name__} ({code.co_filename}, line {code.co_firstlineno}) uses the variable "
        f"`{path}`, whose type, {type(value).__name__}, cannot be sent to the executors: {error}"
    )


def _fails(value: Any) -> bool:
    try:
        pickling.dumps(value)
    except Exception:
        return True
    return False


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    """What pickling `value` takes along, each with the way a program would spell it."""
    if inspect.isfunction(value):
        signature = inspect.signature(value, follow_wrapped=False)
        yield from ((name, cell.cell_contents) for name, cell in _filled_cells(value))
        yield from ((name, value.__globals__[name]) for name in _names(value.__code__) if name in value.__globals__)
        yield from ((name, parameter.default) for name, parameter in signature.parameters.items())
    elif inspect.ismethod(value):
        yield ".__self__", value.__self__
    elif isinstance(value, functools.partial):
        yield from (("", part) for part in (value.func, *value.args, *value.keywords.values()))
    elif isinstance(value, dict):
        yield from ((f"[{key!r}]", part) for key, part in value.items())
    elif isinstance(value, list | tuple):
        yield from ((f"[{index}]", part) for index, part in enumerate(value))
    elif not getattr(type(value), "driver_only", False):
        yield from ((f".{name}", part) for name, part in getattr(value, "__dict__", {}).items())


def _filled_cells(function: Any) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            _ = cell.cell_contents
        except ValueError:
            continue
        yield name, cell


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
