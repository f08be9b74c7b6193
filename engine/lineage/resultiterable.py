"""The values of one key, as `groupByKey` and `cogroup` give them."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from engine.storage.spill import SpillableList

__all__ = ["ResultIterable"]

T = TypeVar("T")
_MOST_VALUES_SHOWN = 100


class ResultIterable(Generic[T]):
    """Can be read many times and measured with `len`, but not indexed, since it may be on disk."""

    __slots__ = ("data",)

    def __init__(self, data: list[T] | SpillableList) -> None:
        self.data = data

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __reduce__(self) -> tuple[object, ...]:
        return ResultIterable, (self.data,)

    def __repr__(self) -> str:
        if len(self) > _MOST_VALUES_SHOWN:
            return f"<ResultIterable of {len(self):,} values>"
        return f"ResultIterable({self.data!r})"
