"""On the executors: running a mapper, combiner or reducer by Hadoop Streaming's protocol."""

from __future__ import annotations

import errno
import os
import re
import shlex
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.api.accumulators import Accumulator, AccumulatorParam
from engine.api.files import SparkFiles
from engine.api.rdd import piping
from engine.core.errors import InputError
from engine.lineage.taskcontext import current_task

FRAMEWORK = "Map-Reduce Framework"  # the group of the counters that every job has
# How much is kept from the end of a program's stderr
LINES_KEPT = 50
CHARACTERS_KEPT = 20_000

_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?\d+)\s*")
_NAMES = {"Map": "mapper", "Combine": "combiner", "Reduce": "reducer"}
Counts = Counter[tuple[str, str]]  # Hadoop's counters, by group and name


class AddingCounts(AccumulatorParam):
    def zero(self, value: Counts) -> Counts:
        return Counter()

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        value1.update(value2)
        return value1


class Program(NamedTuple):
    """A command that reads lines on stdin and writes lines on stdout. It may report counters on stderr."""

    role: str  # Map, Combine or Reduce
    command: list[str] | None  # None passes the lines on unchanged
    environment: dict[str, str]
    files: dict[str, str]  # for each name in its working directory, the file's name in SparkFiles
    counters: Accumulator
    must_succeed: bool  # whether an exit code other than 0 fails the task

    def __call__(self, lines: Iterable[bytes], **variables: str) -> Iterator[bytes]:
        """The lines that it writes for these. `variables` are added to its environment."""
        counts: Counts = Counter()
        inputs = _counted(lines, counts, (FRAMEWORK, f"{self.role} input records"))
        outputs = self._run(self.command, inputs, counts, variables) if self.command else inputs
        yield from _counted(outputs, counts, (FRAMEWORK, f"{self.role} output records"))
        self.counters.add(counts)

    def _run(
        self, command: list[str], lines: Iterable[bytes], counts: Counts, variables: dict[str, str]
    ) -> Iterator[bytes]:
        task = current_task()
        name = f"The {_NAMES[self.role]} `{shlex.join(command)}`"
        directory = task.on_exit.enter_context(tempfile.TemporaryDirectory(dir=task.store.path()))
        for link, shipped in self.files.items():
            os.symlink(SparkFiles.get(shipped), os.path.join(directory, link))
        environment = os.environ | self.environment | variables | {"mapreduce_task_partition": str(task.partition)}
        program, *arguments = command
        is_shipped = program in self.files
        if is_shipped:
            program = f"./{program}"

        with tempfile.TemporaryFile("w+", errors="replace", dir=task.store.path()) as stderr:
            try:
                process = piping.start_process(
                    [program, *arguments], lines, env=environment, cwd=directory, stderr=stderr
                )
            except OSError as error:
                if error.filename != program:
                    raise
                raise InputError(f"{name} cannot be started: {error.strerror}. {_advice(error, is_shipped)}") from None
            yield from (line.removesuffix(b"\n").removesuffix(b"\r") for line in process.stdout or ())
            exit_code = process.wait()
            stderr.seek(0)
            last_lines = deque(_without_reports(stderr, counts), maxlen=LINES_KEPT)
        messages = "".join(last_lines)[-CHARACTERS_KEPT:]

        if exit_code != 0 and self.must_succeed:
            details = f"Its stderr ends:\n{messages}" if messages else "It wrote nothing to stderr."
            raise RuntimeError(f"{name} exited with code {exit_code}. {details}")
        sys.stderr.write(messages)


def _advice(error: OSError, is_shipped: bool) -> str:
    if is_shipped or error.errno == errno.ENOEXEC:
        return "Its first line must be like #!/usr/bin/env python3, with Unix line ends. Or say: python3 FILE"
    return "Name a program on PATH, or a file that is given with -files."


def _counted(lines: Iterable[bytes], counts: Counts, counter: tuple[str, str]) -> Iterator[bytes]:
    """The same lines. At their end, their number is added to that counter."""
    count = 0
    for count, line in enumerate(lines, 1):  # noqa: B007
        yield line
    counts[counter] += count


def _without_reports(stderr: Iterable[str], counts: Counts) -> Iterator[str]:
    """The lines that are not reports to Hadoop. Those that report counters are added to `counts`."""
    for line in stderr:
        match = _COUNTER.fullmatch(line)
        if match:
            group, name, amount = match.groups()
            counts[group, name] += int(amount)
        elif not line.startswith("reporter:status:"):
            yield line
