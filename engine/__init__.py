"""Kindling's engine: RDDs, their scheduler, executors and storage.

Programs reach it as `pyspark`. Outside `kindling submit` and `kindling shell`, call `activate()` first.
"""

from engine.aliases import activate

__all__ = ["activate"]
