"""The programs in cases/, against the answers that real PySpark gave."""

import json
import math

import pytest

from engine.core.errors import InputError
from tests.mllib.ml import recording
from tests.mllib.ml.cases import all_cases

CASES = all_cases()
ANSWERS = recording.recorded_answers()


def assert_close(ours, theirs, margin, where="answer"):
    if isinstance(theirs, dict) and isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in theirs:
            assert_close(ours[key], theirs[key], margin, f"{where}[{key!r}]")
    elif isinstance(theirs, list) and isinstance(ours, list):
        assert len(ours) == len(theirs), where
        for index, pair in enumerate(zip(ours, theirs)):
            assert_close(*pair, margin, f"{where}[{index}]")
    elif isinstance(theirs, float) and math.isfinite(theirs):
        assert ours == pytest.approx(theirs, **margin), where
    else:
        assert repr(ours) == repr(theirs), where


def check(name):
    case = CASES[name]
    if case.error:
        assert "error" in ANSWERS[name]
        error_class, message = case.error
        with pytest.raises(InputError, match=message) as raised:
            case.program()
        assert raised.type.__name__ == error_class
    else:
        ours = json.loads(json.dumps(recording.to_plain(case.program())))
        assert_close(ours, ANSWERS[name], case.margin)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.is_slow])
def test_a_long_program_gives_spark_s_answer(sc, name):
    check(name)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.is_slow])
def test_a_program_gives_spark_s_answer_on_the_paths_that_large_data_takes(spread_out, name):
    check(name)
