"""Running a script with `spark-submit`, and following its event log meanwhile."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import IO

from engine.api.program import Ending
from engine.cluster.link import Link
from engine.core.events.driver import SourceSeen
from jobs.real_spark.log_files import LONGEST_LINE
from jobs.real_spark.pools import SparkPool
from jobs.real_spark.replay import Replay

_PERIOD = 0.2  # seconds between looks at the log
_LINES_KEPT = 200  # the last that the program printed, in which its error is looked for


def run(link: Link, pool: SparkPool, script: Path, arguments: Sequence[str], conf: Mapping[str, str]) -> Ending:
    logs = Path(mkdtemp(prefix="events-"))
    command = [pool.spark_submit, "--master", pool.master, "--deploy-mode", "client"]
    for name, value in _settings(pool, conf, logs).items():
        command += ["--conf", f"{name}={value}"]
    follower = LogFollower(link, logs, SourceSeen(file=script.name, text=script.read_text("utf-8")))
    last_lines: deque[bytes] = deque(maxlen=_LINES_KEPT)
    try:
        spark = subprocess.Popen(
            [*command, script, *arguments], env=_environment(pool), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        return Ending(1, f"This pool's spark-submit could not be started: {error}")
    printer = threading.Thread(target=_pass_on, args=(spark.stdout, last_lines), daemon=True)
    printer.start()
    while spark.poll() is None:
        follower.catch_up()
        with suppress(subprocess.TimeoutExpired):
            spark.wait(_PERIOD)
    printer.join(1)  # a process that it has left behind may hold the pipe open
    follower.end()
    if spark.returncode == 0:
        return Ending(0)
    return Ending(1, _error_in(list(last_lines)) or f"spark-submit exited with code {spark.returncode}.")


def _settings(pool: SparkPool, own: Mapping[str, str], logs: Path) -> dict[str, str]:
    defaults = {"spark.log.level": "WARN", "spark.ui.enabled": "false", "spark.executorEnv.PYTHONPATH": os.getcwd()}
    for_history = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": logs.as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    return {**defaults, **own, **pool.conf, **for_history}


def _environment(pool: SparkPool) -> dict[str, str]:
    """Java would write in /tmp and in the real home, which a confined process cannot."""
    java_options = f'-XX:-UsePerfData "-Djava.io.tmpdir={gettempdir()}" "-Duser.home={Path.home()}"'
    ours = {
        "PATH": os.pathsep.join([os.path.dirname(pool.spark_submit), os.environ.get("PATH", os.defpath)]),
        "PYTHONPATH": os.getcwd(),
        "PYTHONDONTWRITEBYTECODE": "1",
        "SPARK_LOCAL_DIRS": gettempdir(),
        "SPARK_SUBMIT_OPTS": java_options,
    }
    return {**os.environ, **ours, **pool.environment}


def _pass_on(output: IO[bytes], last_lines: deque[bytes]) -> None:
    while line := output.readline(2_000):
        last_lines.append(line)
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _error_in(lines: list[bytes]) -> str:
    """Python's last traceback, without Java's frames."""
    starts = [index for index, line in enumerate(lines) if line.startswith(b"Traceback (most recent call last)")]
    kept = [line for line in lines[starts[-1] :] if not line.startswith(b"\tat ")] if starts else []
    return b"".join(kept).decode(errors="replace").strip()


class LogFollower:
    """A script may start one SparkContext after another, and each has a log of its own."""

    def __init__(self, link: Link, directory: Path, source: SourceSeen) -> None:
        self._link = link
        self._directory = directory
        self._source = source
        self._followed: set[str] = set()
        self._current: tuple[IO[bytes], Replay] | None = None

    def catch_up(self) -> None:
        # Spark renames a log when it ends, which may be between our listing it and opening it. The next look finds it.
        with suppress(FileNotFoundError):
            for path in sorted(self._directory.glob("[!.]*")):
                if (name := path.name.removesuffix(".inprogress")) not in self._followed:
                    file = open(path, "rb")  # noqa: SIM115 - until `_end_current`
                    self._end_current()
                    self._followed.add(name)
                    self._current = file, Replay(self._link, [self._source])
        if self._current:
            _read_whole_lines(*self._current)

    def _end_current(self) -> None:
        if self._current:
            file, replay = self._current
            with file:
                _read_whole_lines(file, replay)
            replay.end()
            self._current = None

    def end(self) -> None:
        self.catch_up()
        self._end_current()


def _read_whole_lines(file: IO[bytes], replay: Replay) -> None:
    while line := file.readline(LONGEST_LINE):
        if not line.endswith(b"\n") and len(line) < LONGEST_LINE:  # Spark has not yet written the rest
            file.seek(-len(line), os.SEEK_CUR)
            break
        replay.take(line)
    replay.send()
