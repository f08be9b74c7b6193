"""The built-in application `predict`: an earlier run's model, applied to another file."""

from pathlib import Path

from engine.api.context import SparkContext
from engine.core.errors import InputError, require
from engine.tables.layout import Layout
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.columns import Choice
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.trained import loading, rows
from jobs.builtin.trained.base import Trained


def run(sc: SparkContext, frames: Frames, file: Input, model: int) -> Result:
    """The service has copied the model of submission number `model` into the working directory."""
    watch = Stopwatch()
    trained = loading.load(sc, Path.cwd())
    reading = file.as_table("words" if trained.kind == "pipeline" else "numbers")
    choice = Choice(reading.layout, {"columns": _find_features(trained, reading.layout)})
    file.use(reading, choice)
    watch.lap("load")

    written = rows.write(file, choice, trained, frames.directory)
    file.remark(*file.tallies.findings(reading.layout.comments.mark))
    answered = written.rows - written.unanswered
    require(answered, f"No row has usable values for all of the model's features: {', '.join(trained.features)}.")
    watch.lap("predict")

    counts: list[tuple[object, float]] = sorted(written.counts.items())
    return Result(
        facts={"rows": written.rows, f"with_a_{trained.column}": answered},
        details={
            "model": model,
            "columns": trained.features,
            "counts": [{trained.column: answer, "rows": count} for answer, count in counts],
        },
        header=[trained.column, "rows"] if counts else [trained.column, "value"],
        rows=counts or [("mean", written.total / answered)],
        seconds=watch.seconds,
        notes=written.notes(trained),
        bar_column=1 if counts else None,
    )


def _find_features(trained: Trained, layout: Layout) -> list[int]:
    try:
        return [layout.find(name) for name in trained.features]
    except InputError as error:
        raise InputError(f"The model needs the columns {', '.join(trained.features)}. {error}") from None
