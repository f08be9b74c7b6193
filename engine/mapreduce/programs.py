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

FRAMEWORK = "Map-Reduce Framework"
LINES_KEPT = 50  # of what a program writes to stderr
_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?\d+)\s*")
_NAMES = {"Map": "mapper", "Combine": "combiner", "Reduce": "reducer"}
Counts = Counter[tuple[str, str]]


class AddingCounts(AccumulatorParam):
    def zero(self, value: Counts) -> Counts:
        return Counter()

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        value1.update(value2)
        return value1


class Program(NamedTuple):
    role: str  # Map, Combine or Reduce
    command: list[str] | None  # None passes the lines on
    environment: dict[str, str]
    files: dict[str, str]  # by its name in the working directory, each one's name in SparkFiles
    counters: Accumulator
    must_succeed: bool

    def __call__(self, lines: Iterable[bytes], **variables: str) -> Iterator[bytes]:
        counts: Counts = Counter()
        given = _counted(lines, counts, (FRAMEWORK, f"{self.role} input records"))
        output = self._run(self.command, given, counts, variables) if self.command else given
        yield from _counted(output, counts, (FRAMEWORK, f"{self.role} output records"))
        self.counters.add(counts)

    def _run(
        self, command: list[str], lines: Iterable[bytes], counts: Counts, variables: dict[str, str]
    ) -> Iterator[bytes]:
        task, name = current_task(), f"The {_NAMES[self.role]} `{shlex.join(command)}`"
        directory = task.on_exit.enter_context(tempfile.TemporaryDirectory(dir=task.store.path()))
        for link, shipped in self.files.items():
            os.symlink(SparkFiles.get(shipped), os.path.join(directory, link))
        environment = os.environ | self.environment | variables | {"mapreduce_task_partition": str(task.partition)}
        program = f"./{command[0]}" if command[0] in self.files else command[0]
        with tempfile.TemporaryFile("w+", errors="replace", dir=task.store.path()) as complaints:
            try:
                process = piping.started(
                    [program, *command[1:]], lines, env=environment, cwd=directory, stderr=complaints
                )
            except OSError as error:
                if error.filename != program:
                    raise
                raise InputError(
                    f"{name} cannot be started: {error.strerror}. {_advice(error, command[0] in self.files)}"
                ) from None
            yield from (line.removesuffix(b"\n").removesuffix(b"\r") for line in process.stdout or ())
            code = process.wait()
            complaints.seek(0)
            said = "".join(deque(_unreported(complaints, counts), LINES_KEPT))[-20_000:]
        if code and self.must_succeed:
            raise RuntimeError(
                f"{name} exited with code {code}. "
                + (f"Its stderr ends:\n{said}" if said else "It wrote nothing to stderr.")
            )
        sys.stderr.write(said)


def _advice(error: OSError, is_shipped: bool) -> str:
    if is_shipped or error.errno == errno.ENOEXEC:
        return "Its first line must be like #!/usr/bin/env python3, with Unix line ends. Or say: python3 FILE"
    return "Name a program on PATH, or a file that is given with -files."


def _counted(lines: Iterable[bytes], counts: Counts, name: tuple[str, str]) -> Iterator[bytes]:
    count = 0
    for count, line in enumerate(lines, 1):  # noqa: B007
        yield line
    counts[name] += count


def _unreported(complaints: Iterable[str], counts: Counts) -> Iterator[str]:
    for line in complaints:
        if found := _COUNTER.fullmatch(line):
            counts[found[1], found[2]] += int(found[3])
        elif not line.startswith("reporter:status:"):
            yield line
