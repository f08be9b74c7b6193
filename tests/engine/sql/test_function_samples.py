"""The benchmark of every function has a call for each."""

from benchmarks.function_samples import COLUMNS, QUERIES, UNTIMED
from engine.sql.builtins import BUILTINS


def test_every_function_has_a_sample_call():
    assert QUERIES.keys() == BUILTINS.keys() - UNTIMED


def test_every_sample_call_is_a_valid_query(spark):
    samples = spark.range(1).selectExpr(*[f"{sql} AS `{name}`" for name, sql in COLUMNS.items()])
    samples.createOrReplaceTempView("samples")
    for query in QUERIES.values():
        assert spark.sql(query).columns
