"""The kinds of argument that many methods of DataFrame share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from engine.sql.column import Column
from engine.sql.errors import IllegalArgumentException

ColumnOrName = Column | str
# A method that takes `*cols` also takes them in one list.
Columns = ColumnOrName | Sequence[ColumnOrName]
Names = str | Sequence[str]
# To sort or group by. An integer is a column's position, counting from 1.
Keys = ColumnOrName | int | Sequence[ColumnOrName | int]


def checked_integer(number: Any, least: int, most: int = 2**62) -> int:
    """NumPy's integers are accepted too."""
    is_integer = hasattr(number, "__index__")
    if not is_integer or not least <= number <= most:
        raise IllegalArgumentException(f"A whole number from {least} to {most:,} is needed, not {number!r}.")
    return int(number)
