"""A driver's inbox: a list in Redis, under its application's prefix. An entry is a line of JSON, then a payload."""

from typing import NamedTuple, get_args

from engine.core.messages import envelope
from engine.core.messages.tasks import Outcome

KEY = "inbox"


class AttemptEnded(NamedTuple):
    """From the task board (`announce_end` in events.lua). The payload is a runner's `TaskReport`, or else a reason."""

    outcome: Outcome
    task_set: int
    partition: int
    attempt: int
    seconds: float
    slot: str


class Printed(NamedTuple):
    """From a slot. The payload is what one of the application's runners printed."""


class DropBlock(NamedTuple):
    """From the dashboard, where a cached block can be lost on purpose, to see how it is rebuilt."""

    rdd: int
    partition: int


class Wake(NamedTuple):
    """From the driver itself, so that its listening thread sees at once that it should stop."""


InboxMessage = AttemptEnded | Printed | DropBlock | Wake
_KINDS: tuple[type[InboxMessage], ...] = get_args(InboxMessage)


def encode(message: InboxMessage, payload: bytes = b"") -> bytes:
    return envelope.encode(message) + b"\n" + payload


def decode(entry: bytes) -> tuple[InboxMessage, bytes]:
    """The message and its payload."""
    line, _, payload = entry.partition(b"\n")
    return envelope.decode(line, payload).open(*_KINDS), payload
