"""The built-in application `late_events`: a windowed count with a watermark, of events that come out of order."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

# The second at which each event happened, by the batch in which it arrives.
ARRIVALS = [[0, 3, 6], [8, 12], [4, 14], [16, 19], [7, 22], [18, 26], [13, 29, 33], [24, 38]]


class Step(NamedTuple):
    """What the query reports once it has dealt with a batch."""

    changed: dict[int, int]  # the counts that it gave, by the second at which their windows start
    watermark: int
    open_windows: int
    dropped: int


class WindowedCount:
    """A real streaming query, which is fed a file at a time."""

    def __init__(self, spark: SparkSession, directory: Path, window: int, delay: int) -> None:
        self._arrived = directory / "events"
        self._arrived.mkdir()
        self._changed: dict[int, int] = {}
        self._reported = 0
        seconds = spark.readStream.csv(str(self._arrived), "second long")
        events = seconds.select(F.timestamp_seconds("second").alias("time"))
        counts = events.withWatermark("time", f"{delay} seconds").groupBy(F.window("time", f"{window} seconds")).count()
        writer = counts.writeStream.queryName("late events").outputMode("update").foreachBatch(self._note_changes)
        self.query = writer.option("checkpointLocation", str(directory / "checkpoint")).start()

    def _note_changes(self, counts: DataFrame, batch: int) -> None:
        self._changed.update(map(tuple, counts.select(F.unix_seconds("window.start"), "count").collect()))

    def feed(self, name: str, seconds: list[int]) -> Step:
        self._changed = {}
        draft = self._arrived.with_name(name)
        draft.write_text("".join(f"{second}\n" for second in seconds))
        draft.rename(self._arrived / name)
        self.query.processAllAvailable()

        reports = self.query.recentProgress[self._reported :]  # a batch with no rows follows if the watermark moved
        self._reported += len(reports)
        return Step(
            changed=self._changed,
            watermark=int(datetime.fromisoformat(reports[-1].eventTime["watermark"]).timestamp()),
            open_windows=reports[-1].stateOperators[0].numRowsTotal,
            dropped=sum(report.stateOperators[0].numRowsDroppedByWatermark for report in reports),
        )


def run(sc: SparkContext, frames: Frames, window: int, delay: int) -> Result:
    watch = Stopwatch()
    frames.scene(window=window, batches=len(ARRIVALS), latest=max(map(max, ARRIVALS)))
    counts: dict[int, int] = {}
    dropped = 0
    with TemporaryDirectory(dir=frames.directory) as directory:
        stream = WindowedCount(SparkSession(sc), Path(directory), window, delay)
        try:
            for number, seconds in enumerate(ARRIVALS, start=1):
                frames.begin(f"Batch {number}")
                step = stream.feed(f"{number}.csv", seconds)
                counts |= step.changed
                dropped += step.dropped
                frames.add(
                    f"Batch {number}",
                    events=[(second, second - second % window in step.changed) for second in seconds],
                    counts=sorted(counts.items()),
                    watermark=step.watermark,
                    open_windows=step.open_windows,
                    dropped=dropped,
                )
        finally:
            stream.query.stop()
    watch.lap("stream")

    happened = Counter(second - second % window for seconds in ARRIVALS for second in seconds)
    rows = [[f"{start} to {start + window}", counts.get(start, 0), total] for start, total in sorted(happened.items())]
    return Result(
        facts={"events": happened.total(), "dropped": dropped, "windows_still_open": step.open_windows},
        details={"windows": [dict(zip(("seconds", "counted", "happened"), row)) for row in rows]},
        header=["seconds", "events counted", "events that happened"],
        rows=rows,
        seconds=watch.seconds,
        notes=[
            "A longer delay loses fewer events, but keeps more windows in memory, and makes each count final later."
        ],
        bar_column=1,
    )
