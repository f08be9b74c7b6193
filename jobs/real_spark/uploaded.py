"""The built-in application `event_log`, which reads a log that somebody's own Spark wrote."""

import zipfile
import zlib
from pathlib import Path

from engine.cluster.link import Link
from engine.core.errors import require
from engine.tables.options import Doubt
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.real_spark.log_files import lines_of
from jobs.real_spark.replay import Replay

FIRST_LINES = 1_000  # among which the application must have started
_NO_LOG = (
    "This is not an event log of Spark's. Spark writes one into spark.eventLog.dir, if spark.eventLog.enabled is true."
)


def run(link: Link, path: Path, directory: Path) -> Result:
    result = _read(link, path)
    Caveats.of([Doubt(text) for text in result.warnings]).write(directory)
    result.write(directory)
    return result


def _read(link: Link, path: Path) -> Result:
    watch, replay, warnings = Stopwatch(), Replay(link), []
    log = replay.log
    try:
        for number, line in enumerate(lines_of(path)):
            replay.take(line)
            require(log.started is not None or number < FIRST_LINES, _NO_LOG)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        warnings.append(f"The file is damaged or cut short, and was read only up to there: {error}")
    require(log.started is not None, " ".join([_NO_LOG, *warnings]))
    replay.end()
    watch.lap("read")

    if replay.bad_lines:
        warnings.append(f"Lines that are not as Spark writes them were left out: {replay.bad_lines:,}.")
    if not log.has_ended:
        warnings.append("The log stops before its application's end. What was still running is shown as cancelled.")
    rows = [[number, job.name, job.state, job.seconds and round(job.seconds, 3)] for number, job in log.jobs.items()]
    return Result(
        facts={"jobs": len(log.jobs), "stages": len(log.stages), "tasks": log.task_count},
        details={},
        header=["job", "action", "state", "seconds"],
        rows=rows,
        seconds=watch.seconds,
        warnings=warnings,
    )
