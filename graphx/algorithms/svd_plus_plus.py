"""SVD++ (Koren, 2008), trained as GraphX trains it: each round adds up one gradient step for every rating.

rating(u, i) ≈ mean + bias(u) + bias(i) + q(i) · (p(u) + Σ y(j) / √n(u)),  over the n(u) items j that u rated
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import require
from graphx.arrays.adjacency import on_each
from graphx.arrays.numbering import EdgeChunk, chunk_of_edges, number

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

RATINGS_AT_ONCE = 100_000


class Conf(NamedTuple):
    rank: int
    maxIters: int
    minVal: float
    maxVal: float
    gamma1: float  # the step for biases
    gamma2: float  # the step for factors
    gamma6: float  # the penalty on biases
    gamma7: float  # the penalty on factors


class Model(NamedTuple):
    """A row for each vertex."""

    factors: np.ndarray  # a user's p, or an item's q
    implicit: np.ndarray  # a user's p + Σ y / √n, or an item's y
    biases: np.ndarray
    norms: np.ndarray  # 1 / √n; in the end, for an item, its squared error
    mean: float


def train(edges: RDD, conf: Conf, seed: int | None) -> tuple[pa.Array, Model]:
    chunks = edges.mapPartitions(partial(chunk_of_edges, with_values=True))
    numbering = number(chunks)
    require(numbering.edges, "There are no ratings to learn from.")
    count, users = len(numbering.ids), slice(numbering.senders)
    blocks = persist_decoded(chunks.mapPartitionsWithIndex(partial(_ratings, numbering.renumberings, count)))

    def total(function: Any, values: Any) -> list[Any]:
        return [sum(parts) for parts in zip(*on_each(blocks, function, values))]

    ratings, sums, received = total(_counts_and_sums, None)
    chunks.unpersist()
    require(np.isfinite(sums).all(), "Every edge's attribute must be its rating, a finite number.")
    factors, implicit = np.random.default_rng(seed).random((2, count, conf.rank))
    mean = float(sums.sum() / ratings.sum())
    model = Model(factors, implicit, sums / ratings - mean, ratings**-0.5, mean)
    for _ in range(conf.maxIters):
        implicit[users] = (factors + model.norms[:, None] * total(_implicit_sums, implicit)[0])[users]
        for values, change in zip((factors, implicit, model.biases), total(partial(_steps, conf), model)):
            values += change
    (errors,) = total(partial(_squared_errors, conf), model)
    blocks.unpersist()
    return numbering.ids, model._replace(norms=np.where(received > 0, errors, model.norms))


def _ratings(renumberings: Broadcast, count: int, partition: int, chunks: Iterable[EdgeChunk]) -> list[coo_array]:
    (chunk,), numbers = chunks, renumberings.value[partition]
    return [coo_array((chunk.values, (numbers[chunk.sources], numbers[chunk.targets])), (count, count))]


def _counts_and_sums(ratings: coo_array, _: None) -> tuple[np.ndarray, ...]:
    ends, count = np.concatenate(ratings.coords), ratings.shape[0]
    sums = np.bincount(ends, np.tile(ratings.data, 2), count)
    return np.bincount(ends, minlength=count), sums, np.bincount(ratings.col, minlength=count)


def _implicit_sums(ratings: coo_array, implicit: np.ndarray) -> tuple[np.ndarray]:
    return (coo_array((np.ones(ratings.nnz), ratings.coords), ratings.shape) @ implicit,)


def _errors(conf: Conf, ratings: coo_array, model: Model) -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for start in range(0, ratings.nnz, RATINGS_AT_ONCE):
        users, items, given = (array[start : start + RATINGS_AT_ONCE] for array in (*ratings.coords, ratings.data))
        predicted = model.mean + model.biases[users] + model.biases[items]
        predicted += np.einsum("ij,ij->i", model.factors[items], model.implicit[users])
        yield users, items, given - predicted.clip(conf.minVal, conf.maxVal)


def _steps(conf: Conf, ratings: coo_array, model: Model) -> tuple[np.ndarray, ...]:
    factors, implicit, biases = map(np.zeros_like, model[:3])
    for users, items, errors in _errors(conf, ratings, model):
        column, q = errors[:, None], model.factors[items]
        np.add.at(factors, users, column * q - conf.gamma7 * model.factors[users])
        np.add.at(factors, items, column * model.implicit[users] - conf.gamma7 * q)
        for end in (users, items):
            np.add.at(implicit, end, column * model.norms[users, None] * q - conf.gamma7 * model.implicit[items])
            np.add.at(biases, end, errors - conf.gamma6 * model.biases[end])
    return conf.gamma2 * factors, conf.gamma2 * implicit, conf.gamma1 * biases


def _squared_errors(conf: Conf, ratings: coo_array, model: Model) -> tuple[np.ndarray]:
    total = np.zeros_like(model.biases)
    for _, items, errors in _errors(conf, ratings, model):
        np.add.at(total, items, errors**2)
    return (total,)
