"""Frequent itemsets, and the rules that follow from them."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from operator import itemgetter
from typing import Any

import pyarrow as pa

from engine.api.broadcast import Broadcast
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import itemsets
from mllib.ml import columns
from mllib.ml.base import BuiltIn, Estimator, Fitted, learnt
from mllib.ml.settings import number, text, whole
from mllib.ml.shared import HasPredictionCol

__all__ = ["FPGrowth", "FPGrowthModel"]


class _Mining(BuiltIn, HasPredictionCol):
    itemsCol = text("the column of baskets", "items")
    minSupport = number("the least share of the baskets that a frequent itemset is in", 0.3, 0, 1)
    minConfidence = number(
        "the least share of the baskets with a rule's antecedent that have its consequent", 0.8, 0, 1
    )
    numPartitions = whole("the number of tasks that search", low=1)

    def _baskets(self, dataset: DataFrame) -> Any:
        return columns.typed(dataset, self._given.itemsCol, t.ArrayType, "arrays of items")


class FPGrowth(_Mining, Estimator):
    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        source = self._baskets(dataset)
        baskets = columns.selected(dataset, source).dropna().rdd.map(itemgetter(0)).cache()
        found = itemsets.frequent(
            baskets, self._given.minSupport, self._given.numPartitions or baskets.getNumPartitions()
        )
        schema = t.StructType().add("items", source.type, False).add("freq", t.LONG, False)
        frequent = dataset.sparkSession.createDataFrame(found, schema).localCheckpoint()
        model = FPGrowthModel._from(self, itemsets=frequent, baskets=baskets.count())
        baskets.unpersist()
        return model


class FPGrowthModel(_Mining, Fitted):
    freqItemsets, numTrainingRecords, _shown = learnt("itemsets"), learnt("baskets"), "numTrainingRecords"

    @property
    def associationRules(self) -> DataFrame:
        """Each item of an itemset, as the consequent of the others. Items are in one order in all itemsets."""
        found, total = self.freqItemsets, self.numTrainingRecords
        split = found.where(F.size("items") > 1).select("items", "freq", F.explode("items").alias("item"))
        rules = split.select(
            F.array_remove("items", F.col("item")).alias("antecedent"), F.array("item").alias("consequent"), "freq"
        )
        rules = rules.join(found.toDF("antecedent", "before"), "antecedent").join(
            found.toDF("consequent", "after"), "consequent"
        )
        confidence = F.col("freq") / F.col("before")
        figures = {
            "confidence": confidence,
            "lift": confidence / (F.col("after") / total),
            "support": F.col("freq") / total,
        }
        return (
            rules.withColumns(figures)
            .where(confidence >= self._given.minConfidence)
            .select("antecedent", "consequent", *figures)
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """The consequents of the rules that apply to a basket, but for what it has."""
        by_rarest = defaultdict[Any, list[Any]](list)
        for antecedent, (consequent,), *_ in self.associationRules.collect():
            by_rarest[antecedent[0]].append((frozenset(antecedent), consequent))
        source, rules = self._baskets(dataset), dataset.sparkSession.sparkContext.broadcast(dict(by_rarest))
        return columns.with_column(
            dataset, self, t.StructField(self._given.predictionCol, source.type), partial(_implied, rules), source
        )


def _implied(rules: Broadcast, baskets: pa.Array) -> pa.Array:
    def implied(basket: list[Any] | None) -> list[Any]:
        held = dict.fromkeys(basket or ())
        candidates = (rule for item in held for rule in rules.value.get(item, ()))
        return list({item: None for needed, item in candidates if item not in held and needed <= held.keys()})

    return pa.array(list(map(implied, baskets.to_pylist())), baskets.type)
