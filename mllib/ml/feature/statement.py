"""A stage that is written in SQL."""

import secrets

from engine.sql.dataframe import DataFrame
from mllib.ml.base import BuiltIn, Transformer
from mllib.ml.settings import text

__all__ = ["SQLTransformer"]


class SQLTransformer(BuiltIn, Transformer):
    statement = text("a query, in which __THIS__ stands for the input")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        dataset.createTempView(view := f"input_{secrets.token_hex(6)}")
        try:
            return dataset.sparkSession.sql(self._needed("statement").replace("__THIS__", view))
        finally:  # dropTempView would uncache the input too
            del dataset.sparkSession.catalog.tables.views[view]
