"""`spark.streams`."""

from __future__ import annotations

import sys
import threading
import traceback
from typing import TYPE_CHECKING

from engine.io.filesystem import Location
from engine.sql.errors import IllegalArgumentException
from engine.sql.streaming.batches import MicroBatches
from engine.sql.streaming.incremental import IncrementalPlan
from engine.sql.streaming.listener import StreamingQueryListener
from engine.sql.streaming.loop import Trigger
from engine.sql.streaming.query import StreamingQuery, checked_timeout
from engine.sql.streaming.sinks.sink import StreamSink
from engine.storage.store import new_token

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

__all__ = ["StreamingQueryManager"]


class StreamingQueryManager:
    """A session's streaming queries, and their listeners."""

    driver_only = True

    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self._listeners: list[StreamingQueryListener] = []
        self._changed = threading.Condition()  # it guards the rest
        self._queries: list[StreamingQuery] = []
        self._last_ended: StreamingQuery | None = None

    def __repr__(self) -> str:
        return f"<pyspark.sql.streaming.query.StreamingQueryManager object with {len(self.active)} active>"

    @property
    def active(self) -> list[StreamingQuery]:
        """The queries that are running."""
        return [query for query in list(self._queries) if query.isActive]

    def get(self, id: str) -> StreamingQuery | None:
        """The running query that has this id, if there is one."""
        return next((query for query in self.active if query.id == str(id)), None)

    def awaitAnyTermination(self, timeout: float | None = None) -> bool | None:
        """Wait until any query has ended since `resetTerminated`, and raise its error if it failed."""
        with self._changed:
            ended = self._changed.wait_for(lambda: self._last_ended, checked_timeout(timeout))
        if ended:
            ended.awaitTermination()
        return None if timeout is None else ended is not None

    def resetTerminated(self) -> None:
        """Forget the queries that have ended, so that `awaitAnyTermination` waits for another."""
        with self._changed:
            self._last_ended = None

    def addListener(self, listener: StreamingQueryListener) -> None:
        """Have it told about each query's start, progress and end."""
        self._listeners.append(listener)

    def removeListener(self, listener: StreamingQueryListener) -> None:
        """Stop telling it."""
        self._listeners = [other for other in self._listeners if other is not listener]

    # For the writer and the queries

    def start(
        self, plan: IncrementalPlan, sink: StreamSink, checkpoint: str | None, name: str | None, trigger: Trigger
    ) -> StreamingQuery:
        context = self.session.sparkContext
        with self._changed:
            if name and any(query.name == name for query in self.active):
                raise IllegalArgumentException(
                    f"A query called {name} is running. To stop them all: for q in spark.streams.active: q.stop()"
                )
            directory = Location.of(checkpoint or context.runtime.store.path("streams", new_token()), context.conf)
            sink.open()
            batches = MicroBatches(self.session, plan, sink, directory)
            query = StreamingQuery(self, batches, name, trigger, is_kept=bool(checkpoint))
            self._queries.append(query)
        query._start()
        return query

    def note_ended(self, query: StreamingQuery) -> None:
        with self._changed:
            self._queries.remove(query)
            if self._last_ended is None or query.exception():
                self._last_ended = query
            self._changed.notify_all()
        if error := query.exception():  # nobody may be waiting for it, as in a notebook
            print(error, file=sys.stderr)

    def announce(self, method: str, event: object) -> None:
        """A listener's error is shown, and does the query no harm."""
        for listener in list(self._listeners):
            try:
                getattr(listener, method)(event)
            except Exception:
                traceback.print_exc()
