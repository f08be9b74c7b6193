"""The pipe between users' code and its supervisor. Each message on it is two lengths, its JSON and its payload."""

import socket
import struct
import threading
from contextlib import suppress
from typing import NamedTuple

from engine.core.messages import envelope
from engine.core.messages.envelope import Envelope, MalformedMessage
from engine.core.units import KB, MB

_LENGTHS = struct.Struct("!II")
MAX_MESSAGE = 32 * MB


class ChannelClosed(ConnectionError):
    """The other end has gone, or has stopped making sense."""


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        self._buffer = bytearray()
        self._sending = threading.Lock()
        self._asking = threading.Lock()

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, message: NamedTuple, payload: bytes = b"") -> None:
        header = envelope.encode(message)
        try:
            with self._sending:
                self._socket.sendall(_LENGTHS.pack(len(header), len(payload)) + header + payload)
        except OSError as error:
            raise ChannelClosed(str(error)) from None

    def ask(self, question: NamedTuple) -> Envelope:
        """Send a question and wait for its answer, whichever other threads are asking."""
        with self._asking:
            with suppress(ChannelClosed):  # a supervisor that has given up says why before it goes
                self.send(question)
            return self.receive()

    def receive(self) -> Envelope:
        """Wait for the next message."""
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

    def next_message(self) -> Envelope | None:
        """The next message, if all of it has been read."""
        if len(self._buffer) < _LENGTHS.size:
            return None
        header_size, payload_size = _LENGTHS.unpack_from(self._buffer)
        payload_start = _LENGTHS.size + header_size
        end = payload_start + payload_size
        if end > MAX_MESSAGE:
            raise ChannelClosed("a message was too large")
        if len(self._buffer) < end:
            return None
        header = self._buffer[_LENGTHS.size : payload_start]
        try:
            message = envelope.decode(header, bytes(self._buffer[payload_start:end]))
        except MalformedMessage:
            raise ChannelClosed("a message was malformed") from None
        del self._buffer[:end]
        return message

    def close(self) -> None:
        self._socket.close()

    def hang_up(self) -> None:
        """Close it even for processes that were forked while it was open."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self.close()
