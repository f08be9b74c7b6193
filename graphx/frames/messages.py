"""`graphframes.lib`: the columns that `aggregateMessages` offers."""

from engine.sql import functions as F
from engine.sql.dataframe import DataFrame

__all__ = ["AggregateMessages"]


class AggregateMessages:
    src, dst, edge, msg = map(F.col, ("src", "dst", "edge", "MSG"))

    @staticmethod
    def getCachedDataFrame(df: DataFrame) -> DataFrame:
        """The same rows with a short plan, for the next round of a loop."""
        return df.localCheckpoint()
