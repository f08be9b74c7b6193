"""What a parameter's value is turned into as it is set."""

from __future__ import annotations

import array
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from mllib.linalg.matrices import Matrix
from mllib.linalg.vectors import DenseVector, Vector

__all__ = ["TypeConverters"]

Converter = Callable[[Any], Any]


def _converter(wanted: str, accepts: Callable[[Any], bool], convert: Converter) -> Any:
    def converted(value: Any) -> Any:
        if not accepts(value):
            raise TypeError(f"Could not convert {value!r:.80} to {wanted}")
        return convert(value)

    return staticmethod(converted)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray | array.array | Vector)


def _list_of(item: Converter) -> Any:
    return _converter("a list", _is_sequence, lambda values: [item(value) for value in values])


class TypeConverters:
    identity = staticmethod(lambda value: value)
    toBoolean = _converter("True or False", lambda value: isinstance(value, bool | np.bool_), bool)
    toFloat = _converter("a number", _is_number, float)
    toInt = _converter("a whole number", lambda value: _is_number(value) and float(value).is_integer(), int)
    toString = _converter("text", lambda value: isinstance(value, str), str)
    toMatrix = _converter("a matrix", lambda value: isinstance(value, Matrix), identity)
    toList, toListFloat, toListInt, toListString = map(_list_of, (identity, toFloat, toInt, toString))
    toListListFloat = _list_of(toListFloat)

    @staticmethod
    def toVector(value: Any) -> Vector:
        return value if isinstance(value, Vector) else DenseVector(TypeConverters.toListFloat(value))
