"""How the benchmark judges a suite of queries, from runs that are made up here."""

import pytest

from benchmarks import suites
from benchmarks.bench import Bench

RIGHT = {"seconds": 1, "answer": [200_000, 0, 10, 5.0]}


@pytest.mark.parametrize(
    ("found", "is_right"),
    [
        ({"answer": [200_000, 0, 10, 5.000001]}, True),
        ({"answer": [200_001, 0, 10, 5.0]}, False),
        ({"answer": [200_000, 0, 10, 5.001]}, False),
        ({"error": "TimeoutError"}, False),
    ],
)
def test_every_run_must_have_the_peer_s_answer(found, is_right):
    bench = Bench(2, None)
    suites.report_answers(bench, "tpch", [{"q1": found}, {"q1": RIGHT}], "Spark's", {"q1": RIGHT})
    assert bench.missed != is_right


@pytest.mark.parametrize(("mean_bar", "worst_bar", "is_met"), [(3.9, 2, True), (4.1, 2, False), (3.9, 2.1, False)])
def test_the_geometric_mean_and_the_worst_query_have_a_bar_each(mean_bar, worst_bar, is_met, capsys):
    ours = {"q1": RIGHT, "q2": RIGHT}
    spark = {"q1": RIGHT | {"seconds": 8}, "q2": RIGHT | {"seconds": 2}}
    sail = {"q1": RIGHT | {"seconds": 0.5}, "q2": {"seconds": 9, "error": "unsupported"}}
    bench = Bench(1, None)
    suites.report_speeds(bench, "tpch", [ours], [spark], [sail], mean_bar, worst_bar)
    assert bench.missed != is_met
    assert "for the 1 that it ran: 0.50× its speed" in capsys.readouterr().out
