"""GraphFrames, against networkx."""

import itertools
from collections import Counter

import networkx as nx
import pytest
from graphframes import GraphFrame
from graphframes.lib import AggregateMessages as AM
from graphframes.lib import Pregel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from engine.core.errors import InputError


@pytest.fixture(params=[int, "v{:02}".format], ids=["numbers", "names"])
def graphs(request, sc):
    reference = nx.relabel_nodes(nx.gnm_random_graph(40, 75, seed=4, directed=True), request.param)
    reference.add_node(request.param(99))
    spark = SparkSession.builder.getOrCreate()
    vertices = spark.createDataFrame(
        [(f"no. {place}", vertex, place) for place, vertex in enumerate(reference)], ["a.name", "id", "age"]
    )
    edges = spark.createDataFrame(
        [(place % 5, *edge) for place, edge in enumerate(reference.edges)], ["kind", "src", "dst"]
    )
    return GraphFrame(vertices, edges), reference


def by_id(frame, column):
    return dict(map(tuple, frame.select("id", column).collect()))


def groups(frame, column):
    return {frozenset(ids) for _, ids in frame.groupBy(column).agg(F.collect_list("id")).collect()}


def test_degrees_and_filters(graphs):
    graph, reference = graphs
    for found, degrees in [
        (graph.degrees, reference.degree),
        (graph.inDegrees, reference.in_degree),
        (graph.outDegrees, reference.out_degree),
    ]:
        assert by_id(found, found.columns[1]) == {vertex: degree for vertex, degree in degrees if degree}
    part, expected = graph.filterVertices("age < 20").dropIsolatedVertices(), reference.subgraph(list(reference)[:20])
    assert {(edge.src, edge.dst) for edge in part.edges.collect()} == set(expected.edges)
    assert set(by_id(part.vertices, "age")) == set(expected) - set(nx.isolates(expected))
    assert (part.vertices.columns, part.edges.columns) == (graph.vertices.columns, graph.edges.columns)
    assert graph.filterEdges(F.col("kind") == 0).edges.count() == 15
    ages = graph.aggregateMessages(F.sum(AM.msg).alias("total"), sendToSrc=AM.dst["age"], sendToDst="src.age")
    age = {vertex: place for place, vertex in enumerate(reference)}
    assert by_id(ages, "total") == {
        vertex: sum(map(age.get, nx.all_neighbors(reference, vertex)))
        for vertex in reference
        if reference.degree[vertex]
    }


def test_the_algorithms(graphs):
    graph, reference = graphs
    source, landmarks = max(reference, key=reference.out_degree), list(reference)[:3]
    ranked = graph.pageRank(tol=1e-10)
    expected = {
        vertex: rank * len(reference) for vertex, rank in nx.pagerank(reference, tol=1e-12, max_iter=999).items()
    }
    assert by_id(ranked.vertices, "pagerank") == pytest.approx(expected, abs=1e-6)
    assert all(edge.weight == 1 / reference.out_degree[edge.src] for edge in ranked.edges.collect())
    personal = pytest.approx(nx.pagerank(reference, personalization={source: 1}, tol=1e-12, max_iter=999), abs=1e-5)
    assert by_id(graph.pageRank(sourceId=source, maxIter=100).vertices, "pagerank") == personal
    assert (
        by_id(graph.parallelPersonalizedPageRank(sourceIds=[source], maxIter=100).vertices, F.col("pageranks")[0])
        == personal
    )
    assert groups(graph.connectedComponents(), "component") == set(
        map(frozenset, nx.weakly_connected_components(reference))
    )
    assert groups(graph.stronglyConnectedComponents(40), "component") == set(
        map(frozenset, nx.strongly_connected_components(reference))
    )
    assert by_id(graph.triangleCount(), "count") == nx.triangles(reference.to_undirected())
    hops = {to: nx.shortest_path_length(reference, target=to) for to in landmarks}
    assert by_id(graph.shortestPaths(landmarks), "distances") == {
        vertex: {to: hops[to][vertex] for to in hops if vertex in hops[to]} for vertex in reference
    }


def test_label_propagation_finds_two_cliques_and_svd_rates(sc):
    spark = SparkSession.builder.getOrCreate()
    edges = [(*pair, 3.0) for clique in ("abcd", "wxyz") for pair in itertools.combinations(clique, 2)]
    graph = GraphFrame(
        spark.createDataFrame(zip("abcdwxyz"), ["id"]), spark.createDataFrame(edges, ["src", "dst", "weight"])
    )
    assert groups(graph.labelPropagation(maxIter=5), "label") == {frozenset("abcd"), frozenset("wxyz")}
    model, mean = graph.filterEdges("src = 'a'").svdPlusPlus(rank=2)
    assert (model.columns, model.count(), mean) == (["id", "column1", "column2", "column3", "column4"], 4, 3)
    assert repr(graph) == "GraphFrame(v:[id: string], e:[src: string, dst: string ... 1 more field])"


def test_motifs_are_what_trying_every_triple_finds(graphs):
    graph, reference = graphs
    linked = reference.has_edge
    for pattern, holds in {
        "(a)-[]->(b); (b)-[e]->(c); (c)-[]->(a)": lambda a, b, c: linked(a, b) and linked(b, c) and linked(c, a),
        "!(a)-[]->(c); (a)-[]->(b); (c)<-[]-(b)": lambda a, b, c: linked(a, b) and linked(b, c) and not linked(a, c),
        "(a)-[]->(b); (c); !(c)-[]->()": lambda a, b, c: linked(a, b) and not reference.out_degree[c],
        "(a)<-[e]->(b); (b)-[]->(c)": lambda a, b, c: linked(a, b) and linked(b, a) and linked(b, c),
        "(a)-[]->(b); (b)-[]->(c); !(a)-[]-(c)": lambda a, b, c: (
            linked(a, b) and linked(b, c) and not (linked(a, c) or linked(c, a))
        ),
    }.items():
        found = Counter(map(tuple, graph.find(pattern).select("a.id", "b.id", "c.id").collect()))
        assert found == Counter(triple for triple in itertools.product(reference, repeat=3) if holds(*triple))
    assert graph.find("(b)-[e]->(); (a)-[]->(b)").columns == ["b", "e", "a"]
    assert graph.find("(a)-[e]->(a)").count() == 0 and graph.triplets.where("edge.kind = 1").count() == 15


def test_a_motif_may_leave_its_direction_and_its_length_open(graphs):
    graph, reference = graphs
    one_hop = list(reference.edges)
    two_hops = [(a, c) for a, b in one_hop for c in reference[b]]
    expected = Counter()
    for hops, pairs in {1: one_hop, 2: two_hops}.items():
        expected.update((a, b, hops, "out") for a, b in pairs)
        expected.update((b, a, hops, "in") for a, b in pairs)
    paths = graph.find("(a)-[e*1..2]-(b)")
    assert paths.columns == ["a", "_e1", "_ab1", "_e2", "b", "_hop", "_pattern", "_direction"]
    assert Counter(map(tuple, paths.select("a.id", "b.id", "_hop", "_direction").collect())) == expected
    assert sorted(graph.find("(a)-[*2]->(b)").select("a.id", "b.id").collect()) == sorted(two_hops)
    either_way = graph.find("(a)-[e]-(b)").groupBy("_pattern", F.col("e.src") == F.col("a.id")).count().collect()
    assert sorted(either_way) == [("(a)-[e]->(b)", True, len(one_hop)), ("(a)<-[e]-(b)", False, len(one_hop))]


def test_bfs_finds_every_shortest_path(graphs):
    graph, reference = graphs
    source = max(reference, key=reference.out_degree)
    hops = nx.shortest_path_length(reference, source)
    target = max(
        hops,
        key=lambda vertex: (
            hops[vertex] <= 4,
            len(list(nx.all_shortest_paths(reference, source, vertex))),
            hops[vertex],
        ),
    )
    found = graph.bfs(F.col("id") == source, F.col("id") == target)
    assert found.columns[:3] == ["from", "e0", "v1"] and found.columns[-1] == "to"
    assert sorted([vertex.id for vertex in row[::2]] for row in found.collect()) == sorted(
        nx.all_shortest_paths(reference, source, target)
    )
    assert graph.bfs(F.col("id") == source, F.col("id") == target, maxPathLength=hops[target] - 1).isEmpty()
    assert graph.bfs("age = 0", "age > 0", edgeFilter="kind > 9").isEmpty()
    assert graph.bfs("age < 2", "age > 0").select("from.age", "to.age").collect() == [(1, 1)]


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "(a)->(b)",
        "!(a)-[e]->(b)",
        "()-[]->()",
        "(a)-[a]->(b)",
        "!(a)",
        "(a)-[*0]->(b)",
        "(a)-[*3..1]->(b)",
        "(a)-[*1..40]-(b)",
    ],
)
def test_a_wrong_pattern_is_refused(sc, pattern):
    rows = SparkSession.builder.getOrCreate().createDataFrame([(1, 1, 1)], ["id", "src", "dst"])
    with pytest.raises(InputError):
        GraphFrame(rows, rows).find(pattern)


def test_pregel_finds_the_shortest_paths(sc):
    spark = SparkSession(sc)
    vertices = spark.createDataFrame(sc.parallelize([(name,) for name in "abcde"], 2), ["id"])
    roads = [("a", "b", 1), ("b", "c", 2), ("a", "c", 9), ("c", "d", 1), ("e", "a", 1)]
    graph = GraphFrame(vertices, spark.createDataFrame(sc.parallelize(roads, 2), ["src", "dst", "km"]))
    by_this_road = Pregel.src("km") + Pregel.edge("km")
    search = graph.pregel.setMaxIter(1000).setEarlyStopping(True).aggMsgs(F.min(Pregel.msg()))
    search.withVertexColumn("km", "if(id = 'a', 0, 99)", F.least("km", Pregel.msg()))
    search.sendMsgToDst(F.when(by_this_road < Pregel.dst("km"), by_this_road))
    assert dict(search.run().collect()) == {"a": 0, "b": 1, "c": 3, "d": 4, "e": 99}
