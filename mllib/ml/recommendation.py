"""Recommendation by alternating least squares."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.api.broadcast import Broadcast
from engine.core.errors import require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.session import SparkSession
from engine.sql.sources.memory import local_table
from engine.sql.values.layout import batch_of, from_numpy
from mllib.algorithms import als
from mllib.ml import columns
from mllib.ml.base import BuiltIn, Estimator, Fitted, learnt
from mllib.ml.settings import choice, flag, number, text, tuning, whole
from mllib.ml.shared import HasBlockSize, HasCheckpointInterval, HasPredictionCol, HasSeed
from mllib.ml.vector_arrays import equal_lists, numbers

__all__ = ["ALS", "ALSModel"]

SIDES = USERS, ITEMS = "user", "item"


class _Recommending(BuiltIn, HasPredictionCol, HasBlockSize):
    userCol = text("the column of users' numbers", "user")
    itemCol = text("the column of items' numbers", "item")
    coldStartStrategy = choice("whether a row with an unknown user or item gets NaN or is dropped", "nan", "drop")

    def _name(self, side: str) -> str:
        return self.getOrDefault(f"{side}Col")


def _ids(column: Any) -> np.ndarray:
    found = numbers(column)
    is_id = (np.abs(found) < 2**31) & (found == np.floor(found))
    require(
        is_id.all(),
        f"Users and items are whole numbers that fit an int, not {found[is_id.argmin()]}. A StringIndexer makes them.",
    )
    return found.astype(np.int64)


def _ratings(batch: pa.Table) -> als.Ratings:
    require(np.isfinite(values := numbers(batch[2])).all(), "A rating is NULL, NaN or infinite.")
    return _ids(batch[0]), _ids(batch[1]), values


class ALS(_Recommending, HasSeed, HasCheckpointInterval, Estimator):
    rank = whole("the number of factors", 10, 1)
    maxIter = whole("the number of rounds", 10, 1)
    regParam = number("the strength of the penalty, which is multiplied by a row's number of ratings", 0.1, 0)
    ratingCol = text("the column of ratings, or '' if each is 1", "rating")
    implicitPrefs = flag("whether ratings are counts, such as of plays", False)
    alpha = number("with implicitPrefs, how confidence grows with a count", 1.0, 0)
    nonnegative = flag("whether factors are kept from being negative", False)
    numUserBlocks, numItemBlocks = tuning(10), tuning(10)
    intermediateStorageLevel, finalStorageLevel = tuning("MEMORY_AND_DISK"), tuning("MEMORY_AND_DISK")

    def setNumBlocks(self, value: int) -> ALS:
        return self._set(numUserBlocks=value, numItemBlocks=value)

    def _fit(self, dataset: DataFrame) -> ALSModel:
        given, ids = self._given, [columns.number_column(dataset, self._name(side)) for side in SIDES]
        rating = columns.number_column(dataset, given.ratingCol) if given.ratingCol else b.literal(1.0)
        chunks = columns.batches(dataset, *ids, rating).map(_ratings)
        settings = als.Settings(
            given.rank, given.maxIter, given.regParam, given.nonnegative, given.alpha if given.implicitPrefs else None
        )
        blocks = max(chunks.context.defaultParallelism, chunks.getNumPartitions() // 2)
        users, items = als.fit(chunks, settings, blocks, given.seed % 2**64)
        return ALSModel._from(self, users=users.ids, user_factors=users.rows, items=items.ids, item_factors=items.rows)


class ALSModel(_Recommending, Fitted):
    """A rating is the product of its user's factors and its item's."""

    rank, _shown = learnt("user_factors", lambda rows: rows.shape[1]), "rank"
    userFactors, itemFactors = property(lambda model: model._table(USERS)), property(lambda model: model._table(ITEMS))

    def _factors(self, side: str) -> als.Factors:
        return als.Factors(self._learnt[f"{side}s"], self._learnt[f"{side}_factors"])

    def _shared(self, dataset: DataFrame) -> Broadcast:
        return dataset.sparkSession.sparkContext.broadcast({side: self._factors(side) for side in SIDES})

    def _table(self, side: str) -> DataFrame:
        (ids, rows), session = self._factors(side), SparkSession.active()
        schema = t.StructType().add("id", t.INT, False).add("features", t.ArrayType(t.FLOAT, False))
        table = batch_of(
            [from_numpy(ids.astype(np.int32)), equal_lists(from_numpy(rows.astype(np.float32).ravel()), len(ids))]
        )
        return session._scanning(local_table(session.sparkContext, table, schema))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        field, ids = (
            t.StructField(self._given.predictionCol, t.FLOAT, False),
            [columns.number_column(dataset, self._name(it)) for it in SIDES],
        )
        result = columns.with_column(dataset, self, field, partial(_predicted, self._shared(dataset)), *ids)
        result = result.withColumns({name: result[name].cast("int") for name in map(self._name, SIDES)})
        return result.where(~F.isnan(result[field.name])) if self._given.coldStartStrategy == "drop" else result

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        return self._recommended(USERS, ITEMS, numItems)

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        return self._recommended(ITEMS, USERS, numUsers)

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        return self._recommended(USERS, ITEMS, numItems, dataset)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        return self._recommended(ITEMS, USERS, numUsers, dataset)

    def _recommended(self, side: str, other: str, count: int, among: DataFrame | None = None) -> DataFrame:
        require(count > 0, f"The number to recommend must be above 0, not {count}.")
        ids = self._table(side).select(F.col("id").alias(name := self._name(side)))
        ids = ids if among is None else ids.join(among, ids[name] == among[name], "semi")
        kind = t.ArrayType(t.StructType().add(self._name(other), t.INT).add("rating", t.FLOAT))
        best = partial(_best, self._shared(ids), side, other, count)
        return columns.with_column(ids, self, t.StructField("recommendations", kind), best, columns.column(ids, name))


def _predicted(shared: Broadcast, users: pa.Array, items: pa.Array) -> pa.Array:
    ours, theirs = shared.value[USERS], shared.value[ITEMS]
    (rows, has_user), (places, has_item) = ours.find(_ids(users)), theirs.find(_ids(items))
    ratings = np.einsum("ij,ij->i", ours.rows[rows], theirs.rows[places])
    return from_numpy(np.where(has_user & has_item, ratings, np.nan).astype(np.float32))


def _best(shared: Broadcast, side: str, other: str, count: int, ids: pa.Array) -> pa.Array:
    ours, theirs = shared.value[side], shared.value[other]
    places, scores = zip(*(als.best(own, theirs.rows, count) for own in ours.rows[ours.find(numbers(ids))[0]]))
    fields = theirs.ids[np.concatenate(places)].astype(np.int32), np.concatenate(scores).astype(np.float32)
    return equal_lists(pa.StructArray.from_arrays(list(map(from_numpy, fields)), ["f0", "f1"]), len(ids))
