"""However a write ends, a reader gets all the old rows or all the new, and nothing is left behind."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyarrow import parquet
from pyspark.ml.feature import Tokenizer
from pyspark.sql import SparkSession

from engine.core.errors import InputError
from engine.io import directory_sink, staging
from engine.io.filesystem import Location
from engine.io.inputs import Input
from tests.harness.service import wait_for

OLD, NEW = list(range(6)), list(range(100, 104))
# The old rows are in the partitions 0, 1 and 2, and the new ones in 2 and 3.
AFTER = {"static": NEW, "dynamic": [0, 1, 3, 4, *NEW], "append": OLD + NEW}


def write_old(sc, path):
    SparkSession(sc).range(6).selectExpr("string(id)", "id % 3 k").write.partitionBy("k").text(path)


def write_new(sc, path, how):
    frame = SparkSession(sc).range(100, 104).selectExpr("string(id)", "2 + id % 2 k")
    writer = frame.write.partitionBy("k").mode("append" if how == "append" else "overwrite")
    writer.option("partitionOverwriteMode", "dynamic" if how == "dynamic" else "static").text(path)


def rows_in(sc, path):
    files = Input.of(path, sc.conf)._replace(recursive=True).files()
    return sorted(int(line) for split in files for line in split.file.read_bytes().split())


def rows_on_disk(directory):
    """As a program that knows nothing of journals would read them."""
    return sorted(int(line) for file in directory.glob("k=*/*") for line in file.read_text().split())


def temporaries(directory):
    return list(directory.rglob("*_temporary*"))


@pytest.fixture
def after_each_step(monkeypatch):
    """Has a function called whenever the driver has written, moved or removed a file."""

    def watch(look):
        is_looking = False

        def watched(step):
            def step_and_look(*arguments):
                nonlocal is_looking
                step(*arguments)
                if not is_looking:
                    is_looking = True
                    try:
                        look()
                    finally:
                        is_looking = False

            return step_and_look

        for name in ("write_bytes", "move_to", "remove"):
            monkeypatch.setattr(Location, name, watched(getattr(Location, name)))

    return watch


@pytest.fixture(params=["disk", "disk that cannot swap", "s3"])
def path(request, tmp_path, monkeypatch):
    if request.param == "s3":
        request.getfixturevalue("s3")
        # A prefix for each test, since SeaweedFS takes a while to remove the directories that an earlier one emptied.
        return f"s3a://bucket/{tmp_path.name}/out"
    if request.param != "disk":
        monkeypatch.setattr(directory_sink, "_exchange", lambda first, second: False)
    return str(tmp_path / "out")


@pytest.mark.parametrize("how", AFTER)
def test_a_reader_sees_the_old_rows_and_then_the_new(sc, path, after_each_step, how):
    write_old(sc, path)
    whole, partition = [], []
    after_each_step(lambda: whole.append(rows_in(sc, path)) or partition.append(rows_in(sc, f"{path}/k=2/*")))
    write_new(sc, path, how)
    old_steps = whole.count(OLD)
    assert 0 < old_steps < len(whole) and whole[old_steps:] == [AFTER[how]] * (len(whole) - old_steps)
    assert set(map(tuple, partition)) == {(2, 5), (2, 5, 100, 102) if how == "append" else (100, 102)}
    stored = [entry.location.path for entry in Location.of(path, sc.conf).all_files()]
    assert [os.path.basename(name) for name in stored if "/k=" not in name] == ["_SUCCESS"]


@pytest.mark.parametrize("how", AFTER)
def test_sweeping_after_any_step_leaves_the_old_files_or_the_new(sc, tmp_path, after_each_step, monkeypatch, how):
    write_old(sc, tmp_path / "live/out")
    copies = []
    after_each_step(lambda: copies.append(shutil.copytree(tmp_path / "live", tmp_path / f"copy-{len(copies)}")))
    write_new(sc, tmp_path / "live/out", how)
    monkeypatch.undo()
    assert any(map(temporaries, copies))
    for copy in copies:
        before = rows_in(sc, copy / "out")
        staging.sweep(Location.of(copy / "out", sc.conf))
        assert rows_on_disk(copy / "out") == before and before in (OLD, AFTER[how])
        assert (copy / "out/_SUCCESS").exists() and not temporaries(copy)


def test_an_interrupted_commit_is_undone(sc, path, after_each_step):
    def interrupt_once_a_file_is_in():
        if Location.of(f"{path}/k=3", sc.conf).names() and not interrupted:
            interrupted.append(True)
            raise KeyboardInterrupt

    write_old(sc, path)
    output, interrupted = Location.of(path, sc.conf), []
    before = [entry.location.path for entry in output.all_files()]
    after_each_step(interrupt_once_a_file_is_in)
    with pytest.raises(KeyboardInterrupt):
        write_new(sc, path, "append")
    assert [entry.location.path for entry in output.all_files()] == before


def test_files_that_keep_their_names_are_never_read_half_replaced(sc, path, after_each_step):
    def look():
        try:
            seen.append(rows_in(sc, path))
        except InputError as error:
            assert "half overwritten" in str(error)

    sc.parallelize(OLD, 3).saveAsTextFile(path)
    seen = []
    after_each_step(look)
    sc.conf.set("spark.hadoop.validateOutputSpecs", "false")
    try:
        sc.parallelize(NEW, 4).saveAsTextFile(path)
    finally:
        sc.conf.set("spark.hadoop.validateOutputSpecs", "true")
    assert set(map(tuple, seen)) == {tuple(OLD), tuple(NEW)} and seen[-1] == NEW


def test_a_model_is_replaced_whole(sc, path, after_each_step):
    def look():
        try:
            seen.append(Tokenizer.load(path).getInputCol())
        except InputError as error:
            assert "half overwritten" in str(error)

    Tokenizer(inputCol="old").save(path)
    seen = []
    after_each_step(look)
    Tokenizer(inputCol="new").write().overwrite().save(path)
    assert seen[0] == "old" and seen[-1] == "new" and seen == sorted(seen, reverse=True)


def test_what_an_unfinished_first_write_left_is_neither_read_nor_in_the_way(sc, s3):
    s3.pipe_file("bucket/first/_temporary-0123456789ab/draft", b"1\n")
    with pytest.raises(FileNotFoundError, match="has not finished"):
        sc.textFile("s3a://bucket/first").count()
    sc.range(2, numSlices=1).saveAsTextFile("s3a://bucket/first")
    assert s3.find("bucket") == ["bucket/first/_SUCCESS", "bucket/first/part-00000"]


def test_an_append_sweeps_a_remote_store_only_of_what_is_old(sc, s3, monkeypatch):
    s3.pipe_file(draft := "bucket/log/_temporary-0123456789ab/draft", b"1\n")
    write_new(sc, "s3a://bucket/log", "append")
    assert s3.exists(draft)
    monkeypatch.setattr(staging, "ABANDONED_AFTER", -1)
    write_new(sc, "s3a://bucket/log", "append")
    assert not s3.exists(draft)


def test_the_next_write_sweeps_what_has_no_living_writer(sc, tmp_path):
    write_old(sc, tmp_path / "out")
    for leftover in ("out/_temporary", "out/_temporary-0123456789ab", "_temporary-0123456789ab", "_temporary-mine"):
        (tmp_path / leftover).mkdir()
        (tmp_path / leftover / "draft").touch()
    write_new(sc, tmp_path / "out", "append")
    assert temporaries(tmp_path) == [tmp_path / "_temporary-mine"]


def test_appends_at_the_same_time_all_arrive(sc, tmp_path):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: write_new(sc, tmp_path / "out", "append"), range(12)))
    assert rows_on_disk(tmp_path / "out") == sorted(NEW * 12) and not temporaries(tmp_path)


def test_an_overwrite_keeps_the_directory_s_link_and_mode(sc, tmp_path):
    write_old(sc, tmp_path / "real")
    (tmp_path / "real").chmod(0o750)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_new(sc, tmp_path / "link", "static")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").stat().st_mode & 0o777 == 0o750
    assert rows_on_disk(tmp_path / "real") == NEW


KILLED_AS_IT_COMMITS = """
import os, signal, sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.range(1000).selectExpr("id", "id % 20 day").write.partitionBy("day").parquet("out")
renames = 0

def kill_at_the_tenth_rename(event, arguments):
    global renames
    renames += event == "os.rename"
    if event == "os.rename" and renames == 10:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_at_the_tenth_rename)
spark.range(500).selectExpr("id", "id % 20 day").write.partitionBy("day").mode(sys.argv[1]).parquet("out")
"""


@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_program_that_is_killed_as_it_commits(submit, tmp_path, mode):
    assert submit(KILLED_AS_IT_COMMITS, args=[mode]).returncode == -signal.SIGKILL
    wait_for(lambda: not temporaries(tmp_path), 10)
    assert parquet.read_table(tmp_path / "out").num_rows == 1000 and Path(tmp_path, "out/_SUCCESS").exists()
