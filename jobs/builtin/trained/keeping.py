"""What an application does with the model that it has trained."""

from pathlib import Path

from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.columns import Choice
from jobs.builtin.outputs.result import MODEL_DIRECTORY
from jobs.builtin.trained import rows
from jobs.builtin.trained.base import Trained


def keep(model: Trained, file: Input, choice: Choice, directory: Path, writes_rows: bool) -> list[str]:
    """Save it, and perhaps give its answer for each row that it was trained on. Returns notes for the result."""
    model.save(directory / MODEL_DIRECTORY)
    return rows.write(file, choice, model, directory).notes(model) if writes_rows else []
