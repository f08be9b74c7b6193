"""What a query asks of a sink."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

UNCOUNTED = -1


class StreamSink(ABC):
    description: str
    output_modes: Collection[str] = ("append", "update", "complete")
    needs_checkpoint = False

    def open(self) -> None:  # noqa: B027 - most sinks have nothing to do
        """Called before the first batch."""

    @abstractmethod
    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        """Return the number of rows, or UNCOUNTED. After a restart, the last batch may be given again."""
