"""Alternating least squares, which finds a vector of factors for each user and product so that  r(u, p) ≈ x(u) · y(p).

With the products' factors fixed, each user's are the answer to a small ridge regression of their own:

    (YᵀY + λ n I) x = Yᵀr

Here r has the user's n ratings, and Y the factors of the products that they rated. The products' factors follow from
the users' in the same way, and a round solves for each side in turn.

With implicit feedback (Hu, Koren and Volinsky, 2008), every pair counts. Its preference p is 1 if its rating is
positive and otherwise 0, and its confidence is c = 1 + α |r|. Y then has all the products, and n counts those liked:

    (YᵀCY + λ n I) x = YᵀCp

The ratings stay on the executors, once grouped by user and once by product. The driver holds the factors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

USERS, PRODUCTS = 0, 1  # the two sides, as places in `Ratings` and in lists of ids or factors
RATINGS_PER_CHUNK = 200_000

Ratings = tuple[np.ndarray, np.ndarray, np.ndarray]  # users, products and values


class Settings(NamedTuple):
    rank: int  # the number of factors
    rounds: int
    regularization: float  # λ
    nonnegative: bool
    alpha: float | None  # α for implicit feedback, or None for explicit ratings


class Factors(NamedTuple):
    """The factors of one side."""

    ids: np.ndarray  # sorted
    rows: np.ndarray  # a row of factors for each id

    def find(self, ids: Any) -> tuple[Any, Any]:
        """For one id or an array of them: the number of its row, and whether it is known at all."""
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return places, self.ids[places] == ids


class RatingBlock(NamedTuple):
    """The ratings of some users, or of some products, as sparse rows. A pair that was rated twice is there twice."""

    rows: np.ndarray  # the numbers of those users
    starts: np.ndarray  # the ratings of `rows[i]` are from `starts[i]` up to `starts[i + 1]`
    others: np.ndarray  # for each rating, the number of its product
    values: np.ndarray


def other_side(side: int) -> int:
    return PRODUCTS if side == USERS else USERS


def fit(chunks: RDD, settings: Settings, blocks: int, seed: int | None) -> list[Factors]:
    """The users' factors and the products', from an RDD of `Ratings`. Each side is solved in `blocks` tasks."""
    require(settings.rank > 0 and settings.rounds > 0, "rank and iterations must be above 0.")
    require(settings.regularization >= 0 and (settings.alpha or 0) >= 0, "lambda and alpha must not be negative.")
    sc = chunks.context
    chunks = persist_decoded(chunks)
    ids = _distinct_ids(chunks)
    shared_ids = sc.broadcast(ids)
    ratings_by = [_grouped_by(side, chunks, shared_ids, blocks) for side in (USERS, PRODUCTS)]
    factors = _initial_factors(ids, settings, seed)

    for _ in range(settings.rounds):
        for side in (PRODUCTS, USERS):
            fixed = sc.broadcast(factors[other_side(side)])
            for rows, solved in ratings_by[side].map(partial(_solve_block, settings, fixed)).collect():
                factors[side][rows] = solved
            fixed.destroy()

    for rdd in (chunks, *ratings_by):
        rdd.unpersist()
    return [Factors(ids[side], factors[side]) for side in (USERS, PRODUCTS)]


def _initial_factors(ids: list[np.ndarray], settings: Settings, seed: int | None) -> list[np.ndarray]:
    """The users start as random vectors of length 1. The products are solved for first, so their start is unused."""
    factors = [np.random.default_rng(seed).standard_normal((len(side_ids), settings.rank)) for side_ids in ids]
    factors[USERS] /= np.linalg.norm(factors[USERS], axis=1, keepdims=True)
    if settings.nonnegative:
        factors[USERS] = np.abs(factors[USERS])
    return factors


def _solve_block(settings: Settings, fixed: Broadcast, block: RatingBlock) -> tuple[np.ndarray, np.ndarray]:
    """On an executor: the block's rows, and their new factors by the equations at the top of this file."""
    from scipy.linalg.lapack import dposv  # slow to import

    fixed_factors = fixed.value
    identity = np.eye(settings.rank)
    # YᵀCY = YᵀY + Yᵀ(C - I)Y. The first term is the same for every row, and the second has only what that row rated.
    gramian_of_all = fixed_factors.T @ fixed_factors
    solved = np.empty((len(block.rows), settings.rank))
    for row, (start, stop) in enumerate(pairwise(block.starts.tolist())):
        rated = fixed_factors[block.others[start:stop]]
        ratings = block.values[start:stop]
        if settings.alpha is None:
            gramian = rated.T @ rated
            right_side = ratings @ rated
            count = len(ratings)
        else:
            extra_confidence = settings.alpha * np.abs(ratings)
            preferences = ratings > 0
            gramian = gramian_of_all + (rated.T * extra_confidence) @ rated
            right_side = ((1 + extra_confidence) * preferences) @ rated
            count = int(preferences.sum())
        cholesky, solution, failed = dposv(gramian + settings.regularization * count * identity, right_side)
        if failed:
            raise InputError("There are too few ratings for this rank. Raise lambda, or lower the rank.")
        solved[row] = _nonnegative_solution(np.triu(cholesky), solution) if settings.nonnegative else solution
    return block.rows, solved


def _nonnegative_solution(cholesky: np.ndarray, unconstrained: np.ndarray) -> np.ndarray:
    """With the system's Cholesky factor U, the best x ≥ 0 is the one that minimises ‖Ux - U · unconstrained‖."""
    from scipy.optimize import nnls  # slow to import

    solution, _ = nnls(cholesky, cholesky @ unconstrained)
    return solution


def best(own: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` rows of `others` that score highest with the factors `own`, best first, and their scores."""
    scores = others @ own
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    top = top[np.argsort(-scores[top], kind="stable")]
    return top, scores[top]


# From records to blocks


def chunks_of(records: Iterator[Sequence[Any]]) -> Iterator[Ratings]:
    """Records of `(user, product, rating)`, as arrays."""
    while batch := list(islice(records, RATINGS_PER_CHUNK)):
        try:
            users, products, values = zip(*batch, strict=True)
            user_ids = np.array(users, np.int64)
            product_ids = np.array(products, np.int64)
            ratings = np.array(values, float)
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"A rating is (user, product, rating), with whole numbers for ids: {error}") from None
        require(np.isfinite(ratings).all(), "A rating is NaN or infinite.")
        yield user_ids, product_ids, ratings


def _distinct_ids(chunks: RDD) -> list[np.ndarray]:
    """The users' ids and the products', sorted. From here on, each is known by its place in that order."""
    by_chunk = chunks.map(lambda chunk: (np.unique(chunk[USERS]), np.unique(chunk[PRODUCTS]))).collect()
    require(by_chunk, "There are no ratings to learn from.")
    return [np.unique(np.concatenate(side_ids)) for side_ids in zip(*by_chunk)]


def _grouped_by(side: int, chunks: RDD, ids: Broadcast, block_count: int) -> RDD:
    """Cached `RatingBlock`s, shuffled so that all the ratings of one user (or one product) are in one block."""
    routed = chunks.flatMap(partial(_route, ids, side, block_count))
    return persist_decoded(routed.partitionBy(block_count).mapPartitions(_build_block))


def _route(ids: Broadcast, side: int, block_count: int, chunk: Ratings) -> Iterator[tuple[int, Ratings]]:
    """For each block, its ratings from this chunk, as: rows on this side, rows on the other side, and values."""
    other = other_side(side)
    rows = np.searchsorted(ids.value[side], chunk[side]).astype(np.int32)
    others = np.searchsorted(ids.value[other], chunk[other]).astype(np.int32)
    _, _, values = chunk
    destinations = rows % block_count
    for block in np.unique(destinations).tolist():
        chosen = destinations == block
        yield block, (rows[chosen], others[chosen], values[chosen])


def _build_block(routed: Iterable[tuple[int, Ratings]]) -> Iterator[RatingBlock]:
    parts = [part for _, part in routed]
    if not parts:
        return
    rows, others, values = (np.concatenate(arrays) for arrays in zip(*parts))
    order = np.argsort(rows, kind="stable")
    distinct_rows, starts = np.unique(rows[order], return_index=True)
    yield RatingBlock(distinct_rows, np.append(starts, len(rows)), others[order], values[order])
