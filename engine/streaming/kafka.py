"""Kafka as a source. The driver only chooses each batch's offsets, and each task fetches one partition's range."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, SetupError, require
from engine.core.unsupported import unsupported
from engine.lineage.sources import FileRDD
from engine.streaming.dstream import DStream
from engine.streaming.sources import Source, Taken

if TYPE_CHECKING:
    from engine.streaming.context import StreamingContext

__all__ = ["KafkaUtils", "OffsetRange", "TopicAndPartition", "utf8_decoder"]

PATIENCE = 30  # seconds
Decoder = Callable[[bytes | None], Any]
Settings = tuple[tuple[str, Any], ...]
_OURS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "fetch.wait.max.ms": 10,
}


class TopicAndPartition(NamedTuple):
    topic: str
    partition: int


class OffsetRange(NamedTuple):
    topic: str
    partition: int
    fromOffset: int
    untilOffset: int


def utf8_decoder(s: bytes | None) -> str | None:
    return None if s is None else s.decode()


class KafkaUtils:
    @staticmethod
    def createDirectStream(
        ssc: StreamingContext,
        topics: Sequence[str],
        kafkaParams: Mapping[str, Any],
        fromOffsets: Mapping[TopicAndPartition, int] | None = None,
        keyDecoder: Decoder = utf8_decoder,
        valueDecoder: Decoder = utf8_decoder,
    ) -> DStream:
        """Pairs of key and value. `kafkaParams` are librdkafka's, and each batch's RDD has `offsetRanges()`."""
        if isinstance(topics, str):
            raise TypeError(f"topics must be a list, such as [{topics!r}].")
        return DStream(ssc, Topics(ssc, topics, kafkaParams, fromOffsets or {}, (keyDecoder, valueDecoder)))

    createStream = staticmethod(unsupported("Reading Kafka through ZooKeeper"))


def _client() -> Any:
    try:
        import confluent_kafka
    except ImportError:
        raise SetupError("Kafka needs an optional package, on the workers too: pip install 'kindling[kafka]'") from None
    return confluent_kafka


class Topics(Source):
    kind = "kafka"

    def __init__(
        self,
        ssc: StreamingContext,
        topics: Sequence[str],
        given: Mapping[str, Any],
        starts: Mapping[TopicAndPartition, int],
        decoders: tuple[Decoder, Decoder],
    ) -> None:
        super().__init__(ssc.sparkContext)
        require(given.keys() & {"bootstrap.servers", "metadata.broker.list"}, "kafkaParams needs bootstrap.servers.")
        self._topics, self._starts, self._decoders = list(topics), starts, decoders
        self._from_earliest = given.get("auto.offset.reset") in ("smallest", "earliest", "beginning")
        self._most = int(ssc.interval * self.sc.conf.parsed("spark.streaming.kafka.maxRatePerPartition", float))
        self._settings: Settings = tuple(({"group.id": "kindling", **given} | _OURS).items())
        self._consumer = _client().Consumer(dict(self._settings))

    def _held(self) -> Iterator[OffsetRange]:
        """What each partition holds now."""
        for topic in self._topics:
            about = self._consumer.list_topics(topic, PATIENCE).topics[topic]
            require(not about.error, f"Kafka has no topic {topic!r} to read: {about.error}")
            for number in sorted(about.partitions):
                ends = self._consumer.get_watermark_offsets(_client().TopicPartition(topic, number), PATIENCE)
                yield OffsetRange(topic, number, *ends)

    def open(self) -> None:
        if self.position is None:
            self.position = {
                f"{topic}/{number}": self._starts.get(
                    TopicAndPartition(topic, number), low if self._from_earliest else high
                )
                for topic, number, low, high in self._held()
            }

    def take(self, limit: int) -> Taken:
        waiting = []
        for topic, number, low, high in self._held():
            if not low <= (start := self.position.get(f"{topic}/{number}", low)) <= high:
                raise InputError(
                    f"Partition {number} of {topic} holds offsets {low} to {high}, and the stream is at {start}."
                )
            waiting.append(OffsetRange(topic, number, start, high))
        lags = [it.untilOffset - it.fromOffset for it in waiting]
        shares = [min(lag, self._most or lag, -(-lag * limit // max(1, sum(lags)))) for lag in lags]
        ranges = [it._replace(untilOffset=it.fromOffset + share) for it, share in zip(waiting, shares)]
        self.position = {f"{it.topic}/{it.partition}": it.untilOffset for it in ranges}
        rdd = RDD(self.sc, FileRDD(ranges.copy, partial(_fetched, self._settings, self._decoders)))
        vars(rdd)["offsetRanges"] = ranges.copy
        return Taken(rdd, sum(shares), shares != lags)

    def close(self) -> None:
        self._consumer.close()


@cache
def _consumer_of_runner(settings: Settings) -> Any:
    return _client().Consumer(dict(settings))


def _fetched(settings: Settings, decoders: tuple[Decoder, Decoder], wanted: OffsetRange) -> list[tuple[Any, Any]]:
    """Offsets may have gaps, where a topic is compacted or has transactions."""
    if wanted.fromOffset == wanted.untilOffset:
        return []
    kafka, consumer, (key_of, value_of), pairs = (
        _client(),
        _consumer_of_runner(settings),
        decoders,
        list[tuple[Any, Any]](),
    )
    consumer.assign([kafka.TopicPartition(*wanted[:3])])
    try:
        while (message := consumer.poll(PATIENCE)) is not None:
            if (error := message.error()) and error.code() != kafka.KafkaError._PARTITION_EOF:
                raise RuntimeError(f"Kafka could not give {wanted}: {error.str()}")
            if not error and message.offset() < wanted.untilOffset:
                pairs.append((key_of(message.key()), value_of(message.value())))
            if message.offset() + (not error) >= wanted.untilOffset:
                return pairs
    finally:
        consumer.unassign()
    raise TimeoutError(f"Kafka gave nothing of {wanted} for {PATIENCE} seconds.")
