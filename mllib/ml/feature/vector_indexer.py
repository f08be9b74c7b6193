"""Finding which of a vector's values are categories, so that trees treat them as such."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_numpy
from engine.sql.values.text import double_text
from mllib.algorithms.blocks import Block, stored_values
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Fitted, learnt
from mllib.ml.feature.categories import UNKNOWN, without_nan
from mllib.ml.feature.stages import OneColumn
from mllib.ml.settings import whole
from mllib.ml.shared import HasHandleInvalid
from mllib.ml.vector_arrays import VECTOR, VectorBatch

__all__ = ["VectorIndexer", "VectorIndexerModel"]


class _Indexing(OneColumn, HasHandleInvalid):
    maxCategories = whole("the most different values that a categorical feature has", 20, 2)


class VectorIndexer(_Indexing, Estimator):
    """Numbers each categorical feature's values in order, except that 0 stays 0."""

    def _fit(self, dataset: DataFrame) -> VectorIndexerModel:
        most = self._given.maxCategories
        seen = (
            columns.blocks(dataset, self._needed("inputCol"))
            .map(partial(_seen, most))
            .treeReduce(partial(_merged, most))
        )
        ordered = [sorted(values.tolist(), key=lambda value: (value != 0, value)) for values in seen]
        return VectorIndexerModel._from(
            self, categories=[values if len(values) <= most else None for values in ordered]
        )


def _seen(most: int, block: Block) -> list[np.ndarray]:
    rows = (np.append(values, [0] * (len(values) < block.size)) for values in stored_values(block.features))
    return [np.unique(values)[: most + 1] for values in rows]


def _merged(most: int, ours: list[np.ndarray], theirs: list[np.ndarray]) -> list[np.ndarray]:
    require(len(ours) == len(theirs), f"Some vectors have {len(ours)} values and others {len(theirs)}.")
    return [np.union1d(*pair)[: most + 1] for pair in zip(ours, theirs)]


class VectorIndexerModel(_Indexing, Fitted):
    numFeatures, _shown = learnt("categories", len), "numFeatures handleInvalid"

    @property
    def categoryMaps(self) -> dict[int, dict[float, int]]:
        found = enumerate(self._learnt["categories"])
        return {feature: {value: at for at, value in enumerate(values)} for feature, values in found if values}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, handling = columns.vector_column(dataset, self._needed("inputCol")), self._given.handleInvalid
        described = attributes.of_vector(columns.metadata_of(source))
        for feature, values in self.categoryMaps.items():
            names = [*map(double_text, values), *[UNKNOWN] * (handling == "keep")]
            described[feature] = described.get(feature, {}) | {"type": "nominal", "ord": False, "vals": names}
        fields = [
            t.StructField(self._given.outputCol, VECTOR, True, attributes.vector(self.numFeatures, described)),
            t.StructField(f"{self.uid}_check" * (handling == "skip"), t.DOUBLE),
        ]
        result = columns.with_columns(
            dataset, self, fields, partial(_indexed, self._learnt["categories"], handling), source
        )
        return without_nan(result, fields[1:]).drop(fields[1].name) if handling == "skip" else result


def _indexed(categories: list[list[float] | None], handling: str, vectors: pa.Array) -> list[pa.Array]:
    """The vectors, and NaN for each that has an unseen value."""
    check = np.zeros(len(vectors))

    def numbered(values: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        shape, result = values.shape, values.flatten()
        features, rows = (np.broadcast_to(it, shape).ravel() for it in (features, rows))
        groups = np.split(
            np.argsort(features, kind="stable"), np.bincount(features, minlength=len(categories)).cumsum()
        )
        for feature, (known, places) in enumerate(zip(categories, groups)):
            if known and len(places):
                order = np.argsort(known)
                found = order[np.searchsorted(known, result[places], sorter=order).clip(max=len(known) - 1)]
                unseen = np.array(known)[found] != result[places]
                if handling == "error" and unseen.any():
                    value = result[places][unseen][0]
                    raise InputError(
                        f"Feature {feature} has the unseen value {value}. Set handleInvalid to 'skip' or 'keep'."
                    )
                result[places], check[rows[places[unseen]]] = np.where(unseen, len(known), found), np.nan
        return result.reshape(shape)

    return [VectorBatch.of(vectors, len(categories)).changed(numbered).column(), from_numpy(check)]
