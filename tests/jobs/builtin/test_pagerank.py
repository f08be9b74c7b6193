import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from jobs.builtin.examples import EXAMPLES


def listed(edges):
    return "".join(f"{source} {target}\n" for source, target in edges)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1), st.sampled_from([0.5, 0.85]))
def test_the_defaults_agree_with_networkx(built_in, edges, damping):
    result = built_in("pagerank", listed(edges), damping=damping)
    expected = networkx.pagerank(networkx.MultiDiGraph(edges), damping, tol=1e-14, max_iter=1000)
    assert dict(result.rows) == pytest.approx(expected, abs=1e-6)


def test_a_graph_of_several_blocks_agrees_with_networkx_and_shows_its_top_part(built_in):
    graph = networkx.DiGraph(networkx.gnm_random_graph(20_000, 150_000, seed=1, directed=True).edges)
    graph.add_edges_from((vertex, vertex % 7) for vertex in range(200))
    result = built_in("pagerank", listed(graph.edges))
    expected = networkx.pagerank(graph, tol=1e-14, max_iter=1000)
    assert sum(abs(rank - expected[vertex]) for vertex, rank in result.rows) < 1e-6
    drawn = result.frames[-1]["graph"]
    vertices = list(map(int, drawn["names"]))
    assert dict(zip(vertices, result.frames[-1]["ranks"])) == dict(result.rows[:20])
    assert {(vertices[source], vertices[to]) for source, to, _ in drawn["edges"]} == set(graph.subgraph(vertices).edges)


def test_a_long_run_keeps_its_early_rounds_every_fiftieth_and_the_last(built_in):
    result = built_in("pagerank", "1 2\n2 1\n3 1\n", damping=1, max_rounds=152)
    assert (result.facts["rounds"], result.facts["converged"]) == (152, False)
    assert [frame["round"] for frame in result.frames] == [*range(101), 150, 152]
    assert {len(frame["jobs"]) for frame in result.frames[1:]} == {1}


def test_a_dead_end_drains_the_ranks_and_a_spider_trap_takes_them_all(built_in):
    dead_end, trap = (EXAMPLES["pagerank"][name] for name in ("dead-end", "spider-trap"))
    assert sum(dict(built_in("pagerank", dead_end.content(), **dead_end.params).rows).values()) < 0.002
    ranks = dict(built_in("pagerank", trap.content(), **trap.params).rows)
    assert [ranks[vertex] for vertex in "XYZ"] == pytest.approx([0.4, 0.2, 0.4], abs=1e-3)


@pytest.mark.parametrize("ends", [{"source": "B", "target": "#1"}, {"source": "2"}, {"target": "a"}])
def test_the_columns_can_be_chosen(built_in, ends):
    assert built_in("pagerank", "a,b\n1,2\n1,3\n", **ends).rows[0][0] == 1


def test_one_column_cannot_be_both_ends(built_in):
    with pytest.raises(InputError, match="both the source and the target"):
        built_in("pagerank", "a,b\n1,2\n", source="a", target="1")


def test_repeated_edges_can_be_ignored(built_in):
    result = built_in("pagerank", listed([(1, 2), (1, 3), (1, 2), (1, 2)]), repeated_edges="ignore")
    assert dict(result.rows)[2] == dict(result.rows)[3]
    assert "Repeats of an earlier edge: 2, each ignored." in result.notes


def test_names_that_differ_only_in_case_are_pointed_out(built_in):
    result = built_in("pagerank", "a b\nb A\n")
    assert result.facts["vertices"] == 3 and result.notes[-1].endswith("as A and a are.")
