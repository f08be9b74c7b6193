"""The commit protocol, which every write follows, of an RDD or a DataFrame, to files or to a database.

Tasks write drafts, which no reader sees. A task may run twice, so each attempt has drafts of its own. When every
partition has succeeded, the driver commits the winners' drafts in one step. Until then, what was there stays as it was.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

Drafts = TypeVar("Drafts")  # what a task tells the driver about what it wrote
WritePartition = Callable[[Iterator[Any]], Drafts]


class Sink(ABC, Generic[Drafts]):
    """Somewhere to write to. Its methods run on the driver."""

    @abstractmethod
    def begin(self) -> WritePartition[Drafts]:
        """Make room for the drafts, and give the function that each task is to run on its records."""

    @abstractmethod
    def commit(self, drafts: list[Drafts]) -> None:
        """Show readers these drafts, one entry for each partition: all of them, or none."""

    @abstractmethod
    def close(self) -> None:
        """Remove whatever has not been committed. It is called however the write ends."""


def write(sink: Sink[Drafts], run_job: Callable[[WritePartition[Drafts]], list[Drafts]]) -> None:
    """`run_job(function)` gives the function's result for each partition."""
    try:
        sink.commit(run_job(sink.begin()))
    finally:
        sink.close()
