"""Files whose records do not end with their lines."""

import datetime
from decimal import Decimal

import fastavro
import pytest
from pyspark.errors import PySparkException

SCHEMA = {
    "type": "record",
    "name": "log",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "wood", "type": {"type": "enum", "name": "wood", "symbols": ["oak", "ash"]}},
        {"name": "cut", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
        {"name": "rings", "type": {"type": "map", "values": {"type": "array", "items": "int"}}},
    ],
}
CUT = datetime.datetime(2024, 3, 1, 12, tzinfo=datetime.UTC)


def write_avro(path, count):
    rest = {"wood": "ash", "cut": CUT, "price": Decimal("1.50"), "rings": {"a": [1, 2]}}
    with open(path, "wb") as file:
        fastavro.writer(file, SCHEMA, ({"id": number, **rest} for number in range(count)), sync_interval=100)
    return str(path)


@pytest.mark.parametrize("size", [150, 701, 10**6])
def test_each_avro_record_is_in_exactly_one_split(spark, tmp_path, size):
    spark.conf.set("spark.sql.files.maxPartitionBytes", size)
    frame = spark.read.format("avro").load(write_avro(tmp_path / "logs.avro", 60))
    assert (frame.rdd.getNumPartitions() > 2) == (size < 1000)
    rows = frame.selectExpr("id", "wood", "string(cut)", "price", "rings").collect()
    assert rows == [(number, "ash", "2024-03-01 12:00:00", Decimal("1.50"), {"a": [1, 2]}) for number in range(60)]


@pytest.mark.parametrize("codec", ["snappy", "deflate", "bzip2", "xz", "uncompressed"])
def test_others_can_read_the_avro_that_is_written(spark, tmp_path, codec):
    frame = spark.sql("SELECT array(named_struct('n', 1Y), NULL) a, map('k', named_struct('b', X'00')) m")
    frame.write.save(str(tmp_path / "out"), "avro", compression=codec)
    records = [record for path in tmp_path.glob("out/*.avro") for record in fastavro.reader(path.open("rb"))]
    assert records == [{"a": [{"n": 1}, None], "m": {"k": {"b": b"\0"}}}]


def test_a_file_that_is_not_whole_avro_is_named(spark, tmp_path):
    (tmp_path / "text.avro").write_text("id,wood\n1,oak\n")
    write_avro(tmp_path / "cut.avro", 60)
    (tmp_path / "cut.avro").write_bytes((tmp_path / "cut.avro").read_bytes()[:-30])
    for name in ("text.avro", "cut.avro"):
        with pytest.raises(PySparkException, match=f"{name} cannot be read as Avro"):
            spark.read.format("avro").load(str(tmp_path / name)).collect()


def test_the_types_of_xml_are_inferred_from_every_file(spark, tmp_path):
    spark.conf.set("spark.sql.files.maxPartitionBytes", 10)
    rows = ['<log id="1"><length>3</length></log>', "<log><length>4.5</length><ring>1</ring><ring>2</ring></log>", ""]
    for number, row in enumerate(rows):
        (tmp_path / f"{number}.xml").write_text(f"<shed>{row}</shed>")
    frame = spark.read.xml(str(tmp_path), rowTag="log")
    assert frame.dtypes == [("_id", "bigint"), ("length", "double"), ("ring", "array<bigint>")]
    assert frame.collect() == [(1, 3.0, None), (None, 4.5, [1, 2])]


def test_xml_cannot_include_another_file(spark, tmp_path):
    (tmp_path / "private").write_text("kept")
    (tmp_path / "in.xml").write_text(f'<!DOCTYPE d [<!ENTITY e SYSTEM "{tmp_path}/private">]><d><r><v>a&e;</v></r></d>')
    assert "kept" not in str(spark.read.xml(str(tmp_path / "in.xml"), rowTag="r").collect())
