"""`pyspark.sql.streaming.state`, as Kindling provides it."""

from engine.sql.streaming.state.group_state import GroupState, GroupStateTimeout

__all__ = ["GroupState", "GroupStateTimeout"]
