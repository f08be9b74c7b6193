"""The values of one key, as `groupByKey` and `cogroup` give them."""

from collections.abc import Iterator
from types import GenericAlias
from typing import Any

__all__ = ["ResultIterable"]


class ResultIterable:
    """Can be read many times and measured with `len`, but not indexed, since it may be on disk."""

    __slots__ = ("data",)
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, data: Any) -> None:
        self.data = data

    def __iter__(self) -> Iterator[Any]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultIterable, (self.data,)

    def __repr__(self) -> str:
        return f"ResultIterable({self.data!r})" if len(self) <= 100 else f"<ResultIterable of {len(self):,} values>"
