"""A lineage as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def toDebugString(rdd: RDD) -> bytes:
    """The lineage, with one RDD on each line. `+-(4)` marks a shuffle, and the stage of 4 partitions that writes it."""
    lines: list[str] = []
    shown: set[LineageNode] = set()
    pending = [(rdd.node, "", True)]  # a node, its margin, and whether it is the last RDD of a stage
    while pending:
        node, margin, ends_stage = pending.pop()
        if ends_stage:
            branch = "+-" if lines else ""
            line = f"{margin}{branch}({node.num_partitions}) {node}"
            margin += " " * (len(branch) + len(str(node.num_partitions)))
        else:
            line = f"{margin}|  {node}"
        storage_level = node.persistence.level if node.persistence else ""
        line += f" [{storage_level}]"

        if node in shown and node.dependencies:
            line += " (see above)"
        else:
            shown.add(node)
            for dependency in reversed(node.dependencies):
                pending.append((dependency.parent, margin, isinstance(dependency, ShuffleDependency)))
        lines.append(line)
    return "\n".join(lines).encode()
