"""A Hadoop Streaming job: from its programs and properties to RDDs, and to the files of its output."""

from __future__ import annotations

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

from engine.api import part_files
from engine.api.context import SparkContext
from engine.api.files import SparkFiles
from engine.api.rdd.rdd import RDD
from engine.api.rdd.sorting import KeyFunc
from engine.core.conf import boolean
from engine.core.errors import InputError, require
from engine.io.filesystem import Location, Split
from engine.io.inputs import Input
from engine.io.lines import read_lines
from engine.lineage.operators import unchanged
from engine.lineage.sources import FileRDD
from engine.mapreduce import keys
from engine.mapreduce.phases import shuffled
from engine.mapreduce.programs import AddingCounts, Counts, Program

PROPERTIES = {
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
_WOULD_MATTER = re.compile(
    r"stream\.|.*(fileoutputformat|mapred\.output)\.compress|.*(comparator|partitioner|separator|delimiter)"
)


@dataclass
class Job:
    inputs: Sequence[str]
    output: str
    mapper: str | None
    combiner: str | None
    reducer: str | None
    files: Sequence[str]  # each a path, and perhaps `#` and another name for it
    variables: Mapping[str, str]
    given: Mapping[str, str]  # the properties

    def __post_init__(self) -> None:
        self.properties = PROPERTIES | {OLDER_NAMES.get(name, name): value for name, value in self.given.items()}
        for name in filter(_WOULD_MATTER.match, self.properties.keys() - PROPERTIES):
            raise InputError(f"The property {name} is not supported. docs/mapreduce.md lists those that are.")
        comparator = self.properties["mapreduce.job.output.key.comparator.class"]
        require(
            comparator.rpartition(".")[2] in ("", "KeyFieldBasedComparator"),
            f"The comparator {comparator} is not supported.",
        )

    def _number(self, name: str, least: int = 1) -> int:
        text = self.properties[name].strip()
        require(
            text.isdecimal() and least <= int(text) <= 100_000,
            f"{name} must be a whole number from {least} to 100,000, not {text!r}.",
        )
        return int(text)

    def _separator(self, name: str) -> bytes:
        require(self.properties[name], f"{name} must not be empty.")
        return self.properties[name].replace("\\t", "\t").encode()

    def _cut(self, phase: str, joiner: bytes) -> keys.Cut:
        fields = self._number(f"stream.num.{phase}.output.key.fields")
        return keys.Cut(self._separator(f"stream.{phase}.output.field.separator"), fields, joiner)

    def run(self, sc: SparkContext) -> Counts:
        """Its counters."""
        counters, joiner = (
            sc.accumulator(Counter(), AddingCounts()),
            self._separator("mapreduce.output.textoutputformat.separator"),
        )
        commands = [_words(command) for command in (self.mapper, self.combiner, self.reducer)]
        environment = {re.sub(r"\W", "_", name): value for name, value in {**self.properties, **self.given}.items()}
        shared = (
            environment | dict(self.variables),
            self._shipped(sc, commands),
            counters,
            boolean(self.properties["stream.non.zero.exit.is.failure"]),
        )
        mapper, combiner, reducer = (
            Program(role, command, *shared) for role, command in zip(("Map", "Combine", "Reduce"), commands)
        )

        reducers, maps = self._number("mapreduce.job.reduces", 0), self._number("mapreduce.job.maps")
        splits = Input([it for name in self.inputs for it in Input.of(name, sc.conf).patterns], False).splits(maps)
        cut = self._cut("map", b"\t" if reducers else joiner)
        pairs = RDD(sc, FileRDD(splits.copy, partial(_mapped, mapper, cut))).setName("mapper")
        if reducers:
            combine = partial(_reduced, combiner, cut) if combiner.command else None
            pairs = shuffled(pairs, reducers, self._partition(), combine, self._order())
            pairs = pairs.mapPartitions(partial(_reduced, reducer, self._cut("reduce", joiner))).setName("reducer")
        part_files.save(sc, pairs.node, Location.of(self.output, sc.conf), _write)
        return counters.value

    def _partition(self) -> partial[int]:
        count = self.properties["num.key.fields.for.partition"]
        options = self.properties["mapreduce.partition.keypartitioner.options"] or (count and f"-k1,{count}")
        return partial(
            keys.partition,
            keys.spans(options) if options else None,
            self._separator("mapreduce.map.output.key.field.separator"),
        )

    def _order(self) -> KeyFunc:
        if not (options := self.properties["mapreduce.partition.keycomparator.options"]):
            return unchanged
        return partial(keys.order, keys.spans(options), self._separator("mapreduce.map.output.key.field.separator"))

    def _shipped(self, sc: SparkContext, commands: list[list[str] | None]) -> dict[str, str]:
        """A file here that a command names goes along too, as it would be there in a shell."""
        named = [
            (path, link or os.path.basename(path.rstrip("/")))
            for path, _, link in (it.partition("#") for it in self.files)
        ]
        for command in filter(None, commands):
            for at, word in enumerate(command):
                if os.path.isfile(word) and not os.path.isabs(word):
                    named.append((word, name := os.path.basename(word)))
                    command[at] = name
        for path, _ in named:
            sc.addFile(path, recursive=True)
        files = {link: os.path.basename(path.rstrip("/")) for path, link in named}
        for program in {command[0] for command in commands if command} & files.keys():
            os.chmod(SparkFiles.get(files[program]), 0o755)
        return files


def _words(command: str | None) -> list[str] | None:
    if command is None or command.endswith((".IdentityMapper", ".IdentityReducer")):
        return None
    require(
        command != "aggregate" and not command.startswith("org.apache."), f"{command} is Java, which is not supported."
    )
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{command}: {error}.") from None
    require(words and "|" not in words, f"A command runs without a shell. Put {command!r} within: sh -c '…'")
    return words


def _mapped(mapper: Program, cut: keys.Cut, split: Split) -> Iterator[tuple[keys.Line, None]]:
    lines = mapper(
        read_lines(False, None, split), mapreduce_map_input_file=split.file.url, map_input_file=split.file.url
    )
    return ((cut(line), None) for line in lines)


def _reduced(
    reducer: Program, cut: keys.Cut, pairs: Iterable[tuple[keys.Line, None]]
) -> Iterator[tuple[keys.Line, None]]:
    return ((cut(line), None) for line in reducer(key + rest for (key, rest), _ in pairs))


def _write(file: IO[bytes], pairs: Iterator[tuple[keys.Line, None]]) -> None:
    file.writelines(b"%b%b\n" % line for line, _ in pairs)
