from collections import Counter

import networkx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from graphx import Edge, Graph, GraphLoader, SVDPlusPlus

ids = st.integers(-3, 9)
edge_lists = st.lists(st.tuples(ids, ids), max_size=30)
FOLLOWERS = [(2, 1), (4, 1), (1, 2), (6, 3), (7, 3), (7, 6), (6, 7), (3, 7)]


def values(graph):
    return graph.vertices.collectAsMap()


def lowest(groups):
    return {vertex: min(group) for group in groups for vertex in group}


def commonest_labels(graph, steps):
    labels = {vertex: vertex for vertex in graph}
    for _ in range(steps):
        votes = {vertex: Counter() for vertex in graph}
        for source, target in graph.edges():
            votes[source][labels[target]] += 1
            votes[target][labels[source]] += 1
        labels = {v: max(sorted(votes[v]), key=votes[v].get, default=labels[v]) for v in graph}
    return labels


@settings(max_examples=10)
@given(edge_lists, st.lists(ids, max_size=2), st.integers(1, 3), st.sampled_from([int, str]))
@example([], [], 2, int)
@example([], [1], 2, str)
def test_every_algorithm_agrees_with_networkx(sc, edges, lonely, partitions, kind):
    expected = networkx.MultiDiGraph([(kind(source), kind(target)) for source, target in edges])
    expected.add_nodes_from(map(kind, lonely))
    graph = Graph(sc.parallelize([(kind(v), 0) for v in lonely]), sc.parallelize(expected.edges(), partitions))
    landmarks = list(expected)[:2]
    hops = {mark: networkx.shortest_path_length(expected, target=mark) for mark in landmarks}

    assert values(graph.connectedComponents()) == lowest(networkx.weakly_connected_components(expected))
    assert values(graph.stronglyConnectedComponents()) == lowest(networkx.strongly_connected_components(expected))
    assert values(graph.triangleCount()) == networkx.triangles(networkx.Graph(expected))
    assert values(graph.labelPropagation(3)) == commonest_labels(expected, 3)
    assert values(graph.shortestPaths([*landmarks, "absent"])) == {
        vertex: {mark: hops[mark][vertex] for mark in landmarks if vertex in hops[mark]} for vertex in expected
    }
    for source in landmarks[:1]:
        ranks = networkx.pagerank(expected, 0.5, {source: 1}, tol=1e-12)
        assert values(graph.personalizedPageRank(source, 1e-7, 0.5)) == pytest.approx(ranks, abs=1e-5)


def test_graphx_s_own_figures(sc):
    graph = Graph.fromEdgeTuples(sc.parallelize(FOLLOWERS))
    settled = [1.4596227918476916, 1.3907556008752426, 0.9998520559494657]
    settled += [0.15007622780470478, 0.7017164142469724, 1.2979769092759237]
    for result, figures in [
        (graph.pageRank(0.0001), settled),
        (graph.staticPageRank(1), [1.85, 1, 1, 0.15, 0.575, 1.425]),
        (graph.connectedComponents(), [1, 1, 3, 1, 3, 3]),
        (graph.triangleCount(), [0, 0, 1, 0, 1, 1]),
    ]:
        assert values(result) == pytest.approx(dict(zip([1, 2, 3, 4, 6, 7], figures)), rel=1e-12)
    assert Edge(7, 3, 0.5) in graph.staticPageRank(1).edges.collect()


def test_personalised_ranks_on_a_chain(sc):
    graph, expected = Graph.fromEdgeTuples(sc.parallelize([(1, 2), (2, 3)])), {1: 0, 2: 0.540541, 3: 0.459459}
    assert values(graph.personalizedPageRank(2, 1e-6)) == pytest.approx(expected, abs=1e-6)
    assert values(graph.staticPersonalizedPageRank(2, 5)) == pytest.approx(expected, abs=1e-6)
    assert values(graph.staticParallelPersonalizedPageRank([3, 2], 5))[3] == pytest.approx([1, expected[3]], abs=1e-6)
    assert values(graph.staticParallelPersonalizedPageRank([1], 2))[2] == pytest.approx([expected[3]], abs=1e-6)
    with pytest.raises(ValueError, match="no vertex '2'"):
        graph.personalizedPageRank("2", 0.1)


def test_too_few_iterations_leave_graphx_s_partial_answers(sc):
    graph = Graph.fromEdgeTuples(sc.parallelize([(1, 2), (2, 1), (2, 3), (3, 4), (4, 3)]))
    assert values(graph.stronglyConnectedComponents(2)) == {1: 1, 2: 1, 3: 3, 4: 4}
    assert values(graph.stronglyConnectedComponents(3)) == {1: 1, 2: 1, 3: 3, 4: 3}
    assert values(graph.connectedComponents(2)) == {1: 1, 2: 1, 3: 1, 4: 2}


def test_a_directory_of_edge_lists_is_one_graph(sc, tmp_path):
    expected = networkx.powerlaw_cluster_graph(3_000, 8, 0.5, seed=1)
    sc.parallelize(expected.edges, 3).map(lambda edge: f"{edge[1]} {edge[0]}").saveAsTextFile(tmp_path / "edges")
    graph = GraphLoader.edgeListFile(sc, tmp_path / "edges", True, 4)
    assert graph.edges.getNumPartitions() == 4
    assert sorted(graph.edges.collect()) == sorted((*sorted(edge), 1) for edge in expected.edges)
    assert values(graph.triangleCount()) == networkx.triangles(expected)


@pytest.mark.parametrize("edges", [[(1, "a")], [(1, 2), ("a", "b")], [((0, 0), (0, 1))], [(1.5, 2)], [(2**70, 1)]])
def test_the_algorithms_refuse_ids_that_have_no_order(sc, edges):
    with pytest.raises(ValueError, match="all text, or all whole numbers"):
        Graph.fromEdgeTuples(sc.parallelize(edges, 2)).connectedComponents()


def test_svd_plus_plus_learns_and_reports_each_item_s_error(sc):
    generator = np.random.default_rng(1)
    tastes = 3 + generator.uniform(-1, 1, (12, 2)) @ generator.uniform(-1, 1, (2, 8))
    edges = [Edge(user, 100 + item, rating) for (user, item), rating in np.ndenumerate(tastes)]
    graph, mean = SVDPlusPlus.run(
        sc.parallelize(edges), SVDPlusPlus.Conf(2, 80, 0, 6, 0.01, 0.03, 0.005, 0.015), seed=1
    )
    found, errors = values(graph), Counter()
    for user, item, rating in edges:
        predicted = mean + found[user][2] + found[item][2] + np.dot(found[item][0], found[user][1])
        errors[item] += (rating - np.clip(predicted, 0, 6)) ** 2
    assert {item: found[item][3] for item in errors} == pytest.approx(dict(errors))
    assert errors.total() < 0.1 * tastes.var() * tastes.size
