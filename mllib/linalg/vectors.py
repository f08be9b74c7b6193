"""Dense and sparse vectors."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from mllib.linalg.column_type import VectorUDT

__all__ = ["DenseVector", "SparseVector", "Vector", "Vectors"]

_FLOAT = np.dtype(float)
_LIST = r"\s*\[([^][]*)\]\s*"


class Vector:
    __slots__ = ()
    __UDT__ = VectorUDT()

    values: np.ndarray

    def toArray(self) -> np.ndarray:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        """Their indices and their values."""
        raise NotImplementedError

    def numNonzeros(self) -> int:
        return int(np.count_nonzero(self.values))

    def norm(self, p: Any) -> Any:
        return np.linalg.norm(self.values, p) if len(self.values) else 0.0

    def dot(self, other: Any) -> Any:
        """With a vector, or with each column of a matrix."""
        if getattr(other, "ndim", 1) != 2:
            other = as_vector(other)
        _require_size(self, other.shape[0] if getattr(other, "ndim", 1) == 2 else len(other))
        if isinstance(self, SparseVector) and isinstance(other, SparseVector):
            _, ours, theirs = np.intersect1d(self.indices, other.indices, True, return_indices=True)
            return self.values[ours] @ other.values[theirs]
        if isinstance(other, SparseVector):
            return other.dot(self)
        table = other.array if isinstance(other, DenseVector) else other
        if hasattr(table, "tocsr"):  # from SciPy, where a column stands for a vector
            return (table.T @ self.toArray()).squeeze()[()]
        return self.values @ (table[self.indices] if isinstance(self, SparseVector) else table)

    def squared_distance(self, other: Any) -> Any:
        _require_size(self, len(other := as_vector(other)))
        if isinstance(self, SparseVector) and isinstance(other, SparseVector):
            _, places = np.unique(np.concatenate([self.indices, other.indices]), return_inverse=True)
            gaps = np.bincount(places, np.concatenate([self.values, -other.values]))
        else:
            gaps = self.toArray() - other.toArray()
        return gaps @ gaps

    def asML(self) -> Self:
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.toArray(), dtype=dtype, copy=copy)

    def __iter__(self) -> Iterator[float]:
        return iter(self.toArray())

    def __eq__(self, other: object) -> bool:
        same_size = isinstance(other, Vector) and len(self) == len(other)
        return same_size and all(map(np.array_equal, self.nonzeros(), other.nonzeros()))  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        indices, values = self.nonzeros()
        return hash((len(self), *indices[:128].tolist(), *np.nan_to_num(values[:128]).tolist()))


def _require_size(vector: Vector, size: int) -> None:
    if len(vector) != size:
        raise AssertionError(f"dimension mismatch: one has {len(vector)} values, and the other {size}")


def _arithmetic(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[..., DenseVector]:
    def method(vector: DenseVector, other: Any) -> DenseVector:
        operands = vector.array, np.asarray(other)
        return DenseVector(function(*(operands[::-1] if reflected else operands)))

    return method


class DenseVector(Vector):
    """It also has the attributes of its NumPy array."""

    __slots__ = ("array",)

    def __init__(self, ar: Any) -> None:
        self.array: np.ndarray = np.frombuffer(ar).copy() if type(ar) is bytes else np.asarray(ar, _FLOAT)

    @staticmethod
    def parse(s: str) -> DenseVector:
        if not (found := re.fullmatch(_LIST, s)):
            raise ValueError(f"A dense vector is written [1.0,2.0], not {s[:80]!r}.")
        return DenseVector(_numbers(found[1]))

    def toArray(self) -> np.ndarray:
        return self.array

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        return (indices := np.flatnonzero(self.array)), self.array[indices]

    def __getattr__(self, name: str) -> Any:
        if name == "array" or name.startswith("__"):
            raise AttributeError(name)
        return self.array if name == "values" else getattr(self.array, name)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseVector, (self.array.tobytes(),)

    def __str__(self) -> str:
        return _joined(self.array)

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(rounded, self.array))}])"

    def __neg__(self) -> DenseVector:
        return DenseVector(-self.array)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)


class SparseVector(Vector):
    __slots__ = ("indices", "size", "values")

    def __init__(self, size: int, *args: Any) -> None:
        """From a dictionary or pairs of index and value, or from the rising indices and then the values."""
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], dict) else args[0])
            args = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if len(args) != 2 or len(args[0]) != len(args[1]):
            raise ValueError("A sparse vector takes its size, and then its entries, or as many indices as values.")
        self.size, self.indices, self.values = int(size), np.array(args[0], np.int32), np.array(args[1], float)
        if (self.indices[1:] <= self.indices[:-1]).any():
            raise TypeError(f"Indices must be strictly increasing, and these are not: {self.indices}")
        if len(self.indices) and not 0 <= self.indices[0] <= self.indices[-1] < self.size:
            raise ValueError(f"Indices must be from 0 to {self.size - 1}, and these are not: {self.indices}")

    @staticmethod
    def parse(s: str) -> SparseVector:
        if not (found := re.fullmatch(rf"\s*\(\s*(\d+)\s*,{_LIST},{_LIST}\)\s*", s)):
            raise ValueError(f"A sparse vector is written (4,[0,3],[1.0,2.0]), not {s[:80]!r}.")
        return SparseVector(int(found[1]), _numbers(found[2], int), _numbers(found[3]))

    def toArray(self) -> np.ndarray:
        array = np.zeros(self.size)
        array[self.indices] = self.values
        return array

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        return self.indices[self.values != 0], self.values[self.values != 0]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> float:
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"Index {index} is outside a vector of {self.size} values.")
        return self.values[self.indices == index % self.size].sum()

    def __reduce__(self) -> tuple[Any, ...]:
        return _sparse_from_bytes, (self.size, self.indices.tobytes(), self.values.tobytes())

    def __str__(self) -> str:
        return f"({self.size},{_joined(self.indices)},{_joined(self.values)})"

    def __repr__(self) -> str:
        entries = ", ".join(f"{index}: {rounded(value)}" for index, value in zip(self.indices, self.values))
        return f"SparseVector({self.size}, {{{entries}}})"


def _sparse_from_bytes(size: int, indices: bytes, values: bytes) -> SparseVector:
    vector = object.__new__(SparseVector)  # it was checked when it was made
    vector.size, vector.indices, vector.values = size, np.frombuffer(indices, np.int32), np.frombuffer(values).copy()
    return vector


class Vectors:
    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """From numbers, or from one sequence of them."""
        return DenseVector(elements[0] if len(elements) == 1 and hasattr(elements[0], "__len__") else elements)

    sparse = SparseVector
    stringify = str

    @staticmethod
    def zeros(size: int) -> DenseVector:
        return DenseVector(np.zeros(size))

    @staticmethod
    def parse(s: str) -> Vector:
        return SparseVector.parse(s) if s.lstrip().startswith("(") else DenseVector.parse(s)

    @staticmethod
    def norm(vector: Any, p: Any) -> float:
        return as_vector(vector).norm(p)

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> float:
        return as_vector(v1).squared_distance(v2)

    @staticmethod
    def fromML(vec: Vector) -> Vector:
        return vec


def as_vector(value: Any) -> Vector:
    """From a vector, any sequence of numbers, or a SciPy sparse column."""
    if isinstance(value, Vector):
        return value
    if hasattr(value, "tocsc") and value.shape[1:] == (1,):
        (column := value.tocsc(copy=True)).sum_duplicates()
        return SparseVector(column.shape[0], column.indices, column.data)
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or (array := np.asarray(value, float)).ndim != 1:
        raise TypeError(f"Cannot convert type {type(value)} into Vector: {value!r:.80}")
    return DenseVector(array)


def rounded(value: float) -> str:
    return str(round(float(value), 4))


def _joined(array: np.ndarray) -> str:
    return f"[{','.join(map(str, array.tolist()))}]"


def _numbers(text: str, kind: type = float) -> Iterable[Any]:
    return [kind(item) for item in text.split(",")] if text.strip() else []
