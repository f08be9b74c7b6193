"""Kafka's topics. Each task sends its own rows, so a task or a batch that is run again sends them again."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.io.feeds.kafka import TIMEOUT, client_library
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.row import Row
from engine.sql.sources.options import Options
from engine.sql.streaming.sinks.sink import StreamSink
from engine.sql.streaming.sources.kafka import client_settings

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


class KafkaSink(StreamSink):
    description = "Kafka"
    needs_checkpoint = True

    def __init__(self, frame: DataFrame, options: Options) -> None:
        self._settings = client_settings(options)
        topic = options.text("topic")
        types = {field.name.lower(): field.dataType for field in frame.schema}
        if "value" not in types or not (topic or "topic" in types):
            raise AnalysisException("Kafka needs a column `value`, and the option topic or a column of that name.")
        for name in types.keys() & {"key", "value"}:
            if types[name] not in (t.STRING, t.BINARY):
                raise AnalysisException(f"`{name}` must be text or binary for Kafka. Cast it, or use to_json.")
        given = [name for name in ("key", "value", "partition", "headers") if name in types]
        self._columns = [F.lit(topic).alias("topic") if topic else F.col("topic"), *map(F.col, given)]

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        return rows.select(*self._columns).rdd.mapPartitions(partial(_send, self._settings)).sum()


def _send(settings: dict[str, str], rows: Iterator[Row]) -> Iterator[int]:
    producer = client_library().Producer({"message.timeout.ms": TIMEOUT * 1000, **settings})
    errors: list[Any] = []
    for row in rows:
        fields = {name: bytes(value) if isinstance(value, bytearray) else value for name, value in row.asDict().items()}
        message: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
        if "headers" in message:
            message["headers"] = [(name, value and bytes(value)) for name, value in message["headers"]]
        while not _is_queued(producer, message, errors):
            producer.poll(0.1)
    producer.flush()
    if failed := next(filter(None, errors), None):
        raise RuntimeError(f"Kafka did not take a message: {failed.str()}")
    yield len(errors)


def _is_queued(producer: Any, message: dict[str, Any], errors: list[Any]) -> bool:
    """Once the message has been sent, its error, or None, is added to the list."""
    try:
        producer.produce(**message, on_delivery=lambda error, _: errors.append(error))
    except BufferError:
        return False
    return True
