"""Against SeaweedFS's S3 server."""

import pytest
from pyspark import SparkFiles
from pyspark.ml.feature import Tokenizer
from pyspark.sql import SparkSession

from engine.core.errors import SparkException


def test_writing_and_reading(sc, s3):
    numbers = sc.range(5000, numSlices=2)
    numbers.saveAsTextFile("s3a://bucket/text")
    assert sc.textFile("s3://bucket/text", 5).map(int).collect() == list(range(5000))
    assert sc.wholeTextFiles("s3a://bucket/text/part-*1").keys().collect() == ["s3a://bucket/text/part-00001"]
    numbers.keyBy(str).saveAsSequenceFile("s3://bucket/pairs")
    assert sc.sequenceFile("s3://bucket/pairs").values().sum() == sum(range(5000))
    with pytest.raises(FileExistsError):
        numbers.saveAsTextFile("s3://bucket/text")
    with pytest.raises(SparkException, match="ZeroDivisionError"):
        sc.range(5000, numSlices=1).map(lambda n: 1 / (n - 4999)).saveAsTextFile("s3://bucket/failed")
    names = ("_SUCCESS", "part-00000", "part-00001")
    assert s3.find("bucket") == [f"bucket/{directory}/{name}" for directory in ("pairs", "text") for name in names]


@pytest.mark.parametrize("name", ["exp[1]", "exp*", "exp?", "exp{1,2}"])
def test_a_path_that_is_written_moved_or_removed_is_no_glob(sc, s3, name):
    spark, path = SparkSession(sc), f"s3a://bucket/{name}"
    s3.pipe_file("bucket/exp1/precious", b"kept")
    with pytest.raises(SparkException, match="ZeroDivisionError"):
        sc.range(2).map(lambda n: 1 / n).saveAsTextFile(path)
    sc.range(2).saveAsTextFile(path)
    assert sc.textFile(path).collect() == ["0", "1"]
    spark.range(3).write.parquet(path, mode="overwrite")
    assert spark.read.parquet(path).count() == 3
    for column in ("first", "second"):
        Tokenizer(inputCol=column).write().overwrite().save(path)
    assert Tokenizer.load(path).getInputCol() == "second"
    spark.conf.set("spark.sql.warehouse.dir", path)
    spark.range(3).write.saveAsTable("numbers")
    spark.sql("drop table numbers")
    # A cancelled task of the test before may still have written elsewhere in the bucket.
    similar = [key for key in s3.find("bucket") if key.startswith(("bucket/exp1/", f"bucket/{name}/"))]
    assert similar == sorted(["bucket/exp1/precious", f"bucket/{name}/arrays.npz", f"bucket/{name}/model.json"])


def test_an_added_directory_is_no_glob(sc, s3):
    s3.pipe_file("bucket/added[1]/inner/file", b"right")
    s3.pipe_file("bucket/added1/inner/file", b"wrong")
    sc.addFile("s3a://bucket/added[1]", recursive=True)
    with open(SparkFiles.get("added[1]/inner/file")) as file:
        assert file.read() == "right"


def test_a_mistyped_bucket_is_not_made(sc, s3):
    for write in (
        sc.range(2).saveAsTextFile,
        SparkSession(sc).range(2).write.parquet,
        Tokenizer().save,
        sc.setCheckpointDir,
    ):
        with pytest.raises(FileNotFoundError, match="no bucket 'bucket-typo'"):
            write("s3a://bucket-typo/out")
    assert s3.ls("") == ["bucket"]


def test_a_delta_table(sc, s3):
    spark, path = SparkSession(sc), "s3a://bucket/delta"
    spark.range(4, numPartitions=2).write.save(path, "delta")
    spark.sql(f"DELETE FROM delta.`{path}` WHERE id = 1")
    assert sorted(row.id for row in spark.read.load(path, "delta").collect()) == [0, 2, 3]
