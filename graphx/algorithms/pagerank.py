"""PageRank. The edges stay where they are; each round is one job, in which only the ranks move."""

from collections.abc import Iterator

import numpy as np

from graphx.arrays.adjacency import Adjacency

SMALL_CHANGE = 5e-5  # below this, single precision loses under 1e-10 of the total rank


def random_surfer(graph: Adjacency, damping: float, leak: bool = False) -> Iterator[tuple[np.ndarray, float]]:
    """Each round's ranks, which sum to 1, and how far they moved in all.

        rank(v) = (1 - d) / n  +  d · Σ rank(u) / out(u), over u → v  +  d · (rank of the dead ends) / n

    The ranks are then within `change · d / (1 - d)` of their limit. With `leak`, the last term is left out.

    The formula is linear, so each round's moves follow from the last's. Only those are sent, in half the bytes once
    they are small.
    """
    count, senders = graph.vertex_count, graph.senders
    share_per_edge = damping / graph.out_degrees[:senders]

    def passed_on(amounts: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        received = graph.send((amounts[:senders] * share_per_edge).astype(precision, copy=False))
        return received if leak else received + damping * float(amounts[senders:].sum(dtype=float)) / count

    ranks = np.full(count, 1 / count)
    moves = (1 - damping) / count + passed_on(ranks, np.float64) - ranks
    while True:
        ranks, change = ranks + moves, float(np.abs(moves).sum(dtype=float))
        yield ranks, change
        moves = passed_on(moves, np.float32 if change < SMALL_CHANGE else np.float64)


def for_rounds(graph: Adjacency, rounds: int, reset: float, source: int | None = None, start: float = 1) -> np.ndarray:
    """GraphX's `staticPageRank`: ranks start at 1, dead ends lose theirs, and the total is restored at the end.

    With a source, only that vertex starts with a rank, and every jump leads to it.
    """
    senders, landings = graph.senders, _landings(graph, source)
    ranks = start * landings
    for _ in range(rounds):
        ranks = reset * landings + (1 - reset) * graph.send(ranks[:senders] / graph.out_degrees[:senders])
    return ranks / ranks.sum() * landings.sum()


def until_settled(graph: Adjacency, tolerance: float, reset: float, source: int | None = None) -> np.ndarray:
    """GraphX's `pageRank`: a vertex passes on its latest change, for as long as that is above the tolerance."""
    senders, landings = graph.senders, _landings(graph, source)
    ranks = change = landings * (reset if source is None else 1)
    while (active := change[:senders] > tolerance).any():
        previous = ranks
        ranks = ranks + (1 - reset) * graph.send(active * change[:senders] / graph.out_degrees[:senders])
        change = ranks - previous
    return ranks / ranks.sum() * landings.sum()


def _landings(graph: Adjacency, source: int | None) -> np.ndarray:
    return np.ones(graph.vertex_count) if source is None else 1.0 * (np.arange(graph.vertex_count) == source)
