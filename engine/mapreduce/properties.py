"""The properties of a Hadoop Streaming job, as they are given with `-D name=value`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial

from engine.api.rdd.sorting import KeyFunc
from engine.core.errors import InputError, require
from engine.lineage.operators import unchanged
from engine.mapreduce import keys

DEFAULTS = {
    "mapreduce.job.maps": "2",
    "mapreduce.job.name": "mapreduce",
    "mapreduce.job.output.key.comparator.class": "",
    "mapreduce.job.reduces": "1",
    "mapreduce.map.output.key.field.separator": "\t",
    "mapreduce.output.textoutputformat.separator": "\t",
    "mapreduce.partition.keycomparator.options": "",
    "mapreduce.partition.keypartitioner.options": "",
    "num.key.fields.for.partition": "",
    "stream.map.output.field.separator": "\t",
    "stream.non.zero.exit.is.failure": "true",
    "stream.num.map.output.key.fields": "1",
    "stream.num.reduce.output.key.fields": "1",
    "stream.reduce.output.field.separator": "\t",
}
OLDER_NAMES = {
    "map.output.key.field.separator": "mapreduce.map.output.key.field.separator",
    "mapred.job.name": "mapreduce.job.name",
    "mapred.map.tasks": "mapreduce.job.maps",
    "mapred.output.key.comparator.class": "mapreduce.job.output.key.comparator.class",
    "mapred.reduce.tasks": "mapreduce.job.reduces",
    "mapred.text.key.comparator.options": "mapreduce.partition.keycomparator.options",
    "mapred.text.key.partitioner.options": "mapreduce.partition.keypartitioner.options",
    "mapred.textoutputformat.separator": "mapreduce.output.textoutputformat.separator",
}
# An unknown property is refused if it would change the job's output in Hadoop. Others only go to the programs.
_CHANGES_OUTPUT = re.compile(
    r"stream\.|.*(fileoutputformat|mapred\.output)\.compress|.*(comparator|partitioner|separator|delimiter)"
)


class Properties:
    """The given properties, under their current names, with the defaults of the others."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = given
        self._values = DEFAULTS | {OLDER_NAMES.get(name, name): value for name, value in given.items()}
        for name in self._values:
            if name not in DEFAULTS and _CHANGES_OUTPUT.match(name):
                raise InputError(f"The property {name} is not supported. docs/mapreduce.md lists those that are.")
        comparator = self["mapreduce.job.output.key.comparator.class"]
        _package, _, class_name = comparator.rpartition(".")
        require(class_name in ("", "KeyFieldBasedComparator"), f"The comparator {comparator} is not supported.")

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def number(self, name: str, least: int = 1) -> int:
        text = self[name].strip()
        is_valid = text.isdecimal() and least <= int(text) <= 100_000
        require(is_valid, f"{name} must be a whole number from {least} to 100,000, not {text!r}.")
        return int(text)

    def separator(self, name: str) -> bytes:
        require(self[name], f"{name} must not be empty.")
        return self[name].replace("\\t", "\t").encode()

    def as_environment(self) -> dict[str, str]:
        """As Hadoop passes them to programs, with `_` for each `.` in a name."""
        return {re.sub(r"\W", "_", name): value for name, value in {**self._values, **self._given}.items()}

    def line_splitter(self, phase: str, joiner: bytes) -> keys.LineSplitter:
        """What finds the keys in the output of the phase "map" or "reduce"."""
        key_fields = self.number(f"stream.num.{phase}.output.key.fields")
        return keys.LineSplitter(self.separator(f"stream.{phase}.output.field.separator"), key_fields, joiner)

    def partitioner(self) -> Callable[[keys.Line], int]:
        options = self["mapreduce.partition.keypartitioner.options"]
        leading_fields = self["num.key.fields.for.partition"]
        if leading_fields and not options:
            options = f"-k1,{leading_fields}"
        spans = keys.parse_spans(options) if options else None
        return partial(keys.partition_hash, spans, self._key_field_separator())

    def sort_key(self) -> KeyFunc:
        options = self["mapreduce.partition.keycomparator.options"]
        if not options:
            return unchanged
        return partial(keys.sort_key, keys.parse_spans(options), self._key_field_separator())

    def _key_field_separator(self) -> bytes:
        return self.separator("mapreduce.map.output.key.field.separator")
