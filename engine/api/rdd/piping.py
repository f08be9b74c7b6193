"""Passing each partition through another program."""

from __future__ import annotations

import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.lineage.taskcontext import current_task

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def pipe(rdd: RDD, command: str, env: Mapping[str, str] | None = None, checkCode: bool = False) -> RDD:
    """The lines that `command` prints, given the records as lines. It runs once for each partition, with no shell.

    As in PySpark, `env` is its whole environment, and its exit code counts only with `checkCode`.
    """
    return rdd.mapPartitions(partial(_piped, shlex.split(command), dict(env or {}), checkCode))


def _piped(command: list[str], environment: dict[str, str], check: bool, records: Iterable[Any]) -> Iterator[str]:
    input_lines = (str(record).rstrip("\n").encode() for record in records)
    process = start_process(command, input_lines, env=environment)
    assert process.stdout
    for line in process.stdout:
        yield line.removesuffix(b"\n").decode(errors="replace")
    exit_code = process.wait()
    if check and exit_code != 0:
        raise RuntimeError(f"The command `{shlex.join(command)}` exited with code {exit_code}.")


def start_process(command: list[str], lines: Iterable[bytes], **options: Any) -> subprocess.Popen[bytes]:
    """Start a program with the lines as its input. It is killed when the task ends, if it is still running."""
    task = current_task()
    # Through a file, since feeding a pipe would take a second thread, in which the task's errors would be lost.
    with tempfile.TemporaryFile(dir=task.store.path()) as stdin:
        stdin.writelines(line + b"\n" for line in lines)
        stdin.seek(0)
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, **options)
    task.on_exit.enter_context(process)
    task.on_exit.callback(process.kill)
    return process
