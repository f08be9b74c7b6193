import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphx import GraphLoader
from jobs.builtin import pagerank
from jobs.builtin.catalog import PageRankParameters


def write(directory, edges):
    (path := directory / "edges.txt").write_text("".join(f"{source} {target}\n" for source, target in edges))
    return str(path)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1), st.sampled_from([0.5, 0.85]))
def test_the_defaults_agree_with_networkx(sc, tmp_path, edges, damping):
    result = pagerank.run(sc, write(tmp_path, edges), **PageRankParameters(damping=damping).model_dump())
    expected = networkx.pagerank(networkx.MultiDiGraph(edges), damping, tol=1e-14, max_iter=1000)
    assert dict(result.rows) == pytest.approx(expected, abs=1e-6)


def test_a_graph_of_several_blocks_agrees_with_networkx(sc, tmp_path):
    graph = networkx.gnm_random_graph(20_000, 150_000, seed=1, directed=True)
    result = pagerank.run(sc, write(tmp_path, graph.edges), **PageRankParameters().model_dump())
    expected = networkx.pagerank(networkx.DiGraph(graph.edges), tol=1e-14, max_iter=1000)
    assert sum(abs(rank - expected[vertex]) for vertex, rank in result.rows) < 1e-6


def test_the_round_limit_is_reported(sc, tmp_path):
    result = pagerank.run(sc, write(tmp_path, [(1, 2), (2, 3)]), **PageRankParameters(max_rounds=2).model_dump())
    assert (result.facts["rounds"], result.facts["converged"]) == (2, False)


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


def test_repeated_edges_can_be_ignored(sc, tmp_path):
    path = write(tmp_path, [(1, 2), (1, 3), (1, 2), (1, 2)])
    result = pagerank.run(sc, path, **PageRankParameters(repeated_edges="ignore").model_dump())
    assert dict(result.rows)[2] == dict(result.rows)[3]
    assert "Repeats of an earlier edge: 2, each ignored." in result.notes


def test_names_that_differ_only_in_case_are_pointed_out(sc, tmp_path):
    result = pagerank.run(sc, write(tmp_path, [("a", "b"), ("b", "A")]), **PageRankParameters().model_dump())
    assert result.facts["vertices"] == 3 and result.notes[-1].endswith("as A and a are.")
