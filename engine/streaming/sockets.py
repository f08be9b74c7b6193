"""Lines from a TCP socket. A thread receives them, and stops reading while a batch's worth waits, which holds the
sender back.
"""

from __future__ import annotations

import socket
import sys
import threading
from collections import deque
from contextlib import suppress

from engine.api.context import SparkContext
from engine.core.errors import InputError
from engine.core.units import KB, MB, format_size
from engine.streaming.sources import Source, Taken

MOST_HELD = 64 * MB
RETRY_SECONDS = 1


class SocketLines(Source):
    kind = "socket"

    def __init__(self, sc: SparkContext, host: str, port: int) -> None:
        super().__init__(sc)
        self._address, self._connection = (host, int(port)), socket.socket()
        self._blocks: deque[bytes] = deque()  # of whole lines
        self._lines, self._bytes, self._limit = 0, 0, 100_000
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._receive, name="socket receiver", daemon=True)

    def open(self) -> None:
        self._thread.start()

    def _receive(self) -> None:
        has_complained = False
        while not self._stopping.is_set() and not self._error:
            self._connection.close()
            try:
                self._connection = socket.create_connection(self._address, timeout=5)
                has_complained = False
                self._read(self._connection)
            except OSError as error:
                if not has_complained and not self._stopping.is_set():
                    print(
                        "No lines from {}:{} ({}). Trying again every second.".format(*self._address, error),
                        file=sys.stderr,
                    )
                has_complained = True
            self._stopping.wait(RETRY_SECONDS)
        self._connection.close()

    def _read(self, connection: socket.socket) -> None:
        connection.settimeout(None)
        unfinished = bytearray()
        while self._wait_for_room() and (data := connection.recv(64 * KB)):
            if end := data.rfind(b"\n") + 1:
                self._hold(bytes(unfinished) + data[:end])
                unfinished.clear()
            unfinished += data[end:]
            if len(unfinished) > MOST_HELD:
                self._error = InputError(f"A line from the socket is longer than {format_size(MOST_HELD)}.")
                return
        if unfinished and not self._stopping.is_set():
            self._hold(bytes(unfinished) + b"\n")

    def _is_full(self) -> bool:
        return self._lines >= self._limit or self._bytes >= MOST_HELD

    def _wait_for_room(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping.is_set() or not self._is_full())
        return not self._stopping.is_set()

    def _hold(self, block: bytes) -> None:
        with self._changed:
            self._blocks.append(block)
            self._lines, self._bytes = self._lines + block.count(b"\n"), self._bytes + len(block)

    def take(self, limit: int) -> Taken:
        if self._error:
            raise self._error
        with self._changed:
            blocks, count, was_full = [], 0, self._is_full()
            while self._blocks and count < limit:
                if (lines := (block := self._blocks.popleft()).count(b"\n")) > limit - count:
                    self._blocks.appendleft(rest := block.split(b"\n", lines := limit - count)[-1])
                    block = block[: -len(rest)]
                blocks.append(block)
                count += lines
            self._lines, self._bytes, self._limit = self._lines - count, self._bytes - sum(map(len, blocks)), limit
            self._changed.notify_all()
        if not blocks:
            return self.nothing()
        lines_rdd = self.sc.parallelize(blocks, min(len(blocks), self.sc.defaultParallelism)).flatMap(_lines_of)
        return Taken(lines_rdd, count, was_full or count == limit)

    def stop_receiving(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        if self._thread.is_alive():
            self._thread.join(1)

    def is_holding(self) -> bool:
        return bool(self._blocks)


def _lines_of(block: bytes) -> list[str]:
    return block.decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]
