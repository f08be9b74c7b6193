"""Kafka's topics. An offset has the next one of each partition, as `{"topic": {"0": 42}}`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial

from engine.core.errors import InputError
from engine.io.feeds.kafka import Brokers, OffsetRange, Settings, fetch, message_count, shortened
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import IllegalArgumentException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import Splits, StreamSource, required
from engine.sql.values.conversion import to_batch

Offsets = dict[str, dict[str, int]]
_COLUMNS = "key binary, value binary, topic string, partition int, offset long, timestamp timestamp, timestampType int"
_HEADERS = "headers array<struct<key: string, value: binary>>"
_EARLIEST, _LATEST = -2, -1  # in place of an offset, in `startingOffsets`


def client_settings(options: Options) -> dict[str, str]:
    """The options that start with `kafka.` are librdkafka's."""
    required(options, "kafka.bootstrap.servers")
    given = {name: value for name, value in options.given().items() if name.lower().startswith("kafka.")}
    options.accept(given)
    return {name.lower().removeprefix("kafka."): value for name, value in given.items()}


def _ends_of(ranges: Iterable[OffsetRange]) -> Offsets:
    ends: Offsets = {}
    for topic, partition, _, end in ranges:
        ends.setdefault(topic, {})[str(partition)] = end
    return ends


class KafkaSource(StreamSource):
    kind = "kafka"

    def __init__(self, options: Options, slots: int) -> None:
        self._settings = client_settings(options)
        choices = [options.text(name) for name in ("subscribe", "subscribePattern", "assign")]
        if choices.count(None) != 2:
            raise IllegalArgumentException("Give just one of the options subscribe, subscribePattern and assign.")
        names, self._pattern, assigned = choices
        self._assigned: dict[str, list[int]] = json.loads(assigned or "{}")
        self._topics = [name.strip() for name in names.split(",")] if names else list(self._assigned)
        self._start = options.text("startingOffsets", "latest")
        self._limit = options.number("maxOffsetsPerTrigger")
        self._fails_on_loss = options.flag("failOnDataLoss", True)
        self.schema = as_schema(f"{_COLUMNS}, {_HEADERS}" if options.flag("includeHeaders") else _COLUMNS)
        self.description = f"Kafka {self._pattern or ', '.join(self._topics)}"
        self._held: dict[tuple[str, int], OffsetRange] = {}

    def _look(self) -> list[OffsetRange]:
        topics = self._topics
        if self._pattern:
            topics = [topic for topic in self._brokers.topics() if re.fullmatch(self._pattern, topic)]
        held = self._brokers.available(topics)
        ranges = [each for each in held if not self._assigned or each.partition in self._assigned[each.topic]]
        self._held = {(each.topic, each.partition): each for each in ranges}
        return ranges

    def open(self, directory: Location) -> Offsets:
        self._brokers = Brokers(self._settings)
        default = {"earliest": _EARLIEST, "latest": _LATEST}.get(self._start.lower())
        given = {} if default else json.loads(self._start)
        starts = []
        for topic, partition, low, high in self._look():
            start = given.get(topic, {}).get(str(partition), default)
            if start is None:
                raise IllegalArgumentException(f"startingOffsets has none for partition {partition} of {topic}.")
            starts.append(OffsetRange(topic, partition, low, {_EARLIEST: low, _LATEST: high}.get(start, start)))
        return _ends_of(starts)

    def latest(self, start: Offsets) -> Offsets:
        return _ends_of(self._look())

    def _between(self, start: Offsets, end: Offsets) -> list[OffsetRange]:
        ranges = []
        for topic, ends in end.items():
            for partition, last in ends.items():
                held = self._held.get((topic, int(partition)), OffsetRange(topic, 0, 0, last))
                first = start.get(topic, {}).get(partition, held.fromOffset)  # a new partition is read from its start
                if not held.fromOffset <= first <= last:
                    self._report_loss(f"Partition {partition} of {topic} no longer has the offset {first}.")
                    first = min(held.fromOffset, last)
                ranges.append(OffsetRange(topic, int(partition), first, last))
        return ranges

    def _report_loss(self, what: str) -> None:
        if self._fails_on_loss:
            raise InputError(f"{what} To go on without the lost messages, give the option failOnDataLoss=false.")
        print(what, file=sys.stderr)

    def limited(self, start: Offsets, latest: Offsets) -> Offsets:
        return _ends_of(shortened(self._between(start, latest), self._limit)) if self._limit else latest

    def rows(self, start: Offsets, end: Offsets) -> Source:
        ranges = [each for each in self._between(start, end) if message_count([each])]
        read = partial(_batches, self._brokers.settings, self.schema)
        return Splits(self.schema, self.description, ranges, read, message_count(ranges))

    def close(self) -> None:
        if hasattr(self, "_brokers"):
            self._brokers.close()


def _batches(settings: Settings, schema: t.StructType, wanted: list[int], offsets: OffsetRange) -> Batches:
    rows = []
    for message in fetch(settings, offsets):
        kind, milliseconds = message.timestamp()
        moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
        place = offsets.topic, offsets.partition, message.offset()
        row = (message.key(), message.value(), *place, moment, kind - 1, message.headers())  # Java's kinds are 1 less
        rows.append(row[: len(schema)])
    yield to_batch(rows, schema, wanted)
