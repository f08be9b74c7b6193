"""Lines from a TCP socket.

A thread on the driver receives them into a buffer. It stops reading while a batch's worth is waiting there, and TCP
then holds the sender back.
"""

from __future__ import annotations

import socket
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.units import KB, MB, format_size

MAX_BUFFERED_BYTES = 64 * MB
FIRST_LIMIT = 100_000  # lines, until the first batch gives its limit
RETRY_SECONDS = 1


class Received(NamedTuple):
    blocks: list[bytes]  # each of whole lines
    line_count: int
    has_more: bool


class LineReceiver:
    def __init__(self, host: str, port: int) -> None:
        self._host = host
        self._port = int(port)
        self._connection = socket.socket()
        self._stopping = threading.Event()
        self._error: Exception | None = None  # from the receiver, for the next batch to raise
        self._receiver = threading.Thread(target=self._receive, name="socket receiver", daemon=True)

        self._buffer_changed = threading.Condition()  # it guards the rest
        self._blocks: deque[bytes] = deque()  # each of whole lines
        self._buffered_lines = 0
        self._buffered_bytes = 0
        self._line_limit = FIRST_LIMIT

    def _is_full(self) -> bool:
        return self._buffered_lines >= self._line_limit or self._buffered_bytes >= MAX_BUFFERED_BYTES

    # On the receiver's thread

    def _receive(self) -> None:
        """Connect and read, and connect again whenever the connection fails or ends."""
        has_warned = False
        while not self._stopping.is_set() and not self._error:
            self._connection.close()
            try:
                self._connection = socket.create_connection((self._host, self._port), timeout=5)
                has_warned = False
                self._read(self._connection)
            except OSError as error:
                if not has_warned and not self._stopping.is_set():
                    warning = f"No lines from {self._host}:{self._port} ({error}). Trying again every second."
                    print(warning, file=sys.stderr)
                has_warned = True
            self._stopping.wait(RETRY_SECONDS)
        self._connection.close()

    def _read(self, connection: socket.socket) -> None:
        connection.settimeout(None)
        partial_line = bytearray()
        while self._wait_for_room():
            data = connection.recv(64 * KB)
            if not data:
                break
            end_of_lines = data.rfind(b"\n") + 1
            if end_of_lines:
                self._buffer(bytes(partial_line) + data[:end_of_lines])
                partial_line.clear()
            partial_line += data[end_of_lines:]
            if len(partial_line) > MAX_BUFFERED_BYTES:
                self._error = InputError(f"A line from the socket is longer than {format_size(MAX_BUFFERED_BYTES)}.")
                return
        if partial_line and not self._stopping.is_set():  # the sender's last line had no line end
            self._buffer(bytes(partial_line) + b"\n")

    def _wait_for_room(self) -> bool:
        """False if the source is stopped first."""
        with self._buffer_changed:
            self._buffer_changed.wait_for(lambda: self._stopping.is_set() or not self._is_full())
        return not self._stopping.is_set()

    def _buffer(self, block: bytes) -> None:
        with self._buffer_changed:
            self._blocks.append(block)
            self._buffered_lines += block.count(b"\n")
            self._buffered_bytes += len(block)

    # For the loop

    def start(self) -> None:
        self._receiver.start()

    def take(self, limit: int) -> Received:
        if self._error:
            raise self._error
        with self._buffer_changed:
            was_full = self._is_full()
            blocks, line_count = self._pop_lines(limit)
            self._line_limit = limit
            self._buffer_changed.notify_all()
        return Received(blocks, line_count, has_more=was_full or line_count == limit)

    def _pop_lines(self, limit: int) -> tuple[list[bytes], int]:
        """Remove the buffer's first `limit` lines, or all that it has. It returns their blocks, and their number."""
        blocks = []
        line_count = 0
        while self._blocks and line_count < limit:
            block = self._blocks.popleft()
            lines_in_block = block.count(b"\n")
            lines_wanted = limit - line_count
            if lines_in_block > lines_wanted:
                rest = block.split(b"\n", lines_wanted)[-1]
                self._blocks.appendleft(rest)
                block = block[: -len(rest)]
            blocks.append(block)
            line_count += min(lines_in_block, lines_wanted)
        self._buffered_lines -= line_count
        self._buffered_bytes -= sum(map(len, blocks))
        return blocks, line_count

    def stop(self) -> None:
        with self._buffer_changed:
            self._stopping.set()
            self._buffer_changed.notify_all()
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # this wakes the receiver from `recv`
        if self._receiver.is_alive():
            self._receiver.join(1)

    def is_holding(self) -> bool:
        return bool(self._blocks)


def lines_of(block: bytes) -> list[str]:
    return block.decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]
