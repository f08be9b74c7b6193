"""`graphframes.lib`: the columns that `aggregateMessages` offers."""

from engine.sql import functions as F
from engine.sql.dataframe import DataFrame

__all__ = ["AggregateMessages"]


class AggregateMessages:
    """The columns for `aggregateMessages`. Messages use `src`, `dst` and `edge`; the aggregate uses `msg`."""

    src = F.col("src")
    dst = F.col("dst")
    edge = F.col("edge")
    msg = F.col("MSG")

    @staticmethod
    def getCachedDataFrame(df: DataFrame) -> DataFrame:
        """The same rows, cached and with a short plan, for the next round of a loop."""
        return df.localCheckpoint()
