"""Models whose features are all numbers: k-means' centres, and logistic regression's weights."""

from abc import abstractmethod
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.tables.parsing import Columns
from jobs.builtin.trained.base import Places, Trained
from jobs.builtin.trained.cells import numbers_in
from mllib.algorithms import kmeans, linear
from mllib.algorithms.blocks import Block


@dataclass
class Numeric(Trained):
    features: list[str]

    @abstractmethod
    def answers(self, points: np.ndarray) -> pa.Array:
        """`points` has a row for each feature, and a column for each point."""

    def answered(self, rows: RDD, width: int, places: Places) -> RDD:
        return rows.map(partial(self._with_answers, places))

    def _with_answers(self, places: Places, rows: Columns) -> pa.Table:
        points = np.array([numbers_in(rows.texts[place], number_format) for place, number_format in places])
        is_incomplete = np.isnan(points).any(axis=0)
        answers = self.answers(np.nan_to_num(points)).take(pa.array(np.arange(rows.size), mask=is_incomplete))
        columns = [*rows.texts, answers]
        return pa.table(columns, names=list(map(str, range(len(columns)))))

    def stored(self, directory: Path) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Clusters(Numeric):
    kind = "clusters"
    column = "cluster"
    centres: list[list[float]]  # of the points as they were clustered: each feature less `shift`, over `spread`
    origin: list[float]  # their mean
    shift: list[float]
    spread: list[float]

    def answers(self, points: np.ndarray) -> pa.Array:
        scaled = (points - np.array(self.shift)[:, None]) / np.array(self.spread)[:, None]
        scores_of = kmeans.Centres(np.array(self.centres), np.array(self.origin)).scorer()
        nearest = [scores_of(chunk).argmin(axis=0) for chunk, _ in Block(scaled).chunks(len(self.centres))]
        return pa.array(np.concatenate([np.empty(0, np.int64), *nearest]))


@dataclass
class Classifier(Numeric):
    kind = "logistic regression"
    classes: list[str]
    weights: list[list[float]]
    intercepts: list[float]

    def answers(self, points: np.ndarray) -> pa.Array:
        model = linear.Model(np.array(self.weights), np.array(self.intercepts))
        return pa.array(self.classes).take(model.classify(points))
