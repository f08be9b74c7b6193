"""The model that `pick_model` chose: a pipeline of pyspark.ml, whose features may be words and may have gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.session import SparkSession
from engine.sql.sources.memory import Records
from engine.sql.values.layout import batch_of
from engine.tables.cells import MISSING
from engine.tables.parsing import Columns
from jobs.builtin.inputs.model_table import normalized
from jobs.builtin.trained.base import Places, Trained
from jobs.builtin.trained.cells import numbers_in
from mllib.ml.pipeline import PipelineModel

_PIPELINE = "pipeline"


@dataclass
class Pipeline(Trained):
    kind = "pipeline"
    features: list[str]
    columns: list[str]  # the pipeline's own name for each
    words: dict[str, list[str]]  # for each of those that holds words, the ones that it was trained on
    classes: list[str]  # empty if it predicts a number
    model: PipelineModel

    def answered(self, rows: RDD, width: int, places: Places) -> RDD:
        cells = [f"cell{place}" for place in range(width)]
        fields = [t.StructField(name, t.STRING) for name in cells]
        fields += [t.StructField(name, t.STRING if name in self.words else t.DOUBLE) for name in self.columns]
        schema = t.StructType([*fields, t.StructField("is_known", t.BOOLEAN)])
        vocabularies = [self.words.get(name) for name in self.columns]
        source = Records(rows.node, schema, "the rows", partial(_batches, places, vocabularies))
        predicted = self.model.transform(SparkSession(rows.context)._scanning(source))
        answer = F.col("prediction")
        if self.classes:
            answer = F.get(F.array(*map(F.lit, self.classes)), answer.cast("int"))
        return RDD(rows.context, predicted.select(*cells, F.when(F.col("is_known"), answer))._query().lineage())

    def stored(self, directory: Path) -> dict[str, Any]:
        self.model.save(str(directory / _PIPELINE))
        return {"features": self.features, "columns": self.columns, "words": self.words, "classes": self.classes}

    @classmethod
    def restored(cls, sc: SparkContext, directory: Path, fields: dict[str, Any]) -> Self:
        SparkSession(sc)  # loading needs an active one
        return cls(**fields, model=PipelineModel.load(str(directory / _PIPELINE)))


def _batches(
    places: Places, vocabularies: list[list[str] | None], wanted: list[int], partition: int, parts: Iterator[Columns]
) -> Batches:
    """The cells, the features, and whether the model knows what to make of all of a row's features."""
    for part in parts:
        features = []
        is_known = np.ones(part.size, bool)
        for (place, number_format), vocabulary in zip(places, vocabularies):
            cells = part.texts[place]
            if vocabulary is None:
                numbers = numbers_in(cells, number_format)
                is_missing = pc.is_in(pc.utf8_lower(cells), pa.array(sorted(MISSING))).to_numpy(zero_copy_only=False)
                is_known &= is_missing | ~np.isnan(numbers)
                features.append(pa.array(numbers, mask=np.isnan(numbers)))
            else:
                places_in_vocabulary = _places_in(vocabulary, cells)
                is_known &= places_in_vocabulary >= 0
                features.append(pa.array(vocabulary).take(np.maximum(places_in_vocabulary, 0)))
        columns = [*part.texts, *features, pa.array(is_known)]
        yield batch_of([columns[index] for index in wanted], part.size)


def _places_in(vocabulary: list[str], cells: pa.Array) -> np.ndarray:
    """With -1 for a word that it lacks."""
    known = {word: place for place, word in enumerate(vocabulary)}
    encoded = cells.dictionary_encode()
    different = [known.get(normalized(MISSING, cell) or "", -1) for cell in encoded.dictionary.to_pylist()]
    return np.array(different, int)[encoded.indices.to_numpy()]
