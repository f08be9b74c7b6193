"""Kindling's engine: RDDs, their scheduler, executors and storage.

Programs reach it as `pyspark`. Outside `kindling submit` and `kindling shell`, call `activate()` first.
"""

from engine.core import former_modules
from engine.core.activation import activate

__all__ = ["activate"]

# Pickles that earlier releases wrote name these modules.
FORMER_MODULES: dict[str, list[str]] = {
    "engine.conf": ["engine.core.conf"],
    "engine.errors": ["engine.core.errors"],
    "engine.rdd": [],
    "engine.rdd.partitioner": ["engine.lineage.partitioner"],
    "engine.rdd.resultiterable": ["engine.lineage.resultiterable"],
    "engine.rdd.statcounter": ["engine.api.rdd.statcounter"],
    "engine.rdd.summaries": ["engine.api.rdd.summaries"],
    "engine.sql.functions.special": ["engine.sql.functions", "engine.sql.functions.calls"],
    "engine.sql.functions.table": ["engine.sql.functions.calls"],
}
former_modules.keep_importable(FORMER_MODULES)
