"""Pickling users' functions for the executors, and naming the variable at fault when that fails."""

import functools
import inspect
import operator
import pickle
import threading
from collections.abc import Iterator
from types import CodeType, FunctionType

from engine.core import pickling

_DEEPEST_EXPLANATION = 50
_in_progress = threading.local()  # `held` belongs to the snapshot that this thread is taking


def keep_alive(captured: object) -> None:
    """Called by a broadcast as it is pickled: its data must outlive every closure that names it."""
    held = getattr(_in_progress, "held", None)
    if held is not None:
        held.append(captured)


class Snapshot:
    """A value as it was pickled at one moment. It arrives on an executor as the value itself."""

    def __init__(self, value: object) -> None:
        self._held: list[object] = []
        _in_progress.held = self._held
        try:
            self.data: bytes = pickling.dumps(value)
        except Exception as error:
            raise pickle.PicklingError(_explain(value, error)) from None
        finally:
            _in_progress.held = None

    def __reduce__(self) -> tuple[object, ...]:
        keep_alive(self)
        return pickle.loads, (self.data,)


class SnapshotItem:
    """One item of a list's snapshot. Functions pickled together keep sharing what they captured together."""

    def __init__(self, snapshot: Snapshot, index: int) -> None:
        self._snapshot = snapshot
        self._index = index

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, (self._snapshot, self._index)


def _explain(value: object, error: Exception) -> str:
    """Follow the parts that cannot be pickled down to the innermost, and say how the user's function reaches it."""
    function: FunctionType | None = None  # the last one on the way
    path = ""  # from that function to `value`, such as `self.locks[0]`
    seen = {id(value)}
    while len(seen) < _DEEPEST_EXPLANATION:
        broken = _first_broken_part(value, seen)
        if broken is None:
            break
        name, part = broken
        if inspect.isfunction(value):
            function = value
            path = name
        else:
            path += name
        value = part
        seen.add(id(value))
    if function is None:
        return f"A {type(value).__name__} cannot be sent to the executors: {error}"
    code = function.__code__
    return (
        f"The function {function.__name__} ({code.co_filename}, line {code.co_firstlineno}) uses the variable "
        f"`{path}`, whose type, {type(value).__name__}, cannot be sent to the executors: {error}"
    )


def _first_broken_part(value: object, seen: set[int]) -> tuple[str, object] | None:
    for name, part in _parts(value):
        if id(part) in seen:
            continue
        try:
            pickling.dumps(part)
        except Exception:
            return name, part
    return None


def _parts(value: object) -> Iterator[tuple[str, object]]:
    """What pickling `value` takes along, each with the way a program would spell it."""
    if inspect.isfunction(value):
        yield from _variables(value)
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


def _variables(function: FunctionType) -> Iterator[tuple[str, object]]:
    """Those that it captured from the functions around it, the globals that it names, and its defaults."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            captured = cell.cell_contents
        except ValueError:  # the variable has no value yet
            continue
        yield name, captured
    for name in _names_used(function.__code__):
        if name in function.__globals__:
            yield name, function.__globals__[name]
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        yield name, parameter.default


def _names_used(code: CodeType) -> Iterator[str]:
    """By this code, and by the functions that are nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_used(constant)
