import bz2
import gzip
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyspark import SparkFiles, TaskContext
from pyspark.sql import SparkSession

from engine.core.errors import InputError, SparkException

HADOOP = "org.apache.hadoop."


@given(st.text("aé\r\n", max_size=40), st.integers(1, 12))
@example("x" * 40_000 + "\r\n" + "y\n" * 30_000, 7)
def test_every_line_is_in_one_split(sc, tmp_path, text, splits):
    (tmp_path / "text").write_bytes(text.encode())
    expected = re.split(r"\r\n|\r|\n", text)
    assert sc.textFile(str(tmp_path / "text"), splits).collect() == (expected if expected[-1] else expected[:-1])


def test_directories_globs_lists_and_compression(sc, tmp_path):
    contents = {"a.txt": b"a\n", "b.gz": gzip.compress(b"b\n"), "c.bz2": bz2.compress(b"c\n"), "_SUCCESS": b"no"}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    paths = {f"{tmp_path}": "abc", f"file://{tmp_path}/[ab].*": "ab", f"{tmp_path}/c.bz2,{tmp_path}/a.txt": "ca"}
    assert {path: "".join(sc.textFile(path).collect()) for path in paths} == paths
    assert sc.wholeTextFiles(str(tmp_path)).collect() == [
        (f"file:{tmp_path}/{n}", f"{n[0]}\n") for n in list(contents)[:3]
    ]
    assert sc.binaryFiles(str(tmp_path)).values().collect() == list(contents.values())[:3]
    with pytest.raises(FileNotFoundError, match="does not exist"):
        sc.textFile(f"{tmp_path}/*.csv").count()


def test_binary_records(sc, tmp_path):
    (tmp_path / "data").write_bytes(b"abcdef")
    assert sc.binaryRecords(str(tmp_path), 2).collect() == [b"ab", b"cd", b"ef"]
    with pytest.raises(InputError, match="not a whole record"):
        sc.binaryRecords(str(tmp_path), 4).collect()


@pytest.mark.parametrize(("codec", "extension"), [(None, ""), ("GzipCodec", ".gz"), ("BZip2Codec", ".bz2")])
def test_a_retried_task_leaves_no_duplicate(sc, tmp_path, codec, extension):
    def flaky(number):
        if number == 999 and TaskContext.get().attemptNumber() == 0:
            raise OSError("once")
        return number

    sc.range(1000, numSlices=2).map(flaky).saveAsTextFile(tmp_path / "out", codec and f"{HADOOP}io.compress.{codec}")
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", f"part-00000{extension}", f"part-00001{extension}"]
    assert sc.textFile(tmp_path / "out").map(int).collect() == list(range(1000))


def test_a_failed_job_leaves_nothing(sc, tmp_path):
    with pytest.raises(SparkException, match="ZeroDivisionError"):
        sc.range(100, numSlices=20).map(lambda n: 1 / (n - 50)).saveAsTextFile(tmp_path / "out")
    assert os.listdir(tmp_path) == []


def test_an_existing_directory_is_left_alone(sc, tmp_path):
    (tmp_path / "precious").touch()
    with pytest.raises(FileExistsError):
        sc.range(1).saveAsTextFile(tmp_path)
    assert os.listdir(tmp_path) == ["precious"]


simple = [
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.text(),
    st.binary(),
]
columns = st.sampled_from([*simple, st.dictionaries(st.one_of(simple), st.one_of(simple), max_size=3)])
tables = st.tuples(columns, columns).flatmap(lambda kinds: st.lists(st.tuples(*kinds), max_size=8))


@given(tables, st.sampled_from([None, "DefaultCodec", "GzipCodec", "BZip2Codec"]), st.integers(1, 9))
@example([(n, "x" * (n % 300)) for n in range(10_000)], None, 9)
@example([(n, "x" * (n % 300)) for n in range(10_000)], "DefaultCodec", 9)
def test_sequence_and_pickle_files_come_back_as_they_went(sc, tmp_path, pairs, codec, splits):
    directory = tempfile.mkdtemp(dir=tmp_path)
    sc.parallelize(pairs, 2).saveAsSequenceFile(f"{directory}/sequence", codec and f"{HADOOP}io.compress.{codec}")
    sc.parallelize(pairs, 2).saveAsPickleFile(f"{directory}/pickle")
    assert sc.sequenceFile(f"{directory}/sequence", minSplits=splits).collect() == pairs
    assert sc.pickleFile(f"{directory}/pickle", splits).collect() == pairs


def test_a_sequence_file_has_hadoop_s_bytes(sc, tmp_path):
    sc.parallelize([(1, {"a": 1.5})], 1).saveAsSequenceFile(tmp_path / "out")
    data = (tmp_path / "out/part-00000").read_bytes()
    header = b"SEQ\6 org.apache.hadoop.io.IntWritable org.apache.hadoop.io.MapWritable" + bytes(6)
    record = b"\0\0\0\x3b\0\0\0\4\0\0\0\1\1\1\0#org.apache.hadoop.io.DoubleWritable\0\0\0\1\x8c\1a\1?\xf8" + bytes(6)
    assert (data[: len(header)], data[len(header) + 16 :]) == (header, record)
    (tmp_path / "cut").write_bytes(data[:-3])
    with pytest.raises(InputError, match="damaged"):
        sc.sequenceFile(tmp_path / "cut").collect()


@pytest.mark.parametrize(("pairs", "message"), [([(1, [2])], "saveAsPickleFile"), ([(1, 2), ("a", 2)], "one type")])
def test_what_a_sequence_file_cannot_hold_is_refused(sc, tmp_path, pairs, message):
    with pytest.raises(InputError, match=message):
        sc.parallelize(pairs, 1).saveAsSequenceFile(tmp_path / "out")


def test_hadoop_s_text_formats(sc, tmp_path):
    path, classes = str(tmp_path / "out"), (HADOOP + "io.Text",) * 2
    rows = sc.parallelize([("a", 1), (None, "é"), ("b", True)], 1)
    rows.saveAsNewAPIHadoopFile(path, HADOOP + "mapreduce.lib.output.TextOutputFormat")
    lines = sc.hadoopFile(path, HADOOP + "mapred.TextInputFormat", *classes)
    assert lines.collect() == [(0, "a\t1"), (4, "é"), (7, "b\ttrue")]
    pairs = sc.hadoopRDD(HADOOP + "mapred.KeyValueTextInputFormat", *classes, conf={"mapred.input.dir": path})
    assert pairs.collect() == [("a", "1"), ("é", ""), ("b", "true")]
    with pytest.raises(NotImplementedError, match=r"some\.setting"):
        sc.hadoopFile(path, HADOOP + "mapred.TextInputFormat", *classes, conf={"some.setting": "1"})


def test_added_files_reach_the_tasks(sc, tmp_path):
    (tmp_path / "added_helper.py").write_text("ANSWER = 42")
    (tmp_path / "added.txt").write_text("hello")
    sc.range(2).count()
    sc.addPyFile(str(tmp_path / "added_helper.py"))
    sc.addFile(str(tmp_path / "added.txt"))
    seen = sc.range(1).map(lambda _: (__import__("added_helper").ANSWER, os.path.getsize(SparkFiles.get("added.txt"))))
    assert seen.collect() == [(42, 5)]


@pytest.fixture
def linked(tmp_path):
    """`table` has two partitions, one of which is a link, and a link back to itself."""
    for directory, text in {"table/year=2024": "a\n", "elsewhere": "b\n"}.items():
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "rows.txt").write_text(text)
    (tmp_path / "table/year=2025").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "table/year=loop").symlink_to(tmp_path / "table")
    (tmp_path / "alias").symlink_to(tmp_path / "table")
    return tmp_path


@pytest.mark.parametrize("pattern", ["table/year=2*", "table/*/*.txt", "alias/year=2*/rows.txt", "table/**/*.txt"])
def test_a_glob_follows_links(sc, linked, pattern):
    assert sc.textFile(f"{linked}/{pattern}").collect() == ["a", "b"]


@pytest.mark.parametrize("name", ["table", "alias"])
def test_a_partition_may_be_a_link(sc, linked, name):
    assert SparkSession(sc).read.text(f"{linked}/{name}").collect() == [("a", 2024), ("b", 2025)]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{a,b}/rows.txt", "ab"),
        ("{a,missing,b}", "ab"),
        ("{a,deep/er}", "ac"),
        ("{a,{b,deep/er}}/*.txt", "abc"),
        ("[^a]/rows.txt", "b"),
        ("x{a,b}", "d"),
        ("x{a,b}/*.txt", "d"),
        ("y[1]/*.txt", "e"),
    ],
)
def test_braces_are_alternatives_unless_that_very_name_exists(sc, tmp_path, pattern, expected):
    for directory, text in {"a": "a", "b": "b", "deep/er": "c", "x{a,b}": "d", "y[1]": "e"}.items():
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "rows.txt").write_text(text)
    for path in (f"{tmp_path}/{pattern}", f"file:{tmp_path}/{pattern}"):
        assert "".join(sc.textFile(path).collect()) == expected
        assert "".join(row.value for row in SparkSession(sc).read.text(path).collect()) == expected


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_unpacked_for_every_task(sc, tmp_path, kind):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/stop.txt").write_text("the")
    sc.addArchive(shutil.make_archive(tmp_path / kind, kind, tmp_path / "words") + f"#words-{kind}")
    read = sc.range(3, numSlices=3).map(lambda _: Path(SparkFiles.get(f"words-{kind}"), "stop.txt").read_text())
    assert read.collect() == ["the"] * 3
