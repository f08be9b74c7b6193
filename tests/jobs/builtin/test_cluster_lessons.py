"""The lessons about the cluster report what really ran."""

from pathlib import Path

import pytest

from jobs.builtin.examples import EXAMPLES

DOCS = Path(__file__).parents[3] / "docs"


def test_only_the_lost_partitions_are_rebuilt(built_in):
    result = built_in("lineage", EXAMPLES["lineage"]["weather"].content(), name="text.txt", partitions=4)
    first, second, loss, healed = ([state for state, _ in frame["partitions"]] for frame in result.frames)
    assert (first, second) == (["computed"] * 4, ["cached"] * 4)
    assert loss[0] == "lost" and healed == [state.replace("lost", "rebuilt") for state in loss]
    assert result.facts["same_answer"] and result.facts["rebuilt"] == result.facts["lost"]
    assert result.details["words"] == len(EXAMPLES["lineage"]["weather"].content().split())


def test_salt_spreads_a_heavy_key_and_a_broadcast_moves_nothing(built_in):
    result = built_in("skew", EXAMPLES["skew"]["orders"].content())
    shuffled, salted, broadcast = result.details["ways"].values()
    assert [sum(way["rows"]) for way in (shuffled, salted, broadcast)] == [30_000] * 3
    assert max(shuffled["rows"]) > 20_000 and max(salted["rows"]) < 12_000 and max(broadcast["rows"]) < 8_000
    assert salted["shuffled_bytes"] > 0 == broadcast["shuffled_bytes"]


def test_the_plans_give_the_figures_that_their_examples_have(built_in):
    bad_start = EXAMPLES["kmeans"]["bad-start"]
    cost = built_in("kmeans", bad_start.content(), **bad_start.params).facts["cost"]
    assert f"Its cost ends at {cost:,.1f}." in (DOCS / "lesson-kmeans.md").read_text()
    skew = built_in("skew", EXAMPLES["skew"]["orders"].content())
    plan = (DOCS / "lesson-skew.md").read_text()
    assert f"{skew.facts['rows_of_the_commonest']:,} are for tea" in plan
    assert f"one task have {skew.rows[0][1]}% of the rows" in plan


@pytest.mark.parametrize(("delay", "lost"), [(5, [7, 13]), (20, [])])
def test_an_event_is_dropped_once_the_watermark_has_closed_its_window(built_in, delay, lost):
    result = built_in("late_events", "", delay=delay)
    assert [second for frame in result.frames for second, is_counted in frame["events"] if not is_counted] == lost
    assert result.facts["dropped"] == len(lost) == sum(happened - counted for _, counted, happened in result.rows)
    assert result.frames[-1]["watermark"] == 38 - delay
