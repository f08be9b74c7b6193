"""Where an edge goes. A vertex's value is sent to every partition that has one of its edges, so fewer is faster."""

import math
from enum import Enum
from typing import Any

from engine.lineage.hashing import portable_hash


class PartitionStrategy(Enum):
    RandomVertexCut = "the same edges together"
    CanonicalRandomVertexCut = "the same edges together, in either direction"
    EdgePartition1D = "a source's edges together"
    EdgePartition2D = "a grid of sources and targets, so that a vertex is in at most about 2√n partitions"

    def getPartition(self, src: Any, dst: Any, numParts: int) -> int:
        source, target = _scattered(src), _scattered(dst)
        match self:
            case PartitionStrategy.RandomVertexCut:
                return _scattered((source, target)) % numParts
            case PartitionStrategy.CanonicalRandomVertexCut:
                return _scattered(source + target) % numParts
            case PartitionStrategy.EdgePartition1D:
                return source % numParts
        height = math.isqrt(numParts - 1) + 1
        top = source % numParts // height * height
        return top + target % min(height, numParts - top)  # the last column may be short


def _scattered(vertex: Any) -> int:
    """Fibonacci hashing: ids that are all even, say, still use every partition."""
    return portable_hash(vertex) * 0x9E3779B97F4A7C15 % 2**64 >> 32
