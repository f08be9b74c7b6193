"""Vectors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

__all__ = ["DenseVector", "Vectors"]


class DenseVector:
    __slots__ = ("array",)

    def __init__(self, ar: Any) -> None:
        self.array = np.asarray(ar, dtype=float)

    def toArray(self) -> np.ndarray:
        return self.array

    @property
    def values(self) -> np.ndarray:
        return self.array

    @property
    def size(self) -> int:
        return len(self.array)

    def dot(self, other: Any) -> float:
        return self.array @ np.asarray(other)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.array, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[float]:
        return iter(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DenseVector) and np.array_equal(self.array, other.array)

    def __hash__(self) -> int:
        return hash(tuple(self.array.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseVector, (self.array.tolist(),)

    def __str__(self) -> str:
        return f"[{','.join(map(str, self.array.tolist()))}]"

    def __repr__(self) -> str:
        return f"DenseVector({[round(value, 4) for value in self.array.tolist()]})"


class Vectors:
    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """From numbers, or from one sequence of them."""
        return DenseVector(elements[0] if len(elements) == 1 and np.ndim(elements[0]) else elements)
