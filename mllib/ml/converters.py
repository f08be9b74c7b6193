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


def _cannot_convert(value: object, wanted: str) -> TypeError:
    return TypeError(f"Could not convert {value!r:.80} to {wanted}")


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray | array.array | Vector)


class TypeConverters:
    """The usual values of a `Param`'s `typeConverter`. Each raises TypeError for a value that it cannot convert."""

    @staticmethod
    def identity(value: Any) -> Any:
        """The value as it is."""
        return value

    @staticmethod
    def toBoolean(value: Any) -> bool:
        """A bool, from Python's or NumPy's."""
        if not isinstance(value, bool | np.bool_):
            raise _cannot_convert(value, "True or False")
        return bool(value)

    @staticmethod
    def toFloat(value: Any) -> float:
        """A float, from any real number."""
        if not _is_number(value):
            raise _cannot_convert(value, "a number")
        return float(value)

    @staticmethod
    def toInt(value: Any) -> int:
        """An int, from a number that has no fraction."""
        if not _is_number(value) or not float(value).is_integer():
            raise _cannot_convert(value, "a whole number")
        return int(value)

    @staticmethod
    def toString(value: Any) -> str:
        """A str, from Python's or NumPy's."""
        if not isinstance(value, str):
            raise _cannot_convert(value, "text")
        return str(value)

    @staticmethod
    def toList(value: Any) -> list[Any]:
        """A list, from a list, tuple, range, array or vector."""
        if not _is_sequence(value):
            raise _cannot_convert(value, "a list")
        return list(value)

    @staticmethod
    def toListFloat(value: Any) -> list[float]:
        """A list of floats."""
        return [TypeConverters.toFloat(item) for item in TypeConverters.toList(value)]

    @staticmethod
    def toListInt(value: Any) -> list[int]:
        """A list of ints."""
        return [TypeConverters.toInt(item) for item in TypeConverters.toList(value)]

    @staticmethod
    def toListString(value: Any) -> list[str]:
        """A list of strs."""
        return [TypeConverters.toString(item) for item in TypeConverters.toList(value)]

    @staticmethod
    def toListListFloat(value: Any) -> list[list[float]]:
        """A list of lists of floats."""
        return [TypeConverters.toListFloat(item) for item in TypeConverters.toList(value)]

    @staticmethod
    def toVector(value: Any) -> Vector:
        """A vector as it is, or a dense one from a sequence of numbers."""
        if isinstance(value, Vector):
            return value
        return DenseVector(TypeConverters.toListFloat(value))

    @staticmethod
    def toMatrix(value: Any) -> Matrix:
        """A matrix as it is."""
        if not isinstance(value, Matrix):
            raise _cannot_convert(value, "a matrix")
        return value
