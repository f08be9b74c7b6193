"""SVD++ (Koren, 2008), trained as GraphX trains it: each round adds up one gradient step for every rating.

rating(u, i) ≈ mean + bias(u) + bias(i) + q(i) · (p(u) + Σ y(j) / √n(u)),  over the n(u) items j that u rated
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import require
from graphx.arrays.adjacency import on_each_block
from graphx.arrays.numbering import EdgeChunk, chunk_of_edges, number_vertices

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

RATINGS_AT_ONCE = 100_000


class Conf(NamedTuple):
    """The settings of SVD++. Predictions are clipped to the range from `minVal` to `maxVal`."""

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
    """The vertices' ids, and a model with a row for each, from an RDD of `Edge(user, item, rating)`."""
    chunks = edges.mapPartitions(partial(chunk_of_edges, with_values=True))
    numbering = number_vertices(chunks)
    require(numbering.edges, "There are no ratings to learn from.")
    vertex_count = len(numbering.ids)
    users = slice(0, numbering.senders)  # only they have out-edges
    as_matrix = partial(_rating_matrix, numbering.renumberings, vertex_count)
    blocks = persist_decoded(chunks.mapPartitionsWithIndex(as_matrix))

    def total(function: Callable[[coo_array, Any], tuple[np.ndarray, ...]], values: object) -> list[Any]:
        """One job: the blocks' tuples, added item by item."""
        return [sum(parts) for parts in zip(*on_each_block(blocks, function, values))]

    rating_counts, rating_sums, times_rated = total(_counts_and_sums, None)
    chunks.unpersist()
    require(np.isfinite(rating_sums).all(), "Every edge's attribute must be its rating, a finite number.")
    factors, implicit = np.random.default_rng(seed).random((2, vertex_count, conf.rank))
    mean = float(rating_sums.sum() / rating_counts.sum())
    biases = rating_sums / rating_counts - mean
    norms = rating_counts**-0.5
    model = Model(factors, implicit, biases, norms, mean)  # the loop changes its arrays in place

    for _ in range(conf.maxIters):
        (sums_of_y,) = total(_sums_of_y, implicit)
        implicit[users] = (factors + norms[:, None] * sums_of_y)[users]
        factor_steps, implicit_steps, bias_steps = total(partial(_gradient_steps, conf), model)
        factors += factor_steps
        implicit += implicit_steps
        biases += bias_steps

    (squared_errors,) = total(partial(_squared_errors, conf), model)
    blocks.unpersist()
    return numbering.ids, model._replace(norms=np.where(times_rated > 0, squared_errors, norms))


def _rating_matrix(
    renumberings: Broadcast, vertex_count: int, partition: int, chunks: Iterable[EdgeChunk]
) -> list[coo_array]:
    """One partition's ratings, with a row for each user and a column for each item."""
    (chunk,) = chunks
    numbers = renumberings.value[partition]
    return [coo_array((chunk.values, (numbers[chunk.sources], numbers[chunk.targets])), (vertex_count, vertex_count))]


def _counts_and_sums(ratings: coo_array, _: None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vertex: how many ratings it gave or got, their sum, and how many it got."""
    vertex_count = ratings.shape[0]
    both_ends = np.concatenate([ratings.row, ratings.col])
    counts = np.bincount(both_ends, minlength=vertex_count)
    sums = np.bincount(both_ends, np.tile(ratings.data, 2), vertex_count)
    return counts, sums, np.bincount(ratings.col, minlength=vertex_count)


def _sums_of_y(ratings: coo_array, implicit: np.ndarray) -> tuple[np.ndarray]:
    """For each user, Σ y(j) over the items j that they rated."""
    has_rated = coo_array((np.ones(ratings.nnz), ratings.coords), ratings.shape)
    return (has_rated @ implicit,)


def _errors(conf: Conf, ratings: coo_array, model: Model) -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For some ratings at a time: their users, their items, and each rating less its prediction."""
    for start in range(0, ratings.nnz, RATINGS_AT_ONCE):
        span = slice(start, start + RATINGS_AT_ONCE)
        users = ratings.row[span]
        items = ratings.col[span]
        predicted = model.mean + model.biases[users] + model.biases[items]
        predicted += np.einsum("ij,ij->i", model.factors[items], model.implicit[users])
        yield users, items, ratings.data[span] - predicted.clip(conf.minVal, conf.maxVal)


def _gradient_steps(conf: Conf, ratings: coo_array, model: Model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What one block's ratings add to the model's factors, implicit factors and biases."""
    factors = np.zeros_like(model.factors)
    implicit = np.zeros_like(model.implicit)
    biases = np.zeros_like(model.biases)
    for users, items, errors in _errors(conf, ratings, model):
        error = errors[:, None]
        q = model.factors[items]
        np.add.at(factors, users, error * q - conf.gamma7 * model.factors[users])
        np.add.at(factors, items, error * model.implicit[users] - conf.gamma7 * q)
        y_steps = error * model.norms[users, None] * q - conf.gamma7 * model.implicit[items]
        for vertices in (users, items):  # GraphX gives both ends the same step for y
            np.add.at(implicit, vertices, y_steps)
            np.add.at(biases, vertices, errors - conf.gamma6 * model.biases[vertices])
    return conf.gamma2 * factors, conf.gamma2 * implicit, conf.gamma1 * biases


def _squared_errors(conf: Conf, ratings: coo_array, model: Model) -> tuple[np.ndarray]:
    total = np.zeros_like(model.biases)
    for _, items, errors in _errors(conf, ratings, model):
        np.add.at(total, items, errors**2)
    return (total,)
