"""One-line programs, against the answers that real PySpark 4.3.0 gave."""

import json
import math

import pytest

from engine.core.errors import InputError
from tests.mllib.ml import recording


def assert_close(ours, theirs, tolerance, where="answer"):
    if isinstance(theirs, dict) and isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in theirs:
            assert_close(ours[key], theirs[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(theirs, list) and isinstance(ours, list):
        assert len(ours) == len(theirs), where
        for at, pair in enumerate(zip(ours, theirs)):
            assert_close(*pair, tolerance, f"{where}[{at}]")
    elif isinstance(theirs, float) and math.isfinite(theirs):
        margins = {"rel": float(tolerance[:-1]) / 100} if "%" in tolerance else {"abs": float(tolerance), "rel": 1e-7}
        assert ours == pytest.approx(theirs, **margins), where
    else:
        assert repr(ours) == repr(theirs), where


@pytest.mark.parametrize(("tolerance", "code", "expected"), recording.cases(), ids=lambda text: text[:40])
def test_it_gives_spark_s_answer(known, tolerance, code, expected):
    assert_close(recording.answer(code, known, InputError), json.loads(expected), tolerance)
