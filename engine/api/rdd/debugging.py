"""A lineage as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def toDebugString(rdd: RDD) -> bytes:
    """This RDD and all that it comes from. Each `+-` is a shuffle, and begins a stage with so many partitions."""
    lines: list[str] = []
    shown: set[LineageNode] = set()
    pending = [(rdd.node, "", True)]
    while pending:
        node, margin, begins_stage = pending.pop()
        if begins_stage:
            branch = "+-" if lines else ""
            lines.append(f"{margin}{branch}({node.num_partitions}) {node}")
            margin += " " * (len(branch) + len(str(node.num_partitions)))
        else:
            lines.append(f"{margin}|  {node}")
        lines[-1] += f" [{node.persistence.level if node.persistence else ''}]"
        if node in shown and node.dependencies:
            lines[-1] += " (see above)"
        else:
            shown.add(node)
            pending += [(edge.parent, margin, isinstance(edge, ShuffleDependency)) for edge in node.dependencies[::-1]]
    return "\n".join(lines).encode()
