"""Dense and sparse vectors, and the type of a DataFrame column that holds them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

import numpy as np

from engine.sql import types as t

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["DenseVector", "SparseVector", "Vector", "VectorUDT", "Vectors"]

VectorLike: TypeAlias = "Vector | Sequence[float] | np.ndarray"  # a SciPy sparse column is accepted too
Number = TypeVar("Number", int, float)

SPARSE, DENSE = 0, 1  # the values of the field `type`, in a stored vector or matrix
HASHED_VALUES = 128  # a hash looks at no more nonzeros than this
_FLOAT = np.dtype(float)
_LIST = r"\s*\[([^][]*)\]\s*"  # square brackets, with what is between them as a group


class VectorUDT(t.UserDefinedType):
    """The type of a column of vectors. They are stored in Spark's layout, so Parquet files can be exchanged."""

    @classmethod
    def sqlType(cls) -> t.StructType:
        """The struct that stores a vector. A dense one has no size or indices."""
        return (
            t.StructType()
            .add("type", t.BYTE, False)
            .add("size", t.INT)
            .add("indices", t.ArrayType(t.INT, False))
            .add("values", t.ArrayType(t.DOUBLE, False))
        )

    def serialize(self, obj: Vector) -> tuple[int, int | None, list[int] | None, list[float]]:
        """A vector as the fields of that struct."""
        if isinstance(obj, SparseVector):
            return SPARSE, obj.size, obj.indices.tolist(), obj.values.tolist()
        if isinstance(obj, DenseVector):
            return DENSE, None, None, obj.array.tolist()
        raise TypeError(f"a vector is needed, such as Vectors.dense(1, 2), not a {type(obj).__name__}")

    def deserialize(self, datum: Sequence[Any]) -> Vector:
        """A vector from the fields of that struct."""
        kind, size, indices, values = datum
        return DenseVector(values) if kind == DENSE else SparseVector(size, indices, values)

    def as_text(self, obj: Vector) -> str:
        """A vector as `show` prints it."""
        from engine.sql.values.text import double_text  # it imports Arrow, which programs with only RDDs never need

        values = f"[{','.join(map(double_text, obj.values.tolist()))}]"
        if isinstance(obj, SparseVector):
            return f"({obj.size},{_bracketed(obj.indices)},{values})"
        return values

    def simpleString(self) -> str:
        """The type's name in a schema."""
        return "vector"

    def jsonValue(self) -> dict[str, Any]:
        """The type as JSON, under the names by which Spark knows it."""
        names = {"class": "org.apache.spark.ml.linalg.VectorUDT", "pyClass": "pyspark.ml.linalg.VectorUDT"}
        return super().jsonValue() | names


class Vector:
    """What dense and sparse vectors share. Two vectors with the same values are equal, whatever their kinds."""

    __slots__ = ()
    __UDT__ = VectorUDT()

    values: np.ndarray  # those that are stored

    def toArray(self) -> np.ndarray:
        """All the values, zeros too, as a NumPy array."""
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the values that are not 0, and those values."""
        raise NotImplementedError

    def numNonzeros(self) -> int:
        """How many of the values are not 0."""
        return int(np.count_nonzero(self.values))

    def norm(self, p: float) -> float:
        """The p-norm, (Σ |x|ᵖ)^(1/p). With `float("inf")` it is the largest magnitude.

        >>> print(Vectors.dense(3, -4).norm(2))
        5.0
        """
        return np.linalg.norm(self.values, p) if len(self.values) else 0.0  # type: ignore[return-value]

    def dot(self, other: Any) -> Any:
        """The dot product with a vector or, given a two-dimensional array, an array of those with each column.

        >>> print(Vectors.dense(1, 2, 3).dot(Vectors.sparse(3, {2: 10})))
        30.0
        """
        if getattr(other, "ndim", 1) == 2:
            return self._dot_columns(other)
        other = as_vector(other)
        _require_size(self, len(other))
        if not isinstance(other, SparseVector):
            return self._dot_array(other.toArray())
        if not isinstance(self, SparseVector):
            return other._dot_array(self.toArray())
        _, ours, theirs = np.intersect1d(self.indices, other.indices, assume_unique=True, return_indices=True)
        return self.values[ours] @ other.values[theirs]

    def _dot_columns(self, table: Any) -> Any:
        _require_size(self, table.shape[0])
        if isinstance(table, DenseVector):  # one that was made from nested lists
            table = table.array
        if hasattr(table, "tocsr"):  # from SciPy, where a single column stands for a vector, and gives a number
            return (table.T @ self.toArray()).squeeze()[()]
        return self._dot_array(table)

    def _dot_array(self, array: np.ndarray) -> Any:
        return self.values @ array

    def squared_distance(self, other: VectorLike) -> float:
        """Σ (x - y)², the square of the Euclidean distance from another vector."""
        other = as_vector(other)
        _require_size(self, len(other))
        if isinstance(self, SparseVector) and isinstance(other, SparseVector):
            _, places = np.unique(np.concatenate([self.indices, other.indices]), return_inverse=True)
            differences = np.bincount(places, np.concatenate([self.values, -other.values]))
        else:
            differences = self.toArray() - other.toArray()
        return differences @ differences  # type: ignore[return-value]

    def asML(self) -> Self:
        """The vector itself, since `pyspark.ml` and `pyspark.mllib` have the same vectors here."""
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.toArray(), dtype=dtype, copy=copy)

    def __iter__(self) -> Iterator[float]:
        return iter(self.toArray())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector) or len(self) != len(other):
            return False
        indices, values = self.nonzeros()
        other_indices, other_values = other.nonzeros()
        return np.array_equal(indices, other_indices) and np.array_equal(values, other_values)

    def __hash__(self) -> int:
        indices, values = self.nonzeros()
        return hash((len(self), *indices[:HASHED_VALUES].tolist(), *np.nan_to_num(values[:HASHED_VALUES]).tolist()))


class DenseVector(Vector):
    """A vector that stores every value. It has the attributes of its NumPy array, and arithmetic goes item by item.

    >>> 2 * DenseVector([1, 0.5]) + [10, 10]
    DenseVector([12.0, 11.0])
    """

    __slots__ = ("array",)

    def __init__(self, ar: ArrayLike) -> None:
        self.array: np.ndarray = np.frombuffer(ar).copy() if type(ar) is bytes else np.asarray(ar, _FLOAT)

    @property
    def values(self) -> np.ndarray:  # type: ignore[override]
        """The values, as a NumPy array."""
        return self.array

    @staticmethod
    def parse(s: str) -> DenseVector:
        """A vector from text like `[1.0,2.0]`, as `str` writes it."""
        match = re.fullmatch(_LIST, s)
        if not match:
            raise ValueError(f"A dense vector is written [1.0,2.0], not {s[:80]!r}.")
        return DenseVector(_parse_numbers(match[1], float))

    def toArray(self) -> np.ndarray:
        """The vector's own NumPy array, not a copy."""
        return self.array

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        indices = np.flatnonzero(self.array)
        return indices, self.array[indices]

    def __getattr__(self, name: str) -> Any:
        if name == "array" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.array, name)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseVector, (self.array.tobytes(),)

    def __str__(self) -> str:
        return _bracketed(self.array)

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(rounded, self.array))}])"

    def __neg__(self) -> DenseVector:
        return DenseVector(-self.array)

    def __add__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(self.array + np.asarray(other))

    def __radd__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(np.asarray(other) + self.array)

    def __sub__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(self.array - np.asarray(other))

    def __rsub__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(np.asarray(other) - self.array)

    def __mul__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(self.array * np.asarray(other))

    def __rmul__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(np.asarray(other) * self.array)

    def __truediv__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(self.array / np.asarray(other))

    def __rtruediv__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(np.asarray(other) / self.array)

    def __mod__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(self.array % np.asarray(other))

    def __rmod__(self, other: ArrayLike) -> DenseVector:
        return DenseVector(np.asarray(other) % self.array)


class SparseVector(Vector):
    """A vector that stores only some values, with their indices. The others are 0.

    After the size comes a dictionary, or a list of `(index, value)`, or the rising indices and then the values.
    """

    __slots__ = ("indices", "size", "values")

    def __init__(self, size: int, *args: Any) -> None:
        if len(args) == 1:
            (entries,) = args
            pairs = sorted(entries.items() if isinstance(entries, dict) else entries)
            indices = [pair[0] for pair in pairs]
            values = [pair[1] for pair in pairs]
        elif len(args) == 2 and len(args[0]) == len(args[1]):
            indices, values = args
        else:
            raise ValueError("A sparse vector takes its size, and then its entries, or as many indices as values.")
        self.size = int(size)
        self.indices = np.array(indices, np.int32)
        self.values = np.array(values, float)
        if (self.indices[1:] <= self.indices[:-1]).any():
            raise TypeError(f"Indices must be strictly increasing, and these are not: {self.indices}")
        if len(self.indices) and not 0 <= self.indices[0] <= self.indices[-1] < self.size:
            raise ValueError(f"Indices must be from 0 to {self.size - 1}, and these are not: {self.indices}")

    @staticmethod
    def parse(s: str) -> SparseVector:
        """A vector from text like `(4,[0,3],[1.0,2.0])`, as `str` writes it."""
        match = re.fullmatch(rf"\s*\(\s*(\d+)\s*,{_LIST},{_LIST}\)\s*", s)
        if not match:
            raise ValueError(f"A sparse vector is written (4,[0,3],[1.0,2.0]), not {s[:80]!r}.")
        size, indices, values = match.groups()
        return SparseVector(int(size), _parse_numbers(indices, int), _parse_numbers(values, float))

    def toArray(self) -> np.ndarray:
        """All the values, zeros too, as a new NumPy array."""
        array = np.zeros(self.size)
        array[self.indices] = self.values
        return array

    def nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        is_nonzero = self.values != 0
        return self.indices[is_nonzero], self.values[is_nonzero]

    def _dot_array(self, array: np.ndarray) -> Any:
        return self.values @ array[self.indices]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> float:
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"Index {index} is outside a vector of {self.size} values.")
        return self.values[self.indices == index % self.size].sum()  # of one value, or of none

    def __reduce__(self) -> tuple[Any, ...]:
        return _sparse_from_bytes, (self.size, self.indices.tobytes(), self.values.tobytes())

    def __str__(self) -> str:
        return f"({self.size},{_bracketed(self.indices)},{_bracketed(self.values)})"

    def __repr__(self) -> str:
        entries = ", ".join(f"{index}: {rounded(value)}" for index, value in zip(self.indices, self.values))
        return f"SparseVector({self.size}, {{{entries}}})"


def _sparse_from_bytes(size: int, indices: bytes, values: bytes) -> SparseVector:
    """Stored pickles name this function. It skips the checks, which the vector passed when it was first made."""
    vector = object.__new__(SparseVector)
    vector.size = size
    vector.indices = np.frombuffer(indices, np.int32)
    vector.values = np.frombuffer(values).copy()
    return vector


class Vectors:
    """Functions that make and measure vectors."""

    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """A dense vector, from numbers or from one sequence of them.

        >>> Vectors.dense(7, 0, 1.5) == Vectors.dense([7, 0, 1.5])
        True
        """
        is_one_sequence = len(elements) == 1 and hasattr(elements[0], "__len__")
        return DenseVector(elements[0] if is_one_sequence else elements)

    @staticmethod
    def sparse(size: int, *args: Any) -> SparseVector:
        """A sparse vector, from a dictionary, or a list of `(index, value)`, or the rising indices and the values.

        >>> Vectors.sparse(5, {3: 2.5}).toArray().tolist()
        [0.0, 0.0, 0.0, 2.5, 0.0]
        """
        return SparseVector(size, *args)

    @staticmethod
    def zeros(size: int) -> DenseVector:
        """A dense vector of so many zeros."""
        return DenseVector(np.zeros(size))

    @staticmethod
    def stringify(vector: Vector) -> str:
        """A vector as text, which `parse` reads."""
        return str(vector)

    @staticmethod
    def parse(s: str) -> Vector:
        """A dense or a sparse vector, from the text that `str` writes."""
        return SparseVector.parse(s) if s.lstrip().startswith("(") else DenseVector.parse(s)

    @staticmethod
    def norm(vector: VectorLike, p: float) -> float:
        """A vector's p-norm, (Σ |x|ᵖ)^(1/p)."""
        return as_vector(vector).norm(p)

    @staticmethod
    def squared_distance(v1: VectorLike, v2: VectorLike) -> float:
        """The square of the Euclidean distance between two vectors."""
        return as_vector(v1).squared_distance(v2)

    @staticmethod
    def fromML(vec: Vector) -> Vector:
        """The vector itself, since `pyspark.ml` and `pyspark.mllib` have the same vectors here."""
        return vec


def as_vector(value: Any) -> Vector:
    """A vector from a vector, any sequence of numbers, or a SciPy sparse column."""
    if isinstance(value, Vector):
        return value
    if hasattr(value, "tocsc") and value.shape[1:] == (1,):
        column = value.tocsc(copy=True)
        column.sum_duplicates()
        return SparseVector(column.shape[0], column.indices, column.data)
    if hasattr(value, "__len__") and not isinstance(value, str | bytes):
        array = np.asarray(value, float)
        if array.ndim == 1:
            return DenseVector(array)
    raise TypeError(f"Cannot convert type {type(value)} into Vector: {value!r:.80}")


def rounded(value: float) -> str:
    """A value as `repr` shows it in a vector or matrix."""
    return str(round(float(value), 4))


def _require_size(vector: Vector, size: int) -> None:
    if len(vector) != size:
        # PySpark programs catch this class.
        raise AssertionError(f"dimension mismatch: one has {len(vector)} values, and the other {size}")


def _bracketed(array: np.ndarray) -> str:
    return f"[{','.join(map(str, array))}]"


def _parse_numbers(text: str, parse: Callable[[str], Number]) -> list[Number]:
    return [parse(item) for item in text.split(",")] if text.strip() else []
