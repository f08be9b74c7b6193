"""Alternating least squares: with one side's factors fixed, each of the other's is a small regression of its own.

The ratings stay on the executors, once by user and once by product. The driver holds the factors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

Ratings = tuple[np.ndarray, np.ndarray, np.ndarray]  # users, products and values


class Settings(NamedTuple):
    rank: int
    rounds: int
    regularization: float  # multiplied by each row's number of ratings
    nonnegative: bool
    alpha: float | None  # for implicit feedback, how confidence grows with a rating


class Factors(NamedTuple):
    ids: np.ndarray  # in order
    rows: np.ndarray

    def find(self, ids: Any) -> tuple[Any, Any]:
        """The places of those ids, and whether each is known."""
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return places, self.ids[places] == ids


class RatingBlock(NamedTuple):
    """Sparse rows. A pair that was rated twice is there twice."""

    rows: np.ndarray
    starts: np.ndarray
    others: np.ndarray
    values: np.ndarray


def fit(chunks: RDD, settings: Settings, blocks: int, seed: int | None) -> list[Factors]:
    """From an RDD of `Ratings`, the users' factors and the products'."""
    require(settings.rank > 0 and settings.rounds > 0, "rank and iterations must be above 0.")
    require(settings.regularization >= 0 and (settings.alpha or 0) >= 0, "lambda and alpha must not be negative.")
    sc, chunks = chunks.context, persist_decoded(chunks)
    found = chunks.map(lambda chunk: [np.unique(ids) for ids in chunk[:2]]).collect()
    require(found, "There are no ratings to learn from.")
    shared = sc.broadcast(ids := [np.unique(np.concatenate(parts)) for parts in zip(*found)])
    sides = [
        persist_decoded(chunks.flatMap(partial(_route, shared, side, blocks)).partitionBy(blocks).mapPartitions(_block))
        for side in (0, 1)
    ]
    factors = [np.random.default_rng(seed).standard_normal((len(side), settings.rank)) for side in ids]
    factors[0] /= np.linalg.norm(factors[0], axis=1, keepdims=True)
    factors[0] = np.abs(factors[0]) if settings.nonnegative else factors[0]
    for side in (1, 0) * settings.rounds:
        fixed = sc.broadcast(factors[1 - side])
        for rows, solved in sides[side].map(partial(_solve, settings, fixed)).collect():
            factors[side][rows] = solved
        fixed.destroy()
    for rdd in (chunks, *sides):
        rdd.unpersist()
    return list(map(Factors, ids, factors))


def chunks_of(records: Iterator[Any]) -> Iterator[Ratings]:
    while batch := list(islice(records, 200_000)):
        try:
            users, products, values = zip(*batch, strict=True)
            chunk = np.array(users, np.int64), np.array(products, np.int64), np.array(values, float)
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"A rating is (user, product, rating), with whole numbers for ids: {error}") from None
        require(np.isfinite(chunk[2]).all(), "A rating is NaN or infinite.")
        yield chunk


def _route(ids: Broadcast, side: int, count: int, chunk: Ratings) -> Iterator[tuple[int, Ratings]]:
    own, others = (np.searchsorted(ids.value[end], chunk[end]).astype(np.int32) for end in (side, 1 - side))
    for block in np.unique(own % count).tolist():
        chosen = own % count == block
        yield block, (own[chosen], others[chosen], chunk[2][chosen])


def _block(pairs: Iterable[tuple[int, Ratings]]) -> Iterator[RatingBlock]:
    if parts := [part for _, part in pairs]:
        own, others, values = map(np.concatenate, zip(*parts))
        order = np.argsort(own, kind="stable")
        rows, starts = np.unique(own[order], return_index=True)
        yield RatingBlock(rows, np.append(starts, len(own)), others[order], values[order])


def _solve(settings: Settings, fixed: Broadcast, block: RatingBlock) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg.lapack import dposv

    factors, identity = fixed.value, np.eye(settings.rank)
    everything = factors.T @ factors  # with implicit feedback, what was not rated counts too, as a 0
    solved = np.empty((len(block.rows), settings.rank))
    for row, span in enumerate(map(slice, block.starts[:-1].tolist(), block.starts[1:].tolist())):
        rated, values = factors[block.others[span]], block.values[span]
        if settings.alpha is None:
            gram, targets, count = rated.T @ rated, values @ rated, len(values)
        else:
            confidence, liked = settings.alpha * np.abs(values), values > 0
            gram, targets = everything + (rated.T * confidence) @ rated, ((1 + confidence) * liked) @ rated
            count = int(liked.sum())
        upper, solution, failed = dposv(gram + settings.regularization * count * identity, targets)
        if failed:
            raise InputError("There are too few ratings for this rank. Raise lambda, or lower the rank.")
        solved[row] = _nonnegative(np.triu(upper), solution) if settings.nonnegative else solution
    return block.rows, solved


def _nonnegative(upper: np.ndarray, unconstrained: np.ndarray) -> np.ndarray:
    from scipy.optimize import nnls

    return nnls(upper, upper @ unconstrained)[0]


def best(own: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the others that score highest with these factors, and their scores."""
    scores = others @ own
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    top = top[np.argsort(-scores[top], kind="stable")]
    return top, scores[top]
