"""Kafka. The driver only asks which offsets there are, and each task fetches one partition's range of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from engine.core.errors import SetupError, require

TIMEOUT = 30  # seconds

Settings = tuple[tuple[str, Any], ...]  # a consumer's, in a form that can be a cache's key

# These override the program's settings, since the driver chooses the offsets, and the checkpoint keeps them.
_FIXED_SETTINGS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "fetch.wait.max.ms": 10,
}


class OffsetRange(NamedTuple):
    """The messages of one partition, from `fromOffset` up to but not including `untilOffset`."""

    topic: str
    partition: int
    fromOffset: int
    untilOffset: int


def client_library() -> ModuleType:
    try:
        import confluent_kafka
    except ImportError:
        raise SetupError("Kafka needs an optional package, on the workers too: pip install 'kindling[kafka]'") from None
    return confluent_kafka


class Brokers:
    """The driver's connection."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        settings = {"group.id": "kindling", **parameters, **_FIXED_SETTINGS}
        self.settings: Settings = tuple(settings.items())
        self._consumer = client_library().Consumer(settings)

    def topics(self) -> list[str]:
        return sorted(self._consumer.list_topics(timeout=TIMEOUT).topics)

    def available(self, topics: Iterable[str]) -> Iterator[OffsetRange]:
        """The messages that they hold now, in each partition."""
        for topic in topics:
            metadata = self._consumer.list_topics(topic, TIMEOUT).topics[topic]
            require(not metadata.error, f"Kafka has no topic {topic!r} to read: {metadata.error}")
            for partition in sorted(metadata.partitions):
                wanted = client_library().TopicPartition(topic, partition)
                yield OffsetRange(topic, partition, *self._consumer.get_watermark_offsets(wanted, TIMEOUT))

    def close(self) -> None:
        self._consumer.close()


def message_count(ranges: Iterable[OffsetRange]) -> int:
    return sum(each.untilOffset - each.fromOffset for each in ranges)


def shortened(ranges: Sequence[OffsetRange], limit: int) -> list[OffsetRange]:
    """The partitions share the limit in proportion to their lags, which are their numbers of unread messages."""
    total_lag = max(1, message_count(ranges))
    shorter = []
    for topic, partition, start, end in ranges:
        share = ((end - start) * limit + total_lag - 1) // total_lag  # rounded up
        shorter.append(OffsetRange(topic, partition, start, min(end, start + share)))
    return shorter


@cache
def _consumer_of_runner(settings: Settings) -> Any:
    """A runner keeps its connection from one task to the next."""
    return client_library().Consumer(dict(settings))


def fetch(settings: Settings, wanted: OffsetRange) -> list[Any]:
    """On an executor: one range's messages.

    Offsets have gaps where a topic is compacted or has transactions, so the range's last offset may have no message.
    """
    if wanted.fromOffset == wanted.untilOffset:
        return []
    kafka = client_library()
    messages = []
    consumer = _consumer_of_runner(settings)
    consumer.assign([kafka.TopicPartition(wanted.topic, wanted.partition, wanted.fromOffset)])
    try:
        while (message := consumer.poll(TIMEOUT)) is not None:
            error = message.error()
            if not error:
                if message.offset() < wanted.untilOffset:
                    messages.append(message)
                next_offset = message.offset() + 1
            elif error.code() == kafka.KafkaError._PARTITION_EOF:
                next_offset = message.offset()
            else:
                raise RuntimeError(f"Kafka could not give {wanted}: {error.str()}")
            if next_offset >= wanted.untilOffset:
                return messages
    finally:
        consumer.unassign()
    raise TimeoutError(f"Kafka gave nothing of {wanted} for {TIMEOUT} seconds.")
