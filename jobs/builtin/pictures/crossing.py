"""What passes between a graph's partitions in a round of PageRank."""

import numpy as np

from graphx.arrays.adjacency import Adjacency

MOST_PARTITIONS = 6
MOST_VERTICES = 100_000  # for more, working it out would slow the rounds


class Crossing:
    def __init__(self, graph: Adjacency, damping: float) -> None:
        graph.blocks.context.setJobDescription("Count the links between partitions")
        self._count = graph.blocks.getNumPartitions()
        self._homes = np.arange(graph.senders) % self._count
        self._shares = damping * graph.out_degrees_by_block() / graph.out_degrees[: graph.senders]

    @staticmethod
    def is_shown(graph: Adjacency) -> bool:
        return 1 < graph.blocks.getNumPartitions() <= MOST_PARTITIONS and graph.vertex_count <= MOST_VERTICES

    def flows(self, ranks: np.ndarray) -> np.ndarray:
        """The rank that links carry from each partition's vertices (a row) to each one's (a column)."""
        carried = self._shares * ranks[: len(self._homes)]
        return np.column_stack([np.bincount(self._homes, into_one, self._count) for into_one in carried])
