"""Running a built-in application on its files, and keeping what comes of it."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.api.context import SparkContext
from engine.core.errors import InputError, Remedy
from engine.tables.options import ReadOptions
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.outputs.frames import FRAMES_FILE, Frames
from jobs.builtin.outputs.result import Result


def run(sc: SparkContext, app: str, paths: Sequence[str], params: dict[str, Any], directory: Path) -> Result:
    options = ReadOptions(**{name: value for name, value in params.items() if name in ReadOptions._fields})
    own = {name: value for name, value in params.items() if name not in ReadOptions._fields}
    files = [InputFile(path, options) for path in paths]

    def keep_caveats(remedies: Sequence[Remedy] = ()) -> Caveats:
        caveats = Caveats.of([doubt for file in files for doubt in file.doubts], remedies)
        caveats.write(directory)
        return caveats

    try:
        result = importlib.import_module(f"jobs.builtin.apps.{app}").run(
            sc, Frames(sc, directory / FRAMES_FILE), *files, **own
        )
    except InputError as error:
        keep_caveats(error.remedies)
        raise
    result.notes[:0] = [note for file in files for note in file.notes]
    result.warnings = [warning.text for warning in keep_caveats().warnings]
    result.write(directory)
    return result
