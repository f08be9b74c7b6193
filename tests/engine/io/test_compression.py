"""Text in Zstandard, LZ4, Snappy and zlib."""

import io
import zlib

import cramjam
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from engine.io.compression import CODECS, opened

LINES = [f"log {number}" for number in range(40_000)]  # several blocks
BY_THEIR_OWN_TOOLS = {
    ".zst": cramjam.zstd.compress,
    ".lz4": cramjam.lz4.compress,
    ".snappy": cramjam.snappy.compress,
    ".deflate": zlib.compress,
}


class Kept(io.BytesIO):
    def close(self):
        pass


@pytest.mark.parametrize("codec", CODECS.values())
@given(piece=st.binary(max_size=50), copies=st.sampled_from([0, 1, 9000]), place=st.integers(0, 200_000))
def test_any_bytes_come_back_from_any_place(codec, piece, copies, place):
    file = Kept()
    with opened(file, "wb", codec, "memory") as writer:
        writer.write(piece * copies)
    with opened(file, "rb", codec, "memory") as reader:
        assert reader.read() == piece * copies
        reader.seek(min(place, len(piece) * copies))
        assert reader.read() == (piece * copies)[place:]


@pytest.mark.parametrize("extension", CODECS)
def test_what_their_own_tools_write_is_read(sc, tmp_path, extension):
    path = tmp_path / f"logs.txt{extension}"
    whole = bytes(BY_THEIR_OWN_TOOLS[extension]("\n".join(LINES).encode()))
    path.write_bytes(whole)
    assert sc.textFile(str(path), 3).collect() == LINES
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(PySparkException, match=path.name):
        sc.textFile(str(path)).count()


@pytest.mark.parametrize(("extension", "codec"), CODECS.items())
def test_a_dataframe_is_written_and_read(sc, tmp_path, extension, codec):
    spark, path = SparkSession(sc), str(tmp_path / "out")
    spark.range(10, numPartitions=2).write.csv(path, header=True, compression=codec)
    assert len(list(tmp_path.glob(f"out/part-*.csv{extension}"))) == 2
    assert sorted(row.id for row in spark.read.csv(path, header=True, inferSchema=True).collect()) == list(range(10))
