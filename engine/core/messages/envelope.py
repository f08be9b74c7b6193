"""How every message is encoded: as the JSON `[name of its class, {its fields}]`, beside a payload of bytes.

Supervisors read the JSON, and pass the payload on without looking inside it.
"""

import json
from typing import Any, NamedTuple, TypeVar

M = TypeVar("M")  # a kind of message

_encoder = json.JSONEncoder(default=vars)  # a dataclass within a message is sent as its fields


class MalformedMessage(ValueError):
    """Something arrived that is not one of the messages that were expected."""


class Envelope(NamedTuple):
    """A message as it arrived, before its receiver has said which kinds it accepts."""

    kind: str
    fields: dict[str, Any]
    payload: bytes

    def holds(self, kind: type[NamedTuple]) -> bool:
        return self.kind == kind.__name__

    def open(self, *kinds: type[M]) -> M:
        """The message, which must be of one of these kinds and have that kind's fields. Values are not checked."""
        for kind in kinds:
            if self.kind == kind.__name__:
                try:
                    return kind(**self.fields)
                except TypeError:
                    raise MalformedMessage(f"{kind.__name__} has other fields") from None
        raise MalformedMessage("that kind of message is not expected here")


def encode(message: NamedTuple) -> bytes:
    return _encoder.encode([type(message).__name__, message._asdict()]).encode()


def decode(encoded: bytes | bytearray, payload: bytes) -> Envelope:
    try:
        kind, fields = json.loads(encoded.decode())
    except (ValueError, TypeError, RecursionError):
        raise MalformedMessage("it is not a pair in JSON") from None
    if not (isinstance(kind, str) and isinstance(fields, dict)):
        raise MalformedMessage("it is not a name and its fields")
    return Envelope(kind, fields, payload)
