"""The comparison with Spark once more, on the paths that large data takes."""

import pytest

from tests.mllib.ml.test_against_spark import test_it_gives_spark_s_answer  # noqa: F401

pytestmark = pytest.mark.usefixtures("spread_out")
