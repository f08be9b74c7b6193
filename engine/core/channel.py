"""The pipe between users' code and its supervisor.

A message is a JSON object and an opaque payload. Supervisors read the first and never look inside the second.
"""

import json
import socket
import struct
import threading
from contextlib import suppress
from typing import Any, NamedTuple

from engine.core.units import KB, MB

_LENGTHS = struct.Struct("!II")
MAX_MESSAGE = 32 * MB


class ChannelClosed(ConnectionError):
    """The other end has gone, or has stopped making sense."""


class Message(NamedTuple):
    fields: dict[str, Any]
    payload: bytes


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        self._buffer = bytearray()
        self._sending, self._asking = threading.Lock(), threading.Lock()

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, fields: dict[str, Any], payload: bytes = b"") -> None:
        header = json.dumps(fields).encode()
        try:
            with self._sending:
                self._socket.sendall(_LENGTHS.pack(len(header), len(payload)) + header + payload)
        except OSError as error:
            raise ChannelClosed(str(error)) from None

    def ask(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Send a question and wait for its answer, whichever other threads are asking."""
        with self._asking:
            with suppress(ChannelClosed):  # a supervisor that has given up says why before it goes
                self.send(fields)
            return self.receive().fields

    def receive(self) -> Message:
        while (message := self.next_message()) is None:
            self.read()
        return message

    def read(self) -> None:
        """Take in what has arrived. Supervisors call this only when the pipe is ready, so no child can stall them."""
        try:
            data = self._socket.recv(64 * KB)
        except OSError as error:
            raise ChannelClosed(str(error)) from None
        if not data:
            raise ChannelClosed("the pipe was closed")
        self._buffer += data

    def next_message(self) -> Message | None:
        if len(self._buffer) < _LENGTHS.size:
            return None
        header_size, payload_size = _LENGTHS.unpack_from(self._buffer)
        payload_start = _LENGTHS.size + header_size
        end = payload_start + payload_size
        if end > MAX_MESSAGE:
            raise ChannelClosed("a message was too large")
        if len(self._buffer) < end:
            return None
        try:
            fields = dict(json.loads(self._buffer[_LENGTHS.size : payload_start].decode()))
        except (ValueError, TypeError, RecursionError):
            raise ChannelClosed("a message was malformed") from None
        payload = bytes(self._buffer[payload_start:end])
        del self._buffer[:end]
        return Message(fields, payload)

    def close(self) -> None:
        self._socket.close()

    def hang_up(self) -> None:
        """Close it even for processes that were forked while it was open."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self.close()
