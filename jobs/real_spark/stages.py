"""Spark's description of a stage and its RDDs, as ours."""

import json
import re
from pathlib import PurePath
from typing import Any

from engine.core.events.driver import PlannedRDD, StagePlanned

Fields = dict[str, Any]  # an event of Spark's, or a part of one
MOST_RDDS = 200  # of one stage: its last ones
_CALL_SITE = re.compile(r"(?P<call>\S+) at (?P<file>.+):(?P<line>\d+)")


def place(call_site: str, call: str = "") -> Fields:
    """From a text such as "collect at /home/ana/job.py:7"."""
    match = _CALL_SITE.fullmatch(call_site[:1000])
    if not match:
        return {"name": call or call_site, "file": "", "line": 0}
    call, file = call or match["call"], PurePath(match["file"]).name
    return {"name": f"{call} at {file}:{match['line']}", "file": file, "line": int(match["line"])}


def last_rdd(stage: Fields) -> int:
    """An RDD is made after its parents, and so has a higher id. A shuffle is known here by the RDD that it moves."""
    return max((rdd["RDD ID"] for rdd in stage["RDD Info"]), default=0)


def planned(stage: Fields, job: int, time: float, writes_shuffle: bool) -> StagePlanned:
    own_ids = {rdd["RDD ID"] for rdd in stage["RDD Info"]}
    in_order = sorted(stage["RDD Info"], key=lambda rdd: rdd["RDD ID"])[-MOST_RDDS:]
    if in_order and _operation(in_order[-1]) == "Exchange":  # an adaptive query runs a map stage as a job of its own
        writes_shuffle = True
    return StagePlanned(
        time=time,
        **place(stage["Stage Name"]),
        stage=stage["Stage ID"],
        job=job,
        tasks=stage["Number of Tasks"],
        parents=stage["Parent IDs"],
        rdds=[_planned_rdd(rdd, own_ids) for rdd in in_order],
        call=last_rdd(stage) + 1,
        shuffle=last_rdd(stage) if writes_shuffle else None,
    )


def _operation(rdd: Fields) -> str:
    name = json.loads(rdd["Scope"])["name"] if rdd.get("Scope") else ""
    return name.replace("WholeStageCodegen", "Codegen")  # which fits in a box


def _planned_rdd(rdd: Fields, ids_in_stage: set[int]) -> PlannedRDD:
    parents = [(parent, parent not in ids_in_stage) for parent in rdd["Parent IDs"]]
    return PlannedRDD(
        **place(rdd.get("Callsite", ""), _operation(rdd)),
        id=rdd["RDD ID"],
        kind=rdd["Name"],
        label=None,
        level=_storage_level(rdd["Storage Level"]),
        partitions=rdd["Number of Partitions"],
        reduces_groups=False,
        parents=parents,
        call=rdd["RDD ID"] + 1,
        instruction=0,
        shuffle=next((parent for parent, is_wide in parents if is_wide), None),
    )


def _storage_level(level: Fields) -> str | None:
    if level["Use Memory"]:
        return "MEMORY_AND_DISK" if level["Use Disk"] else "MEMORY_ONLY"
    return "DISK_ONLY" if level["Use Disk"] else None
