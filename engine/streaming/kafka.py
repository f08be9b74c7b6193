"""A DStream of the messages in Kafka's topics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, require
from engine.core.unsupported import unsupported
from engine.io.feeds.kafka import Brokers, OffsetRange, Settings, fetch, message_count, shortened
from engine.lineage.sources import FileRDD
from engine.streaming.dstream import DStream
from engine.streaming.sources import Source, Taken

if TYPE_CHECKING:
    from engine.streaming.context import StreamingContext

__all__ = ["KafkaUtils", "OffsetRange", "TopicAndPartition", "utf8_decoder"]

Decoder = Callable[[bytes | None], Any]


class TopicAndPartition(NamedTuple):
    """One partition of a Kafka topic."""

    topic: str
    partition: int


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

        `kafkaParams` are librdkafka's settings, and need `bootstrap.servers`. With `fromOffsets`, only the partitions
        that it names are read. Otherwise each starts at its end, or its beginning if `auto.offset.reset` is "earliest".
        """
        if isinstance(topics, str):
            raise TypeError(f"topics must be a list, such as [{topics!r}].")
        return DStream(ssc, Topics(ssc, topics, kafkaParams, fromOffsets or {}, (keyDecoder, valueDecoder)))

    createStream = staticmethod(unsupported("Reading Kafka through ZooKeeper"))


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
        self._brokers = Brokers(parameters)

    def _available(self) -> Iterator[OffsetRange]:
        for held in self._brokers.available(self._topics):
            if not self._first_offsets or (held.topic, held.partition) in self._first_offsets:
                yield held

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
        unread = list(self._unread())
        ranges = shortened(unread, limit)
        if self._max_per_partition:
            ranges = [shortened([each], self._max_per_partition)[0] for each in ranges]
        self.position = {_position_key(topic, partition): end for topic, partition, _, end in ranges}
        rdd = KafkaRDD(self.sc, ranges, self._brokers.settings, self._decoders)
        return Taken(rdd, message_count(ranges), has_more=message_count(ranges) < message_count(unread))

    def close(self) -> None:
        self._brokers.close()


def _position_key(topic: str, partition: int) -> str:
    return f"{topic}/{partition}"


def _fetch(settings: Settings, decoders: tuple[Decoder, Decoder], wanted: OffsetRange) -> list[tuple[Any, Any]]:
    decode_key, decode_value = decoders
    return [(decode_key(message.key()), decode_value(message.value())) for message in fetch(settings, wanted)]
