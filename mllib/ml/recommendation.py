"""Recommendation by alternating least squares."""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from engine.api.broadcast import Broadcast
from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.session import SparkSession
from engine.sql.sources.memory import local_table
from engine.sql.values.layout import batch_of, from_numpy
from mllib.algorithms import als
from mllib.ml import inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.recommendation import ALSModelParams, ALSParams
from mllib.ml.vector_arrays import equal_lists, to_numpy

__all__ = ["ALS", "ALSModel"]

Side = Literal["user", "item"]


class ALS(ALSParams, Estimator["ALSModel"]):
    """Learns `rank` factors for each user and each item, so that their dot products are near to the known ratings.

    >>> rows = [(1, 10, 5.0), (1, 20, 1.0), (2, 10, 4.0), (2, 20, 1.0), (3, 20, 1.0)]
    >>> ratings = spark.createDataFrame(rows, ["user", "item", "rating"])
    >>> model = ALS(rank=1, maxIter=3, seed=1).fit(ratings)
    >>> model.recommendForAllUsers(1).where("user = 3").first().recommendations[0].item
    10
    """

    def _fit(self, dataset: DataFrame) -> ALSModel:
        user = inputs.number_column(dataset, self.getUserCol())
        item = inputs.number_column(dataset, self.getItemCol())
        rating = inputs.number_column(dataset, self.getRatingCol()) if self.getRatingCol() else b.literal(1.0)
        ratings = inputs.batches(dataset, user, item, rating).map(_to_ratings)
        alpha = self.getAlpha() if self.getImplicitPrefs() else None
        settings = als.Settings(self.getRank(), self.getMaxIter(), self.getRegParam(), self.getNonnegative(), alpha)
        blocks = max(ratings.context.defaultParallelism, ratings.getNumPartitions() // 2)
        users, items = als.fit(ratings, settings, blocks, self.getSeed() % 2**64)
        return ALSModel._fitted_by(
            self, users=users.ids, user_factors=users.rows, items=items.ids, item_factors=items.rows
        )


class ALSModel(ALSModelParams, Model):
    """The factors that `ALS` has learnt. It predicts a rating as the dot product of its user's and its item's."""

    @property
    def rank(self) -> int:
        """The number of factors."""
        return self._learnt["user_factors"].shape[1]

    @property
    def userFactors(self) -> DataFrame:
        """Each user's `id`, with an array of factors in `features`."""
        return self._factor_table("user")

    @property
    def itemFactors(self) -> DataFrame:
        """Each item's `id`, with an array of factors in `features`."""
        return self._factor_table("item")

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        """Each user's best items, as `recommendations`: an array of items and ratings, the best first."""
        return self._recommend("user", "item", numItems)

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        """Each item's best users, as `recommendations`: an array of users and ratings, the best first."""
        return self._recommend("item", "user", numUsers)

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        """As `recommendForAllUsers`, for the users in the dataset."""
        return self._recommend("user", "item", numItems, among=dataset)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        """As `recommendForAllItems`, for the items in the dataset."""
        return self._recommend("item", "user", numUsers, among=dataset)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        id_columns = [self.getUserCol(), self.getItemCol()]
        ids = [inputs.number_column(dataset, name) for name in id_columns]
        field = t.StructField(self.getPredictionCol(), t.FLOAT, False)
        result = outputs.with_column(dataset, self, field, partial(_predict, self._broadcast(dataset)), *ids)
        result = result.withColumns({name: result[name].cast("int") for name in id_columns})
        if self.getColdStartStrategy() == "drop":
            return result.where(~F.isnan(result[field.name]))
        return result

    def _recommend(self, side: Side, other_side: Side, count: int, among: DataFrame | None = None) -> DataFrame:
        require(count > 0, f"The number to recommend must be above 0, not {count}.")
        name = self._id_column(side)
        ids = self._factor_table(side).select(F.col("id").alias(name))
        if among is not None:
            ids = ids.join(among, ids[name] == among[name], "semi")
        recommendation = t.StructType().add(self._id_column(other_side), t.INT).add("rating", t.FLOAT)
        field = t.StructField("recommendations", t.ArrayType(recommendation))
        find_best = partial(_best_matches, self._broadcast(ids), side, other_side, count)
        return outputs.with_column(ids, self, field, find_best, inputs.column(ids, name))

    def _id_column(self, side: Side) -> str:
        return self.getUserCol() if side == "user" else self.getItemCol()

    def _factors(self, side: Side) -> als.Factors:
        return als.Factors(self._learnt[f"{side}s"], self._learnt[f"{side}_factors"])

    def _broadcast(self, dataset: DataFrame) -> Broadcast:
        factors = {"user": self._factors("user"), "item": self._factors("item")}
        return dataset.sparkSession.sparkContext.broadcast(factors)

    def _factor_table(self, side: Side) -> DataFrame:
        ids, rows = self._factors(side)
        features = equal_lists(from_numpy(rows.astype(np.float32).ravel()), len(ids))
        table = batch_of([from_numpy(ids.astype(np.int32)), features])
        schema = t.StructType().add("id", t.INT, False).add("features", t.ArrayType(t.FLOAT, False))
        session = SparkSession.active()
        return session._scanning(local_table(session.sparkContext, table, schema))

    def __repr__(self) -> str:
        return self._describe(rank=self.rank)


def _checked_ids(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    ids = to_numpy(column)
    are_valid = (np.abs(ids) < 2**31) & (ids == np.floor(ids))
    if not are_valid.all():
        wrong = ids[are_valid.argmin()]
        raise InputError(f"Users and items are whole numbers that fit an int, not {wrong}. A StringIndexer makes them.")
    return ids.astype(np.int64)


def _to_ratings(batch: pa.Table) -> als.Ratings:
    users, items, ratings = batch.columns
    values = to_numpy(ratings)
    require(np.isfinite(values).all(), "A rating is NULL, NaN or infinite.")
    return _checked_ids(users), _checked_ids(items), values


def _predict(factors: Broadcast, user_ids: pa.Array, item_ids: pa.Array) -> pa.Array:
    """NaN where the user or the item is unknown."""
    users, items = factors.value["user"], factors.value["item"]
    user_rows, has_user = users.find(_checked_ids(user_ids))
    item_rows, has_item = items.find(_checked_ids(item_ids))
    ratings = np.einsum("ij,ij->i", users.rows[user_rows], items.rows[item_rows])
    return from_numpy(np.where(has_user & has_item, ratings, np.nan).astype(np.float32))


def _best_matches(factors: Broadcast, side: Side, other_side: Side, count: int, ids: pa.Array) -> pa.Array:
    askers, candidates = factors.value[side], factors.value[other_side]
    asker_rows, _ = askers.find(to_numpy(ids))
    best_rows, ratings = zip(*(als.best(asker, candidates.rows, count) for asker in askers.rows[asker_rows]))
    best_ids = candidates.ids[np.concatenate(best_rows)].astype(np.int32)
    best_ratings = np.concatenate(ratings).astype(np.float32)
    matches = pa.StructArray.from_arrays([from_numpy(best_ids), from_numpy(best_ratings)], ["f0", "f1"])
    return equal_lists(matches, len(ids))
