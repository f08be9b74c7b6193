"""MapReduce, as two stages with a sorting shuffle between them. docs/mapreduce.md describes both ways to write one."""

from engine.mapreduce.functions import map_reduce

__all__ = ["map_reduce"]
