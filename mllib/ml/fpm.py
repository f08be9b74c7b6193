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
from engine.sql.expressions.typed import Expr
from mllib.algorithms import itemsets
from mllib.ml import inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.fpm import FPGrowthParams

__all__ = ["FPGrowth", "FPGrowthModel"]


def _basket_column(dataset: DataFrame, name: str) -> Expr:
    return inputs.typed_column(dataset, name, t.ArrayType, "arrays of items")


class FPGrowth(FPGrowthParams, Estimator["FPGrowthModel"]):
    """Finds the sets of items that many baskets have.

    >>> baskets = spark.createDataFrame([(["tea", "milk"],), (["tea", "milk", "jam"],), (["tea"],)], ["items"])
    >>> model = FPGrowth(minSupport=0.5).fit(baskets)
    >>> sorted((sorted(items), count) for items, count in model.freqItemsets.collect())
    [(['milk'], 2), (['milk', 'tea'], 2), (['tea'], 3)]
    """

    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        source = _basket_column(dataset, self.getItemsCol())
        baskets = inputs.select(dataset, source).dropna().rdd.map(itemgetter(0)).cache()
        partitions = self._optional(self.numPartitions) or baskets.getNumPartitions()
        frequent = itemsets.frequent(baskets, self.getMinSupport(), partitions)
        schema = t.StructType().add("items", source.type, False).add("freq", t.LONG, False)
        table = dataset.sparkSession.createDataFrame(frequent, schema).localCheckpoint()
        model = FPGrowthModel._fitted_by(self, itemsets=table, baskets=baskets.count())
        baskets.unpersist()
        return model


class FPGrowthModel(FPGrowthParams, Model):
    """The itemsets that `FPGrowth` has found. For a basket, it predicts the other items that the rules imply."""

    @property
    def freqItemsets(self) -> DataFrame:
        """Each frequent itemset's `items`, and its `freq`: the number of baskets that have it."""
        return self._learnt["itemsets"]

    @property
    def numTrainingRecords(self) -> int:
        """The number of baskets that it was fitted to."""
        return self._learnt["baskets"]

    @property
    def associationRules(self) -> DataFrame:
        """The rules `antecedent` → `consequent` that reach `minConfidence`, with their confidence, lift and support."""
        frequent = self.freqItemsets
        baskets = self.numTrainingRecords
        # Each item of an itemset is the consequent of the others. The joins work because items are always in one order.
        by_item = frequent.where(F.size("items") > 1).select("items", "freq", F.explode("items").alias("item"))
        antecedent = F.array_remove("items", F.col("item")).alias("antecedent")
        rules = (
            by_item.select(antecedent, F.array("item").alias("consequent"), "freq")
            .join(frequent.toDF("antecedent", "antecedent_freq"), "antecedent")
            .join(frequent.toDF("consequent", "consequent_freq"), "consequent")
        )
        confidence = F.col("freq") / F.col("antecedent_freq")
        measures = {
            "confidence": confidence,
            "lift": confidence / (F.col("consequent_freq") / baskets),
            "support": F.col("freq") / baskets,
        }
        confident = rules.withColumns(measures).where(confidence >= self.getMinConfidence())
        return confident.select("antecedent", "consequent", *measures)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        # A rule is filed under its rarest item, so that a basket is tried against few rules.
        rules_by_item = defaultdict[Any, list[tuple[frozenset[Any], Any]]](list)
        for rule in self.associationRules.collect():
            rules_by_item[rule.antecedent[0]].append((frozenset(rule.antecedent), rule.consequent[0]))
        source = _basket_column(dataset, self.getItemsCol())
        rules = dataset.sparkSession.sparkContext.broadcast(dict(rules_by_item))
        field = t.StructField(self.getPredictionCol(), source.type)
        return outputs.with_column(dataset, self, field, partial(_implied_items, rules), source)

    def __repr__(self) -> str:
        return self._describe(numTrainingRecords=self.numTrainingRecords)


def _implied_items(rules: Broadcast, baskets: pa.Array) -> pa.Array:
    rules_by_item = rules.value

    def implied(basket: list[Any] | None) -> list[Any]:
        held = dict.fromkeys(basket or ())  # dictionaries, as sets that keep their order
        consequents: dict[Any, None] = {}
        for item in held:
            for antecedent, consequent in rules_by_item.get(item, ()):
                if consequent not in held and antecedent <= held.keys():
                    consequents[consequent] = None
        return list(consequents)

    return pa.array([implied(basket) for basket in baskets.to_pylist()], baskets.type)
