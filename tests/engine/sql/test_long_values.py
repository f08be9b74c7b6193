"""Batches are bounded in bytes, so that no number of long values reaches Arrow's limit of 2 GB for an array."""

import pickle

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from engine.core.units import KB, MB
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.execution import database
from engine.sql.sources import parquet_files
from engine.sql.values import batch_sizes, interchange

ROWS, LENGTH = 20_000, 4 * KB  # 80 MB: just too much for one batch
MOST = 64 * MB
TEXT = "x" * LENGTH


def from_pandas_function(batches):
    yield pd.DataFrame({"text": [TEXT] * sum(map(len, batches))})


FRAMES = {
    "expression": lambda numbers: numbers.select(F.concat("id", F.lit(TEXT))),
    "udf": lambda numbers: numbers.select(F.udf(lambda n: bytes(LENGTH), "binary")("id")),
    "mapInPandas": lambda numbers: numbers.mapInPandas(from_pandas_function, "text string"),
    "createDataFrame": lambda numbers: numbers.sparkSession.createDataFrame([(TEXT,)] * ROWS + [("",)] * ROWS),
}


@pytest.mark.parametrize("origin", FRAMES)
def test_long_values_come_in_several_batches(spark, origin):
    frame = FRAMES[origin](spark.range(0, ROWS, 1, 1))
    measured = frame._query().run(lambda batches: [(len(batch), len(pickle.dumps(batch))) for batch in batches])
    rows, sizes = zip(*measured[0])
    assert sum(rows) == ROWS and max(sizes) <= MOST < sum(sizes)


@pytest.fixture
def small_batches(monkeypatch):
    """For what can be called in this process. Splitting a batch afterwards is too late if making it overflows."""
    monkeypatch.setattr(batch_sizes, "BATCH_BYTES", 1 * MB)


def test_duckdb_is_asked_for_fewer_rows_the_longer_those_that_go_in(small_batches):
    sql = "SELECT [repeat('x', 4000) || range] FROM range(9000)"
    assert [len(batch) for batch in database.run(sql, {}, {})] == [4096, 4096, 808]
    assert max(batch.nbytes for batch in database.run(sql, {}, {}, input_row_bytes=4000)) < 3 * MB


def test_parquet_is_read_by_the_size_of_its_values_and_not_of_its_dictionary(small_batches, tmp_path):
    parquet.write_table(pa.table({"text": ["x" * 1000] * 20_000}), tmp_path / "file")
    first, *later = parquet_files._row_group(parquet.ParquetFile(tmp_path / "file"), 0, ["text"], 1)
    assert len(first) + sum(map(len, later)) == 20_000 and max(part.nbytes for part in later) <= 1.1 * MB


def test_a_long_array_of_large_strings_is_cast_in_parts(small_batches):
    texts = [f"{number:1000}" for number in range(5000)]
    column = interchange.imported(pa.array(texts, pa.large_string()), t.StructField("text", t.STRING))
    assert column.to_pylist() == texts and max(chunk.nbytes for chunk in column.chunks) <= 2 * MB
