"""The comparison with Spark once more, on the paths that large data takes."""

import pytest

from tests.mllib.ml.test_against_spark import CASES, check


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.is_slow])
def test_it_gives_spark_s_answer(spread_out, name):
    check(name)
