from itertools import islice

import networkx
import pytest

from graphx import Graph, GraphLoader
from graphx.algorithms.pagerank import random_surfer


def write(directory, edges):
    path = directory / "edges.txt"
    path.write_text("".join(f"{source} {target}\n" for source, target in edges))
    return str(path)


def test_a_chain_with_a_sink_gets_graphx_s_ranks(sc, tmp_path):
    graph = GraphLoader.edgeListFile(sc, write(tmp_path, [(1, 2), (2, 3)]))
    one_round, settled = graph.staticPageRank(1).vertices, graph.pageRank(1e-9).vertices
    assert one_round.collectAsMap() == pytest.approx({1: 0.209302, 2: 1.395349, 3: 1.395349}, abs=1e-6)
    assert settled.collectAsMap() == pytest.approx({1: 0.553250, 2: 1.023513, 3: 1.423237}, abs=1e-6)


def test_a_round_neither_shuffles_nor_reads_the_file(sc, tmp_path, stages_run):
    graph = GraphLoader.edgeListFile(sc, write(tmp_path, [(1, 2), (2, 1), (2, 3)]))
    (tmp_path / "edges.txt").unlink()
    stages_run.clear()
    graph.staticPageRank(5)
    assert len(stages_run) == 5


@pytest.mark.parametrize("damping", [0.85, 1])
def test_sending_small_moves_in_single_precision_loses_nothing_that_shows(sc, damping):
    links = networkx.gnp_random_graph(60, 0.08, seed=1, directed=True)
    graph = Graph.from_networkx(sc, links).topology.adjacency
    *_, (ranks, _) = islice(random_surfer(graph, damping), 150)
    expected = networkx.pagerank(links, damping, tol=1e-15, max_iter=1000)
    assert dict(zip(graph.ids.to_pylist(), ranks)) == pytest.approx(expected, abs=1e-9)
