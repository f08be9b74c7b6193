"""A stage that is written in SQL."""

import secrets

from engine.sql.dataframe import DataFrame
from mllib.ml.base import Transformer
from mllib.ml.stage_params.statement import SQLTransformerParams

__all__ = ["SQLTransformer"]


class SQLTransformer(SQLTransformerParams, Transformer):
    """Runs a query on its input, such as `SELECT *, price / area AS rate FROM __THIS__`."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        view = f"input_{secrets.token_hex(6)}"
        dataset.createTempView(view)
        try:
            return dataset.sparkSession.sql(self._required(self.statement).replace("__THIS__", view))
        finally:  # dropTempView would uncache the input too
            del dataset.sparkSession.catalog.tables.views[view]
