"""Connected components, weak and strong. A vertex's label is the place of the lowest id in its component."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.sparse import coo_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, on_each_block

NO_COLOUR = -1


# Weak components, in which an edge joins its ends whichever way it points


def weak(graph: Adjacency) -> np.ndarray:
    """One job, however long the paths. Each block labels what its own edges connect, and the driver merges those."""
    labels_by_block = on_each_block(graph.blocks, _labels_in_block, graph.places)
    # A smaller graph with the same components: for each block, an edge from every vertex to its label's vertex there.
    sources = np.tile(np.arange(graph.vertex_count), len(labels_by_block))
    targets = graph.in_order[np.concatenate(labels_by_block)]
    return _lowest_connected(sources, targets, graph.places)


def _labels_in_block(block: EdgeBlock, places: np.ndarray) -> np.ndarray:
    return _lowest_connected(block.sources, block.targets(), places)


def _lowest_connected(sources: np.ndarray, targets: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each vertex, the lowest place among the vertices that these edges connect it to."""
    from scipy.sparse.csgraph import connected_components  # large, and every fork server imports this module

    vertex_count = len(places)
    edges = coo_array((np.ones(len(sources), bool), (sources, targets)), (vertex_count, vertex_count))
    component_count, component_of = connected_components(edges, directed=False)
    lowest = np.full(component_count, vertex_count, places.dtype)
    np.minimum.at(lowest, component_of, places)
    return lowest[component_of]


def weak_within(graph: Adjacency, rounds: int) -> np.ndarray:
    """The lowest label that is at most `rounds` edges away."""
    return deque(islice(spreading_labels(graph), rounds + 1), maxlen=1).pop()


def spreading_labels(graph: Adjacency) -> Iterator[np.ndarray]:
    """The labels at the start, and after each round that changes any. A vertex takes its neighbours' lowest."""
    labels = graph.places
    while True:
        yield labels
        previous = labels
        labels = np.minimum.reduce(on_each_block(graph.blocks, _lowest_neighbour, previous))
        if np.array_equal(labels, previous):
            return


def _lowest_neighbour(block: EdgeBlock, labels: np.ndarray) -> np.ndarray:
    targets = block.targets()
    lowest = labels.copy()
    np.minimum.at(lowest, targets, labels[block.sources])
    np.minimum.at(lowest, block.sources, labels[targets])
    return lowest


# Strong components, in which every vertex reaches every other along the edges


def strong(graph: Adjacency, passes: int) -> np.ndarray:
    """The colouring algorithm. A vertex is *open* until its component is known, and each pass has three steps:

    1. Trim: close the vertices that cannot be on a cycle. Each is a component by itself.
    2. Colour each open vertex with the lowest open vertex that reaches it. That one is the colour's *root*.
    3. The vertices of a colour that reach its root are the root's component. Close them.
    """
    labels = graph.places.copy()
    is_open = np.ones(graph.vertex_count, bool)
    for _ in range(passes):
        is_open = _trim(graph, is_open)
        if not is_open.any():
            break
        colours = _colour(graph, is_open)
        reaches_root = _reaches_root(graph, colours)
        labels[reaches_root] = colours[reaches_root]
        is_open = is_open & ~reaches_root
    return labels


def _trim(graph: Adjacency, is_open: np.ndarray) -> np.ndarray:
    """The vertices that stay open when those with no open edge in, or none out, are closed again and again."""
    while True:
        has_edge_out, has_edge_in = np.any(on_each_block(graph.blocks, _ends_of_open_edges, is_open), axis=0)
        stays_open = has_edge_out & has_edge_in
        if np.array_equal(stays_open, is_open):
            return is_open
        is_open = stays_open


def _ends_of_open_edges(block: EdgeBlock, is_open: np.ndarray) -> np.ndarray:
    """Two rows: whether each vertex is the source of an edge between open vertices, and whether it is the target."""
    targets = block.targets()
    is_open_edge = is_open[block.sources] & is_open[targets]
    ends = np.zeros((2, len(is_open)), bool)
    ends[0, block.sources[is_open_edge]] = True
    ends[1, targets[is_open_edge]] = True
    return ends


def _colour(graph: Adjacency, is_open: np.ndarray) -> np.ndarray:
    colours = np.where(is_open, graph.places, NO_COLOUR)
    while True:
        spread = np.minimum.reduce(on_each_block(graph.blocks, _spread_colours, colours))
        if np.array_equal(spread, colours):
            return colours
        colours = spread


def _spread_colours(block: EdgeBlock, colours: np.ndarray) -> np.ndarray:
    """One step forwards. A closed vertex sends nothing, and keeps `NO_COLOUR`, which is below every colour."""
    sent = colours[block.sources]
    is_sent = sent != NO_COLOUR
    spread = colours.copy()
    np.minimum.at(spread, block.targets()[is_sent], sent[is_sent])
    return spread


def _reaches_root(graph: Adjacency, colours: np.ndarray) -> np.ndarray:
    """A search backwards from every root at once, which stays within each one's colour."""
    found = colours == graph.places
    while True:
        predecessors = np.any(on_each_block(graph.blocks, _predecessors, (colours, found)), axis=0)
        if not (predecessors & ~found).any():
            return found
        found |= predecessors


def _predecessors(block: EdgeBlock, state: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Whether each vertex has an edge to one of its own colour that has been found."""
    colours, found = state
    targets = block.targets()
    leads_to_found = found[targets] & (colours[block.sources] == colours[targets])
    predecessors = np.zeros(len(colours), bool)
    predecessors[block.sources[leads_to_found]] = True
    return predecessors
