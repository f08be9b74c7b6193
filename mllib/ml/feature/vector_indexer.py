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
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.feature.categories import UNKNOWN
from mllib.ml.stage_params.categories import VectorIndexerParams
from mllib.ml.vector_arrays import VECTOR, VectorBatch

__all__ = ["VectorIndexer", "VectorIndexerModel"]


class VectorIndexer(VectorIndexerParams, Estimator["VectorIndexerModel"]):
    """Takes each feature that has few distinct values to be categorical, and numbers those in order, 0 first."""

    def _fit(self, dataset: DataFrame) -> VectorIndexerModel:
        max_categories = self.getMaxCategories()
        limit = max_categories + 1  # enough values to show that there are too many
        blocks = inputs.blocks(dataset, self._required(self.inputCol))
        distinct = blocks.map(partial(_distinct_values, limit)).treeReduce(partial(_merge_distinct_values, limit))
        categories = [_zero_first(values) if len(values) <= max_categories else None for values in distinct]
        return VectorIndexerModel._fitted_by(self, categories=categories)


def _zero_first(values: np.ndarray) -> list[float]:
    """0 must get the index 0, so that sparse vectors stay sparse."""
    return sorted(values.tolist(), key=lambda value: (value != 0, value))


def _distinct_values(limit: int, block: Block) -> list[np.ndarray]:
    """Up to `limit` of them, for each feature."""
    distinct = []
    for values in stored_values(block.features):
        if len(values) < block.size:  # the others are zeros
            values = np.append(values, 0)
        distinct.append(np.unique(values)[:limit])
    return distinct


def _merge_distinct_values(limit: int, left: list[np.ndarray], right: list[np.ndarray]) -> list[np.ndarray]:
    require(len(left) == len(right), f"Some vectors have {len(left)} values and others {len(right)}.")
    return [np.union1d(*pair)[:limit] for pair in zip(left, right)]


class VectorIndexerModel(VectorIndexerParams, Model):
    """Replaces the categorical features' values by indices, and records in the metadata which those features are."""

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["categories"])

    @property
    def categoryMaps(self) -> dict[int, dict[float, int]]:
        """For each categorical feature, the index of each of its values."""
        maps = {}
        for feature, values in enumerate(self._learnt["categories"]):
            if values:
                maps[feature] = {value: index for index, value in enumerate(values)}
        return maps

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = inputs.vector_column(dataset, self._required(self.inputCol))
        handling = self.getHandleInvalid()
        described = attributes.of_vector(inputs.metadata_of(source))
        for feature, values in self.categoryMaps.items():
            labels = [double_text(value) for value in values]
            if handling == "keep":
                labels.append(UNKNOWN)
            described[feature] = described.get(feature, {}) | {"type": "nominal", "ord": False, "vals": labels}
        metadata = attributes.vector_metadata(self.numFeatures, described)
        output = t.StructField(self.getOutputCol(), VECTOR, True, metadata)
        marker = t.StructField(f"{self.uid}_check" if handling == "skip" else "", t.DOUBLE)
        index = partial(_index_vectors, self._learnt["categories"], handling)
        result = outputs.with_columns(dataset, self, [output, marker], index, source)
        return outputs.without_nan(result, [marker]).drop(marker.name) if handling == "skip" else result

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures, handleInvalid=self.getHandleInvalid())


def _index_vectors(categories: list[list[float] | None], handling: str, vectors: pa.Array) -> list[pa.Array]:
    """The new vectors, and a marker for each, which is NaN if it has an unseen value."""
    markers = np.zeros(len(vectors))

    def to_indices(values: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        result = values.flatten()
        features = np.broadcast_to(features, values.shape).ravel()
        rows = np.broadcast_to(rows, values.shape).ravel()
        ends = np.bincount(features, minlength=len(categories)).cumsum()
        positions_by_feature = np.split(np.argsort(features, kind="stable"), ends)
        for feature, (known, positions) in enumerate(zip(categories, positions_by_feature)):
            if not known or not len(positions):
                continue
            indices, are_unseen = _look_up(known, result[positions])
            if handling == "error" and are_unseen.any():
                value = result[positions][are_unseen][0]
                raise InputError(
                    f"Feature {feature} has the unseen value {value}. Set handleInvalid to 'skip' or 'keep'."
                )
            result[positions] = np.where(are_unseen, len(known), indices)
            markers[rows[positions[are_unseen]]] = np.nan
        return result.reshape(values.shape)

    indexed = VectorBatch.from_arrow(vectors, len(categories)).map_values(to_indices)
    return [indexed.to_arrow(), from_numpy(markers)]


def _look_up(known: list[float], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's index in `known`, and whether it is missing from it."""
    order = np.argsort(known)
    indices = order[np.searchsorted(known, values, sorter=order).clip(max=len(known) - 1)]
    return indices, np.array(known)[indices] != values
