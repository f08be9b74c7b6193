"""A Hadoop Streaming job: from its programs and properties to RDDs, and to the files of its output."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

from engine.api import part_files
from engine.api.accumulators import Accumulator
from engine.api.context import SparkContext
from engine.api.files import SparkFiles
from engine.api.rdd.rdd import RDD
from engine.core.conf import parse_boolean
from engine.core.errors import InputError, require
from engine.io.filesystem import Location, Split
from engine.io.inputs import Input
from engine.io.lines import read_lines
from engine.lineage.sources import FileRDD
from engine.mapreduce import keys
from engine.mapreduce.phases import shuffle_and_sort
from engine.mapreduce.programs import AddingCounts, Counts, Program
from engine.mapreduce.properties import Properties

# A whole line is the shuffle's key, so lines with equal keys are sorted by the rest. There is no value.
Pair = tuple[keys.Line, None]
Command = list[str] | None  # None passes the lines on unchanged


@dataclass
class Job:
    inputs: Sequence[str]
    output: str
    mapper: str | None
    combiner: str | None
    reducer: str | None
    files: Sequence[str]  # each a path, and perhaps `#` and another name for it
    variables: Mapping[str, str]  # for the programs' environment
    given: Mapping[str, str]  # the properties

    def __post_init__(self) -> None:
        self.properties = Properties(self.given)

    def run(self, sc: SparkContext) -> Counts:
        """Run the job, write its output, and return its counters."""
        properties = self.properties
        output_separator = properties.separator("mapreduce.output.textoutputformat.separator")
        counters = sc.accumulator(Counter(), AddingCounts())
        mapper, combiner, reducer = self._programs(sc, counters)
        reducers = properties.number("mapreduce.job.reduces", least=0)
        splits = self._splits(sc)

        split_mapped = properties.line_splitter("map", joiner=b"\t" if reducers else output_separator)
        pairs = RDD(sc, FileRDD(splits.copy, partial(_run_mapper, mapper, split_mapped))).setName("mapper")
        if reducers:
            combine = partial(_run_reducer, combiner, split_mapped) if combiner.command else None
            pairs = shuffle_and_sort(pairs, reducers, properties.partitioner(), combine, properties.sort_key())
            split_reduced = properties.line_splitter("reduce", joiner=output_separator)
            pairs = pairs.mapPartitions(partial(_run_reducer, reducer, split_reduced)).setName("reducer")
        part_files.save(sc, pairs.node, Location.of(self.output, sc.conf), _write)
        return counters.value

    def _splits(self, sc: SparkContext) -> list[Split]:
        """One for each map task."""
        map_tasks = self.properties.number("mapreduce.job.maps")
        patterns = []
        for name in self.inputs:
            patterns.extend(Input.of(name, sc.conf).patterns)
        return Input(patterns, False).splits(map_tasks)

    def _programs(self, sc: SparkContext, counters: Accumulator) -> list[Program]:
        """The mapper, the combiner and the reducer."""
        commands = {
            "Map": _parse_command(self.mapper),
            "Combine": _parse_command(self.combiner),
            "Reduce": _parse_command(self.reducer),
        }
        environment = self.properties.as_environment() | dict(self.variables)
        files = self._ship_files(sc, [command for command in commands.values() if command])
        must_succeed = parse_boolean(self.properties["stream.non.zero.exit.is.failure"])
        return [
            Program(role, command, environment, files, counters, must_succeed) for role, command in commands.items()
        ]

    def _ship_files(self, sc: SparkContext, commands: list[list[str]]) -> dict[str, str]:
        """Send the job's files to the executors, and return them as `Program.files`.

        A relative path in a command is sent too, if it is a file here, and the command is changed to name the copy.
        """
        paths_and_links = []
        for file in self.files:
            path, _, link = file.partition("#")
            paths_and_links.append((path, link or _file_name(path)))
        for command in commands:
            for place, word in enumerate(command):
                if os.path.isfile(word) and not os.path.isabs(word):
                    command[place] = _file_name(word)
                    paths_and_links.append((word, _file_name(word)))

        files = {}
        for path, link in paths_and_links:
            sc.addFile(path, recursive=True)
            files[link] = _file_name(path)
        for program, *_arguments in commands:
            if program in files:
                os.chmod(SparkFiles.get(files[program]), 0o755)
        return files


def _file_name(path: str) -> str:
    return os.path.basename(path.rstrip("/"))


def _parse_command(command: str | None) -> Command:
    if command is None or command.endswith((".IdentityMapper", ".IdentityReducer")):
        return None
    is_java = command == "aggregate" or command.startswith("org.apache.")
    require(not is_java, f"{command} is Java, which is not supported.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{command}: {error}.") from None
    require(words and "|" not in words, f"A command runs without a shell. Put {command!r} within: sh -c '…'")
    return words


def _run_mapper(mapper: Program, split_line: keys.LineSplitter, split: Split) -> Iterator[Pair]:
    inputs = read_lines(False, None, split)
    outputs = mapper(inputs, mapreduce_map_input_file=split.file.url, map_input_file=split.file.url)
    return ((split_line(line), None) for line in outputs)


def _run_reducer(reducer: Program, split_line: keys.LineSplitter, pairs: Iterable[Pair]) -> Iterator[Pair]:
    inputs = (key + rest for (key, rest), _ in pairs)
    return ((split_line(line), None) for line in reducer(inputs))


def _write(file: IO[bytes], pairs: Iterator[Pair]) -> None:
    file.writelines(b"%b%b\n" % key_and_rest for key_and_rest, _ in pairs)
