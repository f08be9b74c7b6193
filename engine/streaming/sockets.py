"""A DStream of the lines from a TCP socket."""

from __future__ import annotations

from engine.api.context import SparkContext
from engine.io.feeds.sockets import LineReceiver, lines_of
from engine.streaming.sources import Source, Taken


class SocketLines(Source):
    kind = "socket"

    def __init__(self, sc: SparkContext, host: str, port: int) -> None:
        super().__init__(sc)
        self._receiver = LineReceiver(host, port)

    def open(self) -> None:
        self._receiver.start()

    def take(self, limit: int) -> Taken:
        blocks, line_count, has_more = self._receiver.take(limit)
        if not blocks:
            return self.nothing()
        lines = self.sc.parallelize(blocks, min(len(blocks), self.sc.defaultParallelism)).flatMap(lines_of)
        return Taken(lines, line_count, has_more)

    def stop_receiving(self) -> None:
        self._receiver.stop()

    def is_holding(self) -> bool:
        return self._receiver.is_holding()
