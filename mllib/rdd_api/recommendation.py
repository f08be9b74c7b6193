"""Recommendation by alternating least squares."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import numpy as np

from engine.core.errors import require
from mllib.algorithms import als
from mllib.algorithms.als import PRODUCTS, USERS, Factors, other_side
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = ["ALS", "MatrixFactorizationModel", "Rating"]


class Rating(NamedTuple):
    """A user's rating of a product. Both ids are whole numbers."""

    user: int
    product: int
    rating: float

    def __reduce__(self) -> tuple[Any, ...]:
        """As in PySpark, text from a file becomes numbers on its way to another process."""
        return Rating, (int(self.user), int(self.product), float(self.rating))


class MatrixFactorizationModel(Saveable):
    """A vector of `rank` factors for each user and product. The dot product of two is the predicted rating."""

    driver_only = True

    def __init__(self, sc: SparkContext, sides: list[Factors]) -> None:
        self._sc = sc
        self._sides = sides  # the users' factors, and the products'
        self.rank: int = sides[USERS].rows.shape[1]

    @cached_property
    def _shared(self) -> Broadcast:
        return self._sc.broadcast(self._sides)

    def predict(self, user: int, product: int) -> float:
        """The rating that a user would give a product. Both must have been in the training data."""
        return float(_factors(self._sides, USERS, user) @ _factors(self._sides, PRODUCTS, product))

    def predictAll(self, user_product: RDD) -> RDD:
        """An RDD with a predicted `Rating` for each `(user, product)`. Pairs with an unknown id are left out."""
        return user_product.flatMap(partial(_predicted, self._shared))

    def userFeatures(self) -> RDD:
        """An RDD of `(user, factors)`."""
        return self._ids(USERS).map(partial(_features, self._shared, USERS))

    def productFeatures(self) -> RDD:
        """An RDD of `(product, factors)`."""
        return self._ids(PRODUCTS).map(partial(_features, self._shared, PRODUCTS))

    def recommendProducts(self, user: int, num: int) -> list[Rating]:
        """A user's `num` highest predicted ratings, best first. Products that they have rated are not left out."""
        return _recommended(self._sides, USERS, user, num)

    def recommendUsers(self, product: int, num: int) -> list[Rating]:
        """A product's `num` highest predicted ratings, best first."""
        return _recommended(self._sides, PRODUCTS, product, num)

    def recommendProductsForUsers(self, num: int) -> RDD:
        """An RDD of `(user, ratings)`, with every user's `num` highest predicted ratings."""
        return self._for_all(USERS, num)

    def recommendUsersForProducts(self, num: int) -> RDD:
        """An RDD of `(product, ratings)`, with every product's `num` highest predicted ratings."""
        return self._for_all(PRODUCTS, num)

    def _for_all(self, side: int, count: int) -> RDD:
        shared = self._shared  # so that the lambda does not refer to the model, which stays on the driver
        return self._ids(side).map(lambda own_id: (own_id, tuple(_recommended(shared.value, side, own_id, count))))

    def _ids(self, side: int) -> RDD:
        return self._sc.parallelize(self._sides[side].ids.tolist())

    def stored(self, directory: Location) -> dict[str, Any]:
        users, products = self._sides
        return {
            "users": users.ids,
            "user_factors": users.rows,
            "products": products.ids,
            "product_factors": products.rows,
        }

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        users = Factors(fields["users"], fields["user_factors"])
        products = Factors(fields["products"], fields["product_factors"])
        return cls(sc, [users, products])

    def __reduce__(self) -> NoReturn:
        raise TypeError("this model can be used only on the driver. Give predictAll an RDD of (user, product).")


def _factors(sides: list[Factors], side: int, own_id: int) -> np.ndarray:
    row, is_known = sides[side].find(int(own_id))
    require(is_known, f"The model has no {'user' if side == USERS else 'product'} {own_id}.")
    return sides[side].rows[row]


def _features(shared: Broadcast, side: int, own_id: int) -> tuple[int, array[float]]:
    return own_id, array("d", _factors(shared.value, side, own_id))


def _predicted(shared: Broadcast, pair: Sequence[int]) -> list[Rating]:
    require(len(pair) == 2, f"predictAll takes pairs of (user, product), not {pair!r:.80}.")
    users, products = shared.value
    user, product = int(pair[0]), int(pair[1])
    user_row, has_user = users.find(user)
    product_row, has_product = products.find(product)
    if not (has_user and has_product):
        return []
    return [Rating(user, product, float(users.rows[user_row] @ products.rows[product_row]))]


def _recommended(sides: list[Factors], side: int, own_id: int, count: int) -> list[Rating]:
    require(count > 0, f"num must be above 0, but is {count}.")
    others = sides[other_side(side)]
    rows, scores = als.best(_factors(sides, side, own_id), others.rows, count)
    best = zip(others.ids[rows].tolist(), scores.tolist())
    if side == USERS:
        return [Rating(own_id, product, score) for product, score in best]
    return [Rating(user, own_id, score) for user, score in best]


class ALS:
    """Collaborative filtering by alternating least squares."""

    @classmethod
    def train(
        cls,
        ratings: RDD,
        rank: int,
        iterations: int = 5,
        lambda_: float = 0.01,
        blocks: int = -1,
        nonnegative: bool = False,
        seed: int | None = None,
    ) -> MatrixFactorizationModel:
        """Find `rank` factors x for each user and y for each product, from an RDD of `(user, product, rating)`.

        It minimises Σ (rating - x · y)² + lambda_ · (‖x‖² + ‖y‖²), over the ratings. `blocks` is how many tasks share
        each step.

        >>> ratings = sc.parallelize([(1, 10, 5), (1, 20, 1), (2, 10, 5), (2, 20, 1), (3, 20, 1)])
        >>> model = ALS.train(ratings, rank=1, iterations=10, seed=1)
        >>> [rating.product for rating in model.recommendProducts(user=3, num=1)]
        [10]
        """
        return _train(ratings, als.Settings(rank, iterations, lambda_, nonnegative, None), blocks, seed)

    @classmethod
    def trainImplicit(
        cls,
        ratings: RDD,
        rank: int,
        iterations: int = 5,
        lambda_: float = 0.01,
        blocks: int = -1,
        alpha: float = 0.01,
        nonnegative: bool = False,
        seed: int | None = None,
    ) -> MatrixFactorizationModel:
        """Like `train`, for ratings that are counts, such as of plays or clicks.

        The model predicts a preference, which is 1 for a positive count and 0 for every other pair. Each pair's error
        is weighted by the confidence `1 + alpha · |count|`.
        """
        return _train(ratings, als.Settings(rank, iterations, lambda_, nonnegative, alpha), blocks, seed)


def _train(ratings: RDD, settings: als.Settings, blocks: int, seed: int | None) -> MatrixFactorizationModel:
    if blocks <= 0:
        blocks = max(ratings.context.defaultParallelism, ratings.getNumPartitions() // 2)
    if seed is not None:
        seed %= 2**64
    sides = als.fit(ratings.mapPartitions(als.chunks_of), settings, blocks, seed)
    return MatrixFactorizationModel(ratings.context, sides)
