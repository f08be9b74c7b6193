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
    process = started(command, (str(record).rstrip("\n").encode() for record in records), env=environment)
    yield from (line.removesuffix(b"\n").decode(errors="replace") for line in process.stdout or ())
    if process.wait() and check:
        raise RuntimeError(f"The command `{shlex.join(command)}` exited with code {process.returncode}.")


def started(command: list[str], lines: Iterable[bytes], **options: Any) -> subprocess.Popen[bytes]:
    """A program that has been given the lines, and that ends with the task at the latest."""
    task = current_task()
    # Through a file, since feeding a pipe would take a second thread, in which the task's errors would be lost.
    with tempfile.TemporaryFile(dir=task.store.path()) as given:
        given.writelines(line + b"\n" for line in lines)
        given.seek(0)
        process = subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, **options)
    task.on_exit.enter_context(process)
    task.on_exit.callback(process.kill)
    return process
