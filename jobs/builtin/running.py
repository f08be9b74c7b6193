"""Running a built-in application on its files, and keeping what comes of it."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.api.context import SparkContext
from engine.core.errors import InputError, Remedy
from engine.tables.options import ReadOptions
from jobs.builtin.catalog import CATALOG
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.opening import open_input
from jobs.builtin.inputs.query_inputs import QueryInputs
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.outputs.frames import FRAMES_FILE, Frames
from jobs.builtin.outputs.result import Result


def run(
    sc: SparkContext,
    app: str,
    paths: Sequence[str],
    params: dict[str, Any],
    directory: Path,
    folder: Path | None = None,
) -> Result:
    """Run the application named `app`, and write its frames, warnings and result into `directory`.

    `folder` is the person's, in which a query may find further tables.
    """
    options = ReadOptions(**{name: value for name, value in params.items() if name in ReadOptions._fields})
    own_params = {name: value for name, value in params.items() if name not in ReadOptions._fields}
    given: Sequence[QueryInputs | Input]
    if app == "sql":
        tables = QueryInputs(sc, paths, folder, options)
        given, files = [tables], tables.opened  # which fills as the query names its tables
    else:
        given = files = [open_input(sc, path, options, CATALOG[app].reads_lines) for path in paths]
    application = importlib.import_module(f"jobs.builtin.apps.{app}")  # only this one, for start-up time
    try:
        result: Result = application.run(sc, Frames(sc, directory / FRAMES_FILE), *given, **own_params)
    except InputError as error:
        _caveats_of(files, error.remedies).write(directory)
        raise
    caveats = _caveats_of(files)
    caveats.write(directory)
    reading_notes = [note for file in files for note in file.notes]
    result.notes = reading_notes + result.notes
    result.warnings = [warning.text for warning in caveats.warnings]
    result.write(directory)
    return result


def _caveats_of(files: Sequence[Input], remedies: Sequence[Remedy] = ()) -> Caveats:
    return Caveats.of([doubt for file in files for doubt in file.doubts], remedies)
