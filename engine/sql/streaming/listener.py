"""Being told when a session's streaming queries start, make progress and end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from uuid import UUID

from engine.sql.streaming.progress import StreamingQueryProgress

__all__ = [
    "QueryIdleEvent",
    "QueryProgressEvent",
    "QueryStartedEvent",
    "QueryTerminatedEvent",
    "StreamingQueryListener",
]


@dataclass(frozen=True)
class QueryStartedEvent:
    """`id` is the same after a restart from a checkpoint, and `runId` is not."""

    id: UUID
    runId: UUID
    name: str | None
    timestamp: str


@dataclass(frozen=True)
class QueryProgressEvent:
    """A batch has been committed."""

    progress: StreamingQueryProgress


@dataclass(frozen=True)
class QueryIdleEvent:
    """No rows have come for ten seconds."""

    id: UUID
    runId: UUID
    timestamp: str


@dataclass(frozen=True)
class QueryTerminatedEvent:
    """`exception` is the text of the error that ended it, or None if it was stopped."""

    id: UUID
    runId: UUID
    exception: str | None
    errorClassOnException: str | None


class StreamingQueryListener(ABC):
    """Subclass it, and give one to `spark.streams.addListener`. The query waits while a method runs."""

    @abstractmethod
    def onQueryStarted(self, event: QueryStartedEvent) -> None:
        """Called before `start` returns."""

    @abstractmethod
    def onQueryProgress(self, event: QueryProgressEvent) -> None:
        """Called after each batch."""

    def onQueryIdle(self, event: QueryIdleEvent) -> None:  # noqa: B027 - a listener need not have it
        """Called every ten seconds while there are no new rows."""

    @abstractmethod
    def onQueryTerminated(self, event: QueryTerminatedEvent) -> None:
        """Called when a query has stopped or failed."""
