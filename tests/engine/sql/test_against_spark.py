"""The cases in answers/, against the answers that real PySpark 4.3.0 gave. recording.py describes their format."""

import time

import pytest

from engine.sql.errors import QueryError
from tests.engine.sql import recording

CASES = [case for path in recording.FILES for case in recording.read(path)]


def batches(cases):
    """The expressions under one comment share a query, for speed, if they can. Any other case is by itself."""
    found = []
    for case in cases:
        if found and not case.comment and can_share_a_query(found[-1][-1], case):
            found[-1].append(case)
        else:
            found.append([case])
    return found


def can_share_a_query(one, other):
    for case in (one, other):
        if case.kind != "expression" or (case.kindling or case.spark).startswith("error"):
            return False
    return (one.topic, one.source, one.setting) == (other.topic, other.source, other.setting)


BATCH_OF = {case: batch for batch in batches(CASES) for case in batch}


def answers_of(batch, runner):
    if len(batch) == 1:
        return [runner.answer(batch[0])]
    try:
        return runner.answers_in_one_query(batch)
    except QueryError:
        alone = [runner.answer(case) for case in batch]
        if not any(answer.startswith("error") for answer in alone):
            raise  # they fail only together
        return alone


@pytest.fixture(scope="module")
def answers():
    """Kindling's answers so far, by case. A module that imports this fixture has its own."""
    return {}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("cases")


@pytest.fixture
def in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def name_of(case):
    return f"{case.topic}: {' '.join(case.code.split())[:70]}"


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_it_gives_spark_s_answer(spark, in_utc, answers, directory, case):
    if case not in answers:
        batch = BATCH_OF[case]
        answers.update(zip(batch, answers_of(batch, recording.Runner(spark, directory, errors=QueryError))))
    if case.kindling:
        assert answers[case] != case.spark, "This is no longer a difference. Delete the case's `kindling` answer."
        assert answers[case] == case.kindling
        pytest.xfail("a known difference from Spark")
    assert answers[case] == case.spark
