"""Connected components, weak and strong. Each vertex's label is the place of its component's lowest id."""

import numpy as np
from scipy.sparse import coo_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, on_each


def weak(graph: Adjacency) -> np.ndarray:
    """One job, however long the paths: each block finds what its own edges connect, and the driver joins those."""
    found = on_each(graph.blocks, _lowest_in_block, graph.places)
    everyone = np.tile(np.arange(graph.vertex_count), len(found))
    return _lowest_connected(everyone, graph.in_order[np.concatenate(found)], graph.places)


def _lowest_in_block(block: EdgeBlock, places: np.ndarray) -> np.ndarray:
    return _lowest_connected(block.sources, block.targets(), places)


def _lowest_connected(sources: np.ndarray, targets: np.ndarray, places: np.ndarray) -> np.ndarray:
    from scipy.sparse.csgraph import connected_components  # large, and every fork server imports this module

    links = coo_array((np.ones(len(sources), bool), (sources, targets)), (len(places),) * 2)
    count, components = connected_components(links, directed=False)
    lowest = np.full(count, len(places), places.dtype)
    np.minimum.at(lowest, components, places)
    return lowest[components]


def weak_within(graph: Adjacency, rounds: int) -> np.ndarray:
    """The lowest that is at most `rounds` edges away."""
    labels = graph.places
    for _ in range(rounds):
        previous, labels = labels, np.minimum.reduce(on_each(graph.blocks, _lowest_neighbour, labels))
        if np.array_equal(labels, previous):
            break
    return labels


def _lowest_neighbour(block: EdgeBlock, labels: np.ndarray) -> np.ndarray:
    lowest, targets = labels.copy(), block.targets()
    np.minimum.at(lowest, targets, labels[block.sources])
    np.minimum.at(lowest, block.sources, labels[targets])
    return lowest


def strong(graph: Adjacency, passes: int) -> np.ndarray:
    """A pass colours each open vertex with the lowest that reaches it. Those that reach it back are its component."""
    labels, is_open = graph.places.copy(), np.ones(graph.vertex_count, bool)
    for _ in range(passes):
        if not (is_open := _trimmed(graph, is_open)).any():
            break
        colours = _coloured(graph, np.where(is_open, graph.places, -1))
        members = colours == graph.places
        while (more := np.any(on_each(graph.blocks, _one_step_back, (colours, members)), axis=0) & ~members).any():
            members |= more
        labels[members], is_open = colours[members], is_open & ~members
    return labels


def _trimmed(graph: Adjacency, is_open: np.ndarray) -> np.ndarray:
    """A vertex with no open edge in, or none out, is on no cycle, and so is a component by itself."""
    while not np.array_equal(kept := np.any(on_each(graph.blocks, _open_ends, is_open), axis=0).all(axis=0), is_open):
        is_open = kept
    return is_open


def _open_ends(block: EdgeBlock, is_open: np.ndarray) -> np.ndarray:
    targets, found = block.targets(), np.zeros((2, len(is_open)), bool)
    edges = is_open[block.sources] & is_open[targets]
    found[0, block.sources[edges]] = found[1, targets[edges]] = True
    return found


def _coloured(graph: Adjacency, colours: np.ndarray) -> np.ndarray:
    while not np.array_equal(spread := np.minimum.reduce(on_each(graph.blocks, _one_step_on, colours)), colours):
        colours = spread
    return colours


def _one_step_on(block: EdgeBlock, colours: np.ndarray) -> np.ndarray:
    spread, sent = colours.copy(), colours[block.sources]
    np.minimum.at(spread, block.targets()[sent >= 0], sent[sent >= 0])
    return spread


def _one_step_back(block: EdgeBlock, state: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    (colours, members), targets = state, block.targets()
    reached = np.zeros(len(colours), bool)
    reached[block.sources[members[targets] & (colours[block.sources] == colours[targets])]] = True
    return reached
