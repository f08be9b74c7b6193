"""Strategies that choose each edge's partition."""

import math
from enum import Enum

from engine.lineage.hashing import portable_hash
from graphx.edges import VertexId

GOLDEN_RATIO = 0x9E3779B97F4A7C15  # 2⁶⁴ / φ


class PartitionStrategy(Enum):
    """A vertex's value is sent to every partition that has one of its edges, so the fewer those are, the faster."""

    RandomVertexCut = "the same edges together"
    CanonicalRandomVertexCut = "the same edges together, in either direction"
    EdgePartition1D = "a source's edges together"
    EdgePartition2D = "a grid of sources and targets, so that a vertex is in at most about 2√n partitions"

    def getPartition(self, src: VertexId, dst: VertexId, numParts: int) -> int:
        """The partition, from 0 to `numParts - 1`, of an edge between those vertices."""
        source = _mixed_hash(src)
        target = _mixed_hash(dst)
        match self:
            case PartitionStrategy.RandomVertexCut:
                return _mixed_hash((source, target)) % numParts
            case PartitionStrategy.CanonicalRandomVertexCut:
                return _mixed_hash(source + target) % numParts
            case PartitionStrategy.EdgePartition1D:
                return source % numParts
        # The partitions form a grid, column by column. The source chooses the column, and the target the row.
        height = math.isqrt(numParts - 1) + 1
        column = source % numParts // height
        first_in_column = column * height
        rows = min(height, numParts - first_in_column)  # the last column may be short
        return first_in_column + target % rows


def _mixed_hash(vertex: VertexId) -> int:
    """Fibonacci hashing, so that ids that are all even, say, still use every partition."""
    return (portable_hash(vertex) * GOLDEN_RATIO % 2**64) >> 32
