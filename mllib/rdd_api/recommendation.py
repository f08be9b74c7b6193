"""Recommendation by alternating least squares."""

from __future__ import annotations

from array import array
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

from engine.core.errors import require
from mllib.algorithms import als
from mllib.algorithms.als import Factors
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = ["ALS", "MatrixFactorizationModel", "Rating"]

USERS, PRODUCTS = 0, 1


class Rating(NamedTuple):
    user: int
    product: int
    rating: float

    def __reduce__(self) -> tuple[Any, ...]:
        """As in PySpark, text from a file becomes numbers on its way to another process."""
        return Rating, (int(self.user), int(self.product), float(self.rating))


class MatrixFactorizationModel(Saveable):
    """A rating is the product of its user's factors and its product's."""

    driver_only = True

    def __init__(self, sc: SparkContext, sides: list[Factors]) -> None:
        self._sc, self._sides, self.rank = sc, sides, sides[USERS].rows.shape[1]

    @cached_property
    def _shared(self) -> Broadcast:
        return self._sc.broadcast(self._sides)

    def predict(self, user: int, product: int) -> float:
        return float(_factors(self._sides, USERS, user) @ _factors(self._sides, PRODUCTS, product))

    def predictAll(self, user_product: RDD) -> RDD:
        """A `Rating` for each `(user, product)` of which both are known."""
        return user_product.flatMap(partial(_predicted, self._shared))

    def userFeatures(self) -> RDD:
        return self._ids(USERS).map(partial(_features, self._shared, USERS))

    def productFeatures(self) -> RDD:
        return self._ids(PRODUCTS).map(partial(_features, self._shared, PRODUCTS))

    def recommendProducts(self, user: int, num: int) -> list[Rating]:
        return _recommended(self._sides, USERS, user, num)

    def recommendUsers(self, product: int, num: int) -> list[Rating]:
        return _recommended(self._sides, PRODUCTS, product, num)

    def recommendProductsForUsers(self, num: int) -> RDD:
        return self._for_all(USERS, num)

    def recommendUsersForProducts(self, num: int) -> RDD:
        return self._for_all(PRODUCTS, num)

    def _for_all(self, side: int, count: int) -> RDD:
        shared = self._shared
        return self._ids(side).map(lambda own: (own, tuple(_recommended(shared.value, side, own, count))))

    def _ids(self, side: int) -> RDD:
        return self._sc.parallelize(self._sides[side].ids.tolist())

    def stored(self, directory: Location) -> dict[str, Any]:
        return dict(zip(("users", "user_factors", "products", "product_factors"), (*self._sides[0], *self._sides[1])))

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        return cls(sc, [Factors(fields[f"{side}s"], fields[f"{side}_factors"]) for side in ("user", "product")])

    def __reduce__(self) -> NoReturn:
        raise TypeError("this model can be used only on the driver. Give predictAll an RDD of (user, product).")


def _factors(sides: list[Factors], side: int, own: int) -> Any:
    place, is_known = sides[side].find(int(own))
    require(is_known, f"The model has no {('user', 'product')[side]} {own}.")
    return sides[side].rows[place]


def _features(shared: Broadcast, side: int, own: int) -> tuple[int, array[float]]:
    return own, array("d", _factors(shared.value, side, own))


def _predicted(shared: Broadcast, pair: Any) -> list[Rating]:
    require(len(pair) == 2, f"predictAll takes pairs of (user, product), not {pair!r:.80}.")
    (users, products), user, product = shared.value, int(pair[0]), int(pair[1])
    (row, has_user), (column, has_product) = users.find(user), products.find(product)
    return [Rating(user, product, float(users.rows[row] @ products.rows[column]))] if has_user and has_product else []


def _recommended(sides: list[Factors], side: int, own: int, count: int) -> list[Rating]:
    require(count > 0, f"num must be above 0, but is {count}.")
    places, scores = als.best(_factors(sides, side, own), sides[1 - side].rows, count)
    found = zip(sides[1 - side].ids[places].tolist(), scores.tolist())
    return [Rating(own, other, score) if side == USERS else Rating(other, own, score) for other, score in found]


class ALS:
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
        """From an RDD of `(user, product, rating)`."""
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
        """Ratings are counts, such as of plays. A positive one stands for 1, with confidence `1 + alpha · count`."""
        return _train(ratings, als.Settings(rank, iterations, lambda_, nonnegative, alpha), blocks, seed)


def _train(ratings: RDD, settings: als.Settings, blocks: int, seed: int | None) -> MatrixFactorizationModel:
    count = blocks if blocks > 0 else max(ratings.context.defaultParallelism, ratings.getNumPartitions() // 2)
    sides = als.fit(ratings.mapPartitions(als.chunks_of), settings, count, seed and seed % 2**64)
    return MatrixFactorizationModel(ratings.context, sides)
