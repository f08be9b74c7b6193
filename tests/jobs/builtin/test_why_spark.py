import networkx
import numpy as np
import pytest


def test_the_four_ways_give_one_answer_and_move_what_the_lesson_says(built_in):
    graph = networkx.gnm_random_graph(100, 3_000, seed=1, directed=True)
    text = "from;to\n" + "".join(f"{source};{target}\n" for source, target in graph.edges)
    neither, cached, partitioned, both = ways = built_in("why_spark", text, rounds=3).details["ways"].values()
    links, received = networkx.to_numpy_array(graph), np.zeros(100)
    for _ in range(3):
        received = (0.15 + 0.85 * received) / links.sum(axis=1) @ links
    assert [way["rank_received"] for way in ways] == pytest.approx([received.sum()] * 4)
    assert [way["input_bytes"] / len(text) for way in ways] == [3, 1, 1, 1]
    assert cached["shuffle_write_bytes"] == pytest.approx(neither["shuffle_write_bytes"], rel=0.2)
    assert both["shuffle_write_bytes"] == partitioned["shuffle_write_bytes"] < neither["shuffle_write_bytes"] / 2
    assert both["shuffle_read_bytes"] < partitioned["shuffle_read_bytes"] / 1.5


def test_one_round_is_the_same_work_and_is_not_called_faster(built_in):
    result = built_in("why_spark", "a b\nb c\nc a\n", rounds=1)
    assert result.details["difference_is_noise"] and "times_as_fast_with_both" not in result.facts
    assert "noise" in result.notes[-1]
