"""RFormula, which makes the features and the label from a formula."""

from __future__ import annotations

import re
from typing import Any

from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.ml import attributes, inputs
from mllib.ml.base import Estimator, Model
from mllib.ml.feature import formula_terms
from mllib.ml.feature.assembling import VectorAssembler
from mllib.ml.feature.categories import OneHotEncoder, StringIndexer
from mllib.ml.feature.combining import Interaction
from mllib.ml.pipeline import Pipeline
from mllib.ml.stage_params.formula import RFormulaParams
from mllib.ml.vector_arrays import (
    VECTOR,
)

__all__ = ["RFormula", "RFormulaModel"]

_MADE = "~"  # it starts the name of each column that is made on the way


class RFormula(RFormulaParams, Estimator["RFormulaModel"]):
    """Makes `features` and `label` from a formula. Text becomes categories, and `a:b` is a product.

    >>> flats = spark.createDataFrame([(900, 2, "north"), (700, 1, "south")], ["rent", "rooms", "side"])
    >>> RFormula(formula="rent ~ rooms + side").fit(flats).transform(flats).select("features", "label").first()
    Row(features=DenseVector([2.0, 1.0]), label=900.0)
    """

    def _fit(self, dataset: DataFrame) -> RFormulaModel:
        usable = (t.NumericType, t.StringType, t.BooleanType, type(VECTOR))
        columns = [field.name for field in dataset.schema if isinstance(field.dataType, usable)]
        formula = formula_terms.parse(self._required(self.formula), columns)
        stages = self._stages_for_features(dataset, formula)
        label_is_text = formula.label in dataset.columns and dataset.schema[formula.label].dataType == t.STRING
        label_indexer = None
        if label_is_text or (formula.label and self.getForceIndexLabel()):
            indexer = StringIndexer(
                inputCol=formula.label, outputCol=self.getLabelCol(), handleInvalid=self.getHandleInvalid()
            )
            label_indexer = indexer.fit(dataset)
        terms = ",".join(term[0] if len(term) == 1 else "{" + ",".join(term) + "}" for term in formula.terms)
        description = f"label={formula.label}, terms=[{terms}], hasIntercept={str(formula.has_intercept).lower()}"
        features = Pipeline(stages=stages).fit(dataset)
        return RFormulaModel._fitted_by(
            self, features=features, label=formula.label, labelIndexer=label_indexer, description=description
        )

    def _stages_for_features(self, dataset: DataFrame, formula: formula_terms.Formula) -> list[Any]:
        """One category of each column is left out, as the intercept stands for it. With none, the first keeps all."""
        invalid = self.getHandleInvalid()
        names = dict.fromkeys(name for term in formula.terms for name in term)
        indexed = {name: f"{_MADE}{name}" for name in names if inputs.column(dataset, name).type == t.STRING}
        order = self.getStringIndexerOrderType()
        stages: list[Any] = [
            StringIndexer(inputCol=name, outputCol=made, stringOrderType=order, handleInvalid=invalid)
            for name, made in indexed.items()
        ]
        assembled = []
        keeps_all = not formula.has_intercept
        for term in formula.terms:
            made = _MADE * 2 + ":".join(term)
            if len(term) > 1:
                stages.append(Interaction(inputCols=[indexed.get(name, name) for name in term], outputCol=made))
            elif term[0] in indexed:
                stages.append(OneHotEncoder(inputCol=indexed[term[0]], outputCol=made, dropLast=not keeps_all))
                keeps_all = False
            else:
                made = term[0]
            assembled.append(made)
        return [*stages, VectorAssembler(inputCols=assembled, outputCol=self.getFeaturesCol(), handleInvalid=invalid)]

    def __str__(self) -> str:
        return f"RFormula({self._optional(self.formula) or ''}) (uid={self.uid})"


class RFormulaModel(RFormulaParams, Model):
    """The stages that `RFormula` has fitted. It adds the label only to rows that have the formula's."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        rows = self._learnt["features"].transform(dataset)
        rows = rows.drop(*(name for name in rows.columns if name.startswith(_MADE) and name not in dataset.columns))
        rows = rows.withMetadata(
            self.getFeaturesCol(), _with_plain_names(inputs.column_metadata(rows, self.getFeaturesCol()))
        )
        label = self._learnt["label"]
        if label not in dataset.columns or self.getLabelCol() in dataset.columns:
            return rows
        if self._learnt["labelIndexer"]:
            return self._learnt["labelIndexer"].transform(rows)
        return rows.withColumn(self.getLabelCol(), F.col(t.quoted(label)).cast("double"))

    def __str__(self) -> str:
        return f"RFormulaModel(ResolvedRFormula({self._learnt['description']})) (uid={self.uid})"


def _with_plain_names(metadata: attributes.Metadata) -> attributes.Metadata:
    """`~~a:b_~a_x:b`, from the columns that were made on the way, becomes `a_x:b`."""
    known = attributes.of_vector(metadata)
    for attribute in known.values():
        if attribute.get("name", "").startswith(_MADE):
            attribute["name"] = re.sub(f"^{_MADE * 2}([^:]+):.*?_(?={_MADE}?\\1)", "", attribute["name"]).replace(
                _MADE, ""
            )
    return attributes.vector_metadata(attributes.vector_size(metadata), known)
