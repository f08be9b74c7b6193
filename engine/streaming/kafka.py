"""Kafka as a source. The driver only chooses each batch's offsets, and each task fetches one partition's range."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, SetupError, require
from engine.core.unsupported import unsupported
from engine.lineage.sources import FileRDD
from engine.streaming.dstream import DStream
from engine.streaming.sources import Source, Taken

if TYPE_CHECKING:
    from engine.streaming.context import StreamingContext

__all__ = ["KafkaUtils", "OffsetRange", "TopicAndPartition", "utf8_decoder"]

TIMEOUT = 30  # seconds

Decoder = Callable[[bytes | None], Any]
Settings = tuple[tuple[str, Any], ...]  # a consumer's, in a form that can be a cache's key

# These override the program's settings, since the driver chooses the offsets, and the checkpoint keeps them.
_FIXED_SETTINGS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "fetch.wait.max.ms": 10,
}


class TopicAndPartition(NamedTuple):
    """One partition of a Kafka topic."""

    topic: str
    partition: int


class OffsetRange(NamedTuple):
    """The messages of one partition, from `fromOffset` up to but not including `untilOffset`."""

    topic: str
    partition: int
    fromOffset: int
    untilOffset: int


def utf8_decoder(s: bytes | None) -> str | None:
    """A message's key or value as text, or None if it has none."""
    return None if s is None else s.decode()


class KafkaUtils:
    """Functions that make streams from Kafka."""

    @staticmethod
    def createDirectStream(
        ssc: StreamingContext,
        topics: Sequence[str],
        kafkaParams: Mapping[str, Any],
        fromOffsets: Mapping[TopicAndPartition, int] | None = None,
        keyDecoder: Decoder = utf8_decoder,
        valueDecoder: Decoder = utf8_decoder,
    ) -> DStream:
        """A stream of `(key, value)` from those topics. Each batch's RDD has the method `offsetRanges()`.

        `kafkaParams` are librdkafka's settings, and need `bootstrap.servers`. A partition starts at its offset in
        `fromOffsets`, or else at its end, or at its beginning if `auto.offset.reset` is "earliest".
        """
        if isinstance(topics, str):
            raise TypeError(f"topics must be a list, such as [{topics!r}].")
        return DStream(ssc, Topics(ssc, topics, kafkaParams, fromOffsets or {}, (keyDecoder, valueDecoder)))

    createStream = staticmethod(unsupported("Reading Kafka through ZooKeeper"))


def _kafka() -> ModuleType:
    """The client library, which is optional."""
    try:
        import confluent_kafka
    except ImportError:
        raise SetupError("Kafka needs an optional package, on the workers too: pip install 'kindling[kafka]'") from None
    return confluent_kafka


class KafkaRDD(RDD):
    """One batch of a Kafka stream, with a partition for each of the topics' partitions."""

    def __init__(
        self, sc: SparkContext, ranges: list[OffsetRange], settings: Settings, decoders: tuple[Decoder, Decoder]
    ) -> None:
        super().__init__(sc, FileRDD(ranges.copy, partial(_fetch, settings, decoders)))
        self._ranges = ranges

    def offsetRanges(self) -> list[OffsetRange]:
        """The messages that each partition of this batch holds."""
        return list(self._ranges)


class Topics(Source):
    """Some Kafka topics. Its position has the next offset of each partition, under the key `topic/partition`."""

    kind = "kafka"

    def __init__(
        self,
        ssc: StreamingContext,
        topics: Sequence[str],
        parameters: Mapping[str, Any],
        first_offsets: Mapping[TopicAndPartition, int],
        decoders: tuple[Decoder, Decoder],
    ) -> None:
        super().__init__(ssc.sparkContext)
        has_brokers = "bootstrap.servers" in parameters or "metadata.broker.list" in parameters
        require(has_brokers, "kafkaParams needs bootstrap.servers.")
        self._topics = list(topics)
        self._first_offsets = first_offsets
        self._decoders = decoders
        self._from_earliest = parameters.get("auto.offset.reset") in ("smallest", "earliest", "beginning")
        max_rate = self.sc.conf.parsed("spark.streaming.kafka.maxRatePerPartition", float)
        self._max_per_partition = int(ssc.interval * max_rate)  # 0 for no limit
        settings = {"group.id": "kindling", **parameters, **_FIXED_SETTINGS}
        self._settings: Settings = tuple(settings.items())
        self._consumer = _kafka().Consumer(settings)

    def _available(self) -> Iterator[OffsetRange]:
        """The messages that the brokers hold now, in each partition."""
        for topic in self._topics:
            metadata = self._consumer.list_topics(topic, TIMEOUT).topics[topic]
            require(not metadata.error, f"Kafka has no topic {topic!r} to read: {metadata.error}")
            for partition in sorted(metadata.partitions):
                low, high = self._consumer.get_watermark_offsets(_kafka().TopicPartition(topic, partition), TIMEOUT)
                yield OffsetRange(topic, partition, low, high)

    def open(self) -> None:
        if self.position is not None:
            return
        self.position = {}
        for topic, partition, low, high in self._available():
            default = low if self._from_earliest else high
            first_offset = self._first_offsets.get(TopicAndPartition(topic, partition), default)
            self.position[_position_key(topic, partition)] = first_offset

    def _unread(self) -> Iterator[OffsetRange]:
        for topic, partition, low, high in self._available():
            start = self.position.get(_position_key(topic, partition), low)  # a new partition is read from its start
            if not low <= start <= high:
                raise InputError(
                    f"Partition {partition} of {topic} holds offsets {low} to {high}, and the stream is at {start}."
                )
            yield OffsetRange(topic, partition, start, high)

    def take(self, limit: int) -> Taken:
        """The partitions share the limit in proportion to their lags, which are their numbers of unread messages."""
        unread = list(self._unread())
        total_lag = sum(high - start for _, _, start, high in unread)
        ranges = []
        total_taken = 0
        self.position = {}
        for topic, partition, start, high in unread:
            lag = high - start
            count = min(lag, _divide_rounding_up(lag * limit, max(1, total_lag)))
            if self._max_per_partition:
                count = min(count, self._max_per_partition)
            ranges.append(OffsetRange(topic, partition, start, start + count))
            self.position[_position_key(topic, partition)] = start + count
            total_taken += count
        rdd = KafkaRDD(self.sc, ranges, self._settings, self._decoders)
        return Taken(rdd, total_taken, has_more=total_taken < total_lag)

    def close(self) -> None:
        self._consumer.close()


def _position_key(topic: str, partition: int) -> str:
    return f"{topic}/{partition}"


def _divide_rounding_up(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor


@cache
def _consumer_of_runner(settings: Settings) -> Any:
    """A runner keeps its connection from one task to the next."""
    return _kafka().Consumer(dict(settings))


def _fetch(settings: Settings, decoders: tuple[Decoder, Decoder], wanted: OffsetRange) -> list[tuple[Any, Any]]:
    """On an executor: one range's pairs of key and value.

    Offsets have gaps where a topic is compacted or has transactions, so the range's last offset may have no message.
    """
    if wanted.fromOffset == wanted.untilOffset:
        return []
    kafka = _kafka()
    decode_key, decode_value = decoders
    pairs: list[tuple[Any, Any]] = []
    consumer = _consumer_of_runner(settings)
    consumer.assign([kafka.TopicPartition(wanted.topic, wanted.partition, wanted.fromOffset)])
    try:
        while (message := consumer.poll(TIMEOUT)) is not None:
            error = message.error()
            if not error:
                if message.offset() < wanted.untilOffset:
                    pairs.append((decode_key(message.key()), decode_value(message.value())))
                next_offset = message.offset() + 1
            elif error.code() == kafka.KafkaError._PARTITION_EOF:
                next_offset = message.offset()
            else:
                raise RuntimeError(f"Kafka could not give {wanted}: {error.str()}")
            if next_offset >= wanted.untilOffset:
                return pairs
    finally:
        consumer.unassign()
    raise TimeoutError(f"Kafka gave nothing of {wanted} for {TIMEOUT} seconds.")
