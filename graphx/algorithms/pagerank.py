"""PageRank: the share of its time that a random surfer spends at each vertex.

At each step the surfer follows a random out-edge or, with the *reset* probability, jumps to a random vertex. The
*damping* d is 1 - reset. A *dead end* is a vertex with no out-edge, and the other vertices are *senders*.

The edges stay where they are. Each round is one job, in which only the ranks move.
"""

from collections.abc import Iterator

import numpy as np

from graphx.arrays.adjacency import Adjacency

SMALL_CHANGE = 5e-5  # below this, single precision loses under 1e-10 of the total rank


def random_surfer(
    graph: Adjacency, damping: float, leak: bool = False, source: int | None = None
) -> Iterator[tuple[np.ndarray, float]]:
    """The textbook's PageRank. For each round it yields the ranks, which sum to 1, and their total change.

        rank(v) = (1 - d) / n  +  d · Σ rank(u) / out(u), over u → v  +  d · (the rank of the dead ends) / n

    The ranks are then within `change · d / (1 - d)` of their limit. With `leak`, the last term is left out.
    With weights, an edge carries its weight's share of rank(u). With a `source`, every jump leads to that vertex.

    The formula is linear, so each round's changes follow from those of the round before. Only the changes are sent,
    and once they are small they are sent in single precision, which halves the bytes.
    """
    n = graph.vertex_count
    senders = slice(0, graph.senders)
    dead_ends = slice(graph.senders, n)
    share_per_edge = damping / graph.out_degrees[senders]
    landing_chances = 1 / n if source is None else _jump_targets(graph, source)
    # With extreme weights, what is sent along an edge might not fit in single precision.
    allows_single = bool(np.all((graph.out_degrees[senders] > 1e-9) & (graph.out_degrees[senders] < 1e12)))

    def received(amounts: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        """The formula's last two terms."""
        arriving = graph.send(np.multiply(amounts[senders], share_per_edge, dtype=precision))
        if not leak:
            arriving += damping * float(amounts[dead_ends].sum(dtype=float)) * landing_chances
        return arriving

    ranks = np.full(n, 1 / n)
    changes = (1 - damping) * landing_chances + received(ranks, np.float64) - ranks
    while True:
        ranks = ranks + changes
        total_change = float(np.abs(changes).sum(dtype=float))
        yield ranks, total_change
        changes = received(changes, np.float32 if allows_single and total_change < SMALL_CHANGE else np.float64)


def static(graph: Adjacency, rounds: int, reset: float, source: int | None = None, start: float = 1) -> np.ndarray:
    """GraphX's `staticPageRank`, which runs a fixed number of rounds. Ranks begin at `start`, and then

        rank(v) = reset  +  (1 - reset) · Σ rank(u) / out(u), over u → v

    With a source, only that vertex has a rank at first, and only it gets the term `reset`.
    """
    senders = slice(0, graph.senders)
    jump_targets = _jump_targets(graph, source)
    ranks = start * jump_targets
    for _ in range(rounds):
        received = graph.send(ranks[senders] / graph.out_degrees[senders])
        ranks = reset * jump_targets + (1 - reset) * received
    return _normalised(ranks, jump_targets)


def until_converged(graph: Adjacency, tolerance: float, reset: float, source: int | None = None) -> np.ndarray:
    """GraphX's `pageRank`. Each vertex passes on the latest change in its rank, if that is above the tolerance."""
    senders = slice(0, graph.senders)
    jump_targets = _jump_targets(graph, source)
    ranks = reset * jump_targets if source is None else jump_targets
    changes = ranks
    while True:
        is_active = changes[senders] > tolerance
        if not is_active.any():
            return _normalised(ranks, jump_targets)
        received = graph.send(is_active * changes[senders] / graph.out_degrees[senders])
        previous = ranks
        ranks = ranks + (1 - reset) * received
        changes = ranks - previous


def _jump_targets(graph: Adjacency, source: int | None) -> np.ndarray:
    """1 for each vertex that the surfer may jump to, and 0 for the others."""
    if source is None:
        return np.ones(graph.vertex_count)
    targets = np.zeros(graph.vertex_count)
    targets[source] = 1
    return targets


def _normalised(ranks: np.ndarray, jump_targets: np.ndarray) -> np.ndarray:
    """In GraphX, dead ends lose their rank, and in the end the total is scaled back to one for each jump target."""
    return ranks / ranks.sum() * jump_targets.sum()
