"""Lines from a TCP socket. An offset counts them. They wait only in the driver, so a restart loses those unread."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial

from engine.io.feeds.sockets import FIRST_LIMIT, LineReceiver, lines_of
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import Splits, StreamSource, required
from engine.sql.values.conversion import to_batch
from engine.sql.values.layout import batch_of, chosen_columns, from_texts

_SCHEMA = t.StructType().add("value", t.STRING).add("timestamp", t.TIMESTAMP)


class SocketSource(StreamSource):
    kind = "socket"

    def __init__(self, options: Options, slots: int) -> None:
        host, port = required(options, "host"), int(required(options, "port"))
        self.schema = _SCHEMA if options.flag("includeTimestamp") else _SCHEMA[:1]
        self.description = f"socket {host}:{port}"
        self._slots = slots
        self._address = host, port
        self._receiver: LineReceiver | None = None
        self._waiting: list[tuple[bytes, datetime]] = []
        self._waiting_lines = 0

    def open(self, directory: Location) -> int:
        self._receiver = LineReceiver(*self._address)
        self._receiver.start()
        return 0

    def latest(self, start: int) -> int:
        assert self._receiver
        blocks, line_count, _ = self._receiver.take(FIRST_LIMIT)
        self._waiting += [(block, datetime.now(UTC)) for block in blocks]
        self._waiting_lines += line_count
        return start + self._waiting_lines

    def rows(self, start: int, end: int) -> Source:
        blocks = self._waiting if end > start else []
        share = len(blocks) // self._slots + 1
        splits = [blocks[first : first + share] for first in range(0, len(blocks), share)]
        return Splits(self.schema, self.description, splits, partial(_batches, self.schema), self._waiting_lines)

    def committed(self, end: int) -> None:
        self._waiting, self._waiting_lines = [], 0

    def close(self) -> None:
        if self._receiver:
            self._receiver.stop()


def _batches(schema: t.StructType, wanted: list[int], blocks: list[tuple[bytes, datetime]]) -> Batches:
    for block, received in blocks:
        if len(schema) == 1:
            yield chosen_columns(wanted, batch_of([from_texts(lines_of(block))]))
        else:
            yield to_batch([(line, received) for line in lines_of(block)], schema, wanted)
