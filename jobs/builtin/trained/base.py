"""What every trained model can do. docs/formats.md describes how one is kept."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.tables.numbers import NumberFormat
from jobs.builtin.outputs.result import MODEL_FILE

FORMAT = 1
# For each feature: its place among the table's columns, and how its numbers are written.
Places = list[tuple[int, NumberFormat]]


class Trained(ABC):
    kind: ClassVar[str]
    column: ClassVar[str] = "prediction"  # the name of its answer
    features: list[str]  # as the file that it was trained on names them

    @abstractmethod
    def answered(self, rows: RDD, width: int, places: Places) -> RDD:
        """From `Columns` of so many texts, an RDD of Arrow tables with the answer in one more column, or NULL."""

    @abstractmethod
    def stored(self, directory: Path) -> dict[str, Any]:
        """The fields to keep, as JSON can hold them. Anything larger may be written into the directory."""

    @classmethod
    def restored(cls, sc: SparkContext, directory: Path, fields: dict[str, Any]) -> Self:
        return cls(**fields)

    def save(self, directory: Path) -> None:
        directory.mkdir()
        description = {"format": FORMAT, "kind": self.kind, "fields": self.stored(directory)}
        (directory / MODEL_FILE).write_text(json.dumps(description))
