"""Weights, components, triangles and distances, against networkx, on graphs of several partitions."""

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from jobs.builtin.pictures.names import short_names

EDGES = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.sampled_from([0, 0.5, 1, 7])), min_size=1)


def listed(edges):
    return "from,to,w\n" + "".join(f"{source},{target},{weight}\n" for source, target, weight in edges)


def graph_of(edges):
    graph = networkx.MultiDiGraph()
    graph.add_weighted_edges_from(edges)
    return graph


@settings(max_examples=5)
@given(EDGES, st.booleans())
def test_pagerank_with_weights_and_a_favourite(built_in, edges, is_personal):
    favourite = edges[-1][1]
    start = str(favourite) if is_personal else ""
    result = built_in("pagerank", listed(edges), weight="w", start=start, partitions=3)
    personalization = {favourite: 1} if is_personal else None
    expected = networkx.pagerank(graph_of(edges), personalization=personalization, tol=1e-14, max_iter=1000)
    assert dict(result.rows) == pytest.approx(expected, abs=1e-6)


@settings(max_examples=6)
@given(EDGES, st.booleans(), st.booleans())
def test_shortest_paths(built_in, edges, is_weighted, both_ways):
    links = "both ways" if both_ways else "one way"
    result = built_in("shortest_paths", listed(edges), weight="w" if is_weighted else "", links=links, partitions=3)
    graph = graph_of(edges + [(target, source, weight) for source, target, weight in edges if both_ways])
    expected = networkx.shortest_path_length(graph, edges[0][0], weight="weight" if is_weighted else None)
    assert dict(result.rows) == {vertex: expected.get(vertex) for vertex in graph}
    assert result.facts["edges"] == len(edges)


@settings(max_examples=5)
@given(EDGES)
def test_components_and_triangles(built_in, edges):
    graph = graph_of(edges)
    ways = {"both ways": networkx.weakly_connected_components, "one way": networkx.strongly_connected_components}
    for links, find in ways.items():
        result = built_in("components", listed(edges), links=links, partitions=3)
        assert dict(result.rows) == {vertex: min(part) for part in find(graph) for vertex in part}
        assert result.facts["vertices_in_the_largest"] == max(map(len, find(graph)))
    assert dict(built_in("triangles", listed(edges), partitions=2).rows) == networkx.triangles(networkx.Graph(graph))


def test_weights_may_be_written_as_people_do(built_in):
    result = built_in("shortest_paths", "Roads\n\nFrom;To;Km\nAyr;Oban;1,5\nOban;Wick;2,25\n", weight="km", start="ayr")
    assert result.rows == [("Ayr", 0), ("Oban", 1.5), ("Wick", 3.75)]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"weight": "w"}, "from 2 to 3 has the weight -1, which is negative"),
        ({"weight": "to"}, "both an end and the weight"),
        ({"start": "9"}, "There is no vertex '9'"),
        ({"max_rounds": 1}, "more than 1 edges"),
    ],
)
def test_what_shortest_paths_refuses(built_in, parameters, message):
    with pytest.raises(InputError, match=message):
        built_in("shortest_paths", listed([(1, 2, 1), (2, 3, -1)]), **parameters)


def test_the_top_vertices_are_the_leaders_even_if_few_links_lead_to_them(built_in):
    hubs = [(f"fan{fan}", f"hub{hub}", 1) for hub in range(25) for fan in range(3)]
    edges = hubs + [(f"hub{hub}", f"step{hub % 2}", 1) for hub in range(2)] + [(f"far{n}", "far0", 1) for n in range(2)]
    edges += [(f"leaf{n}", f"twig{n}", 1) for n in range(20)] + [("step0", "end", 1), ("end", "step0", 1)]
    result = built_in("pagerank", listed(edges))
    last_round = result.frames[result.facts["rounds"]]
    assert "end" not in result.frames[0]["graph"]["names"]
    assert [rank for _, rank in last_round["top"]] == pytest.approx([rank for _, rank in result.rows[:5]])
    assert "end" in dict(last_round["top"])


def test_the_rank_that_crosses_between_partitions(built_in):
    edges = [(0, 1, 1), (0, 2, 1), (1, 2, 1), (2, 0, 1), (3, 0, 1), (3, 4, 1)]
    result = built_in("pagerank", listed(edges), partitions=2, max_rounds=2)
    graph, frame = result.frames[0]["graph"], result.frames[2]
    expected = np.zeros((2, 2))
    for source, target, _ in graph["edges"]:
        carried = 0.85 * frame["ranks"][source] / graph["out_degrees"][source]
        expected[graph["partitions"][source], graph["partitions"][target]] += carried
    assert np.array(frame["crossing"]) == pytest.approx(expected) and expected[0, 1] > 0


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["https://www.uni.example/maths/", "https://www.uni.example/art", "x"], ["maths", "art", "x"]),
        (["http://a.example/", "http://www.b.example/"], ["a.example", "b.example"]),
        (["uni.example/maths/index.html", "uni.example/art/index.html"], ["…maths/index.…", "…art/index.ht…"]),
        (["A tale of two towns", "Two towns and a tale"], ["A tale of two…", "Two towns and…"]),
    ],
)
def test_long_names_stay_different(names, expected):
    assert short_names(names, 14) == expected
