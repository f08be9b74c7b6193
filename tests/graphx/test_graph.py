import math
from operator import add

import networkx
import pytest

from graphx import Edge, EdgeDirection, Graph, PartitionStrategy, TripletFields


@pytest.fixture
def towns(sc):
    vertices = sc.parallelize([(1, "port"), (2, "mill"), (3, "farm"), (9, "isle")])
    return Graph(vertices, sc.parallelize([Edge(1, 2, 5), (1, 2, 7), (2, 3, 1), (3, 1, 2), (3, 4, 8), (4, 4, 0)]), "?")


def edges(graph):
    return sorted(graph.edges.collect())


def test_a_vertex_that_only_an_edge_names_gets_the_default(towns):
    assert towns.vertices.collectAsMap() == {1: "port", 2: "mill", 3: "farm", 4: "?", 9: "isle"}
    assert (towns.numVertices, towns.numEdges) == (5, 6)
    assert (3, 4, 8, "farm", "?") in towns.triplets.collect()


def test_degrees_leave_out_vertices_with_none(towns):
    assert towns.outDegrees.collectAsMap() == {1: 2, 2: 1, 3: 2, 4: 1}
    assert towns.reverse().outDegrees.collectAsMap() == towns.inDegrees.collectAsMap() == {1: 1, 2: 2, 3: 1, 4: 2}
    assert towns.degrees.collectAsMap() == {1: 3, 2: 3, 3: 3, 4: 3}


def test_maps_and_joins(sc, towns):
    graph = towns.mapVertices(lambda vertex, name: len(name) + vertex).mapEdges(lambda edge: -edge.attr)
    assert (3, 4, (7, -8, 5)) in edges(graph.mapTriplets(lambda edge: (edge.srcAttr, edge.attr, edge.dstAttr)))
    extra = sc.parallelize([(1, "!"), (77, "!")])
    assert towns.joinVertices(extra, lambda _, name, more: name + more).vertices.lookup(1) == ["port!"]
    assert towns.joinVertices(extra, lambda _, name, more: name + more).vertices.lookup(2) == ["mill"]
    assert towns.outerJoinVertices(extra, lambda *given: given).vertices.lookup(2) == [(2, "mill", None)]


def test_changing_the_shape(towns):
    part = towns.subgraph(lambda triplet: triplet.attr < 7, lambda vertex, name: name != "farm")
    assert edges(part) == [(1, 2, 5), (4, 4, 0)]
    assert part.connectedComponents().vertices.collectAsMap() == {1: 1, 2: 1, 4: 4, 9: 9}
    assert edges(towns.mask(part)) == [(1, 2, 5), (1, 2, 7), (4, 4, 0)]
    assert edges(towns.removeSelfEdges().convertToCanonicalEdges(add)) == [(1, 2, 12), (1, 3, 2), (2, 3, 1), (3, 4, 8)]


def test_messages_reach_both_ends(towns):
    def send(context):
        context.sendToDst(context.srcAttr[0])
        context.sendToSrc("<")

    received = towns.aggregateMessages(send, add, TripletFields.Src).mapValues(lambda text: "".join(sorted(text)))
    assert received.collectAsMap() == {1: "<<f", 2: "<pp", 3: "<<m", 4: "<?f"}
    assert towns.collectNeighbors(EdgeDirection.In).collectAsMap()[1] == [(3, "farm")]
    assert towns.collectNeighborIds(EdgeDirection.Out).mapValues(sorted).collectAsMap()[9] == []
    assert sorted(towns.collectEdges(EdgeDirection.Either).lookup(3)[0]) == [(2, 3, 1), (3, 1, 2), (3, 4, 8)]


def distances(graph, source, **options):
    def send(edge):
        if edge.srcAttr + edge.attr < edge.dstAttr:
            yield edge.dstId, edge.srcAttr + edge.attr

    start = graph.mapVertices(lambda vertex, _: 0 if vertex == source else math.inf)
    return start.pregel(math.inf, lambda _, old, new: min(old, new), send, min, **options).vertices


def test_pregel_finds_weighted_paths(sc):
    expected = networkx.gnm_random_graph(60, 150, seed=2)
    networkx.set_edge_attributes(expected, {edge: sum(edge) % 7 for edge in expected.edges}, "weight")
    found = distances(Graph.from_networkx(sc, expected, edge_attr="weight"), 0).collectAsMap()
    assert found == dict.fromkeys(expected, math.inf) | networkx.single_source_dijkstra_path_length(expected, 0)


def test_a_long_pregel_loop_cuts_its_lineage(sc):
    chain = Graph.fromEdgeTuples(sc.parallelize([(step, step + 1) for step in range(31)]))
    found = distances(chain, 0)
    assert found.lookup(31) == [31] and found.toDebugString().count(b"superstep") <= 10
    assert distances(chain, 0, maxIterations=2).lookup(3) == [math.inf]
    assert distances(chain, 0, activeDirection=EdgeDirection.In).lookup(2) == [math.inf]


def test_a_message_to_a_stranger_is_refused(towns):
    with pytest.raises(ValueError, match="for the edge's ends"):
        towns.pregel(0, lambda *_: 0, lambda edge: [(9, 1)], min)


@pytest.mark.parametrize(
    ("strategy", "together", "places"),
    [
        ("RandomVertexCut", lambda edge: edge[:2], 1),
        ("CanonicalRandomVertexCut", lambda edge: frozenset(edge[:2]), 1),
        ("EdgePartition1D", lambda edge: edge.srcId, 1),
        ("EdgePartition2D", lambda edge: edge.dstId, 3),
    ],
)
def test_a_strategy_keeps_edges_together(sc, strategy, together, places):
    pairs = [(7 * source, 7 * target) for source in range(40) for target in range(40)] * 2
    parts = (
        Graph.fromEdgeTuples(sc.parallelize(pairs)).partitionBy(PartitionStrategy[strategy], 7).edges.glom().collect()
    )
    assert all(parts) and sum(map(len, parts)) == len(pairs)
    keys = [set(map(together, part)) for part in parts]
    assert max(sum(key in held for held in keys) for key in set().union(*keys)) == places


def test_networkx_graphs_make_the_round_trip(sc, towns):
    original = networkx.MultiDiGraph([("a", "b", {"cost": 1}), ("a", "b", {"cost": 2})])
    original.add_node("c", colour="red")
    assert networkx.utils.graphs_equal(Graph.from_networkx(sc, original).to_networkx(), original)
    assert towns.to_networkx().size("weight") == 23 and towns.to_networkx("name").nodes[9] == {"name": "isle"}
