"""Structured Streaming's sources, sinks and restarts. Its answers are compared with Spark's in answers/streams.txt."""

import itertools
import json
import random
import shutil
import subprocess
import textwrap
import time
from collections import Counter

import psutil
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.errors import AnalysisException, IllegalArgumentException, StreamingQueryException
from pyspark.sql import functions as F
from pyspark.sql.streaming import StreamingQueryListener

from engine.sql.streaming.state.table import StateTable
from engine.sql.values.layout import batch_of
from tests.engine.test_streaming import url_of
from tests.harness.service import KINDLING, outside_environment, wait_for

_names = itertools.count()


class Inbox:
    """A directory of CSV files of `k string, n int`, where `n` is also the row's time in seconds."""

    def __init__(self, spark, directory):
        self.spark = spark
        self.directory = directory / f"in {next(_names)}"
        self.directory.mkdir()

    def put(self, *rows):
        draft = self.directory / ".draft"
        draft.write_text("k,n\n" + "".join(f"{key},{number}\n" for key, number in rows))
        draft.rename(self.directory / f"{next(_names):06}.csv")

    def stream(self, **options):
        rows = self.spark.readStream.csv(self.directory, "k string, n int", header=True, **options)
        return rows.withColumn("at", F.timestamp_seconds("n"))


@pytest.fixture
def inbox(spark, tmp_path):
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    yield Inbox(spark, tmp_path)
    for query in spark.streams.active:
        query.stop()


def run(writer, *arguments, **options):
    query = writer.trigger(availableNow=True).start(*arguments, **options)
    query.awaitTermination()
    return query


def in_memory(frame, mode="append", **options):
    query = run(frame.writeStream, format="memory", outputMode=mode, queryName="result", **options)
    return rows_of(frame.sparkSession.table(query.name))


def rows_of(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


BATCHES = st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 40)), max_size=6), min_size=1, max_size=4)
QUERIES = {
    "totals": ("complete", lambda rows: rows.groupBy("k").agg(F.sum("n"), F.max_by("n", "at"), F.count("*"))),
    "sessions": ("complete", lambda rows: rows.groupBy("k", F.session_window("at", "4 seconds")).count()),
    "distinct": ("append", lambda rows: rows.select("k", F.array(F.col("n") % 3 / 2)).distinct()),
    "self-join": ("append", lambda rows: rows.alias("l").join(rows.alias("r"), F.expr("l.k = r.k AND l.n < r.n"))),
}


@pytest.mark.parametrize("name", QUERIES)
@settings(max_examples=5)
@given(batches=BATCHES)
def test_however_the_rows_are_cut_into_batches_the_answer_is_that_of_them_all(spark, inbox, tmp_path, name, batches):
    mode, query = QUERIES[name]
    inbox = Inbox(spark, tmp_path)
    for batch in batches:
        inbox.put(*batch)
    whole = spark.read.csv(inbox.directory, "k string, n int", header=True).withColumn("at", F.timestamp_seconds("n"))
    assert in_memory(query(inbox.stream(maxFilesPerTrigger=1)), mode) == rows_of(query(whole))


@given(st.lists(st.tuples(st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(0, 9))), st.integers(0, 9))))
def test_a_state_table_against_a_dictionary(steps):
    def as_batch(rows):
        return batch_of([pa.array([row[place] for row in rows], pa.int64()) for place in (0, 1)])

    table, expected = StateTable(as_batch([]), key_count=1), {}
    for added, now in steps:
        expected |= dict(enumerate(added, table.next_number))
        table.add(as_batch(added))
        expired = [number for number, (_, expires) in expected.items() if expires is not None and expires <= now]
        assert table.expired(now) == expired
        assert table.rows(expired[::-1]) == as_batch([expected.pop(number) for number in expired[::-1]])
        table.remove(expired)
        assert table.all_rows() == as_batch(list(expected.values()))
        assert list(table.numbers_of((1,))) == [number for number, row in expected.items() if row[0] == 1]


def test_a_running_query_its_progress_and_its_listener(spark, inbox):
    class Listener(StreamingQueryListener):
        def onQueryStarted(self, event):
            heard.append(event.name)

        def onQueryProgress(self, event):
            heard.append(event.progress.batchId)

        def onQueryTerminated(self, event):
            heard.append(event.exception)

    heard = []
    spark.streams.addListener(Listener())
    counts = inbox.stream().withWatermark("at", "5 seconds").groupBy(F.window("at", "10 seconds")).count()
    writer = counts.select(F.second("window.end"), "count").writeStream.format("memory").queryName("counts")
    query = writer.start()
    for rows in ([("a", 1), ("b", 2), ("a", 17)], [("a", 3), ("a", 4), ("a", 12)]):
        inbox.put(*rows)
        query.processAllAvailable()
    assert rows_of(spark.table("counts")) == [(10, 2)]
    progress = json.loads(query.lastProgress.json)
    assert (progress["numInputRows"], progress["eventTime"]["watermark"]) == (3, "1970-01-01T00:00:12.000Z")
    state = progress["stateOperators"][0]
    assert (state["numRowsTotal"], state["numRowsDroppedByWatermark"], state["numShufflePartitions"]) == (1, 2, 3)
    with pytest.raises(IllegalArgumentException, match="counts is running"):
        writer.start()
    assert spark.streams.get(query.id) is query and not spark.streams.awaitAnyTermination(0.01)
    query.stop()
    assert spark.streams.awaitAnyTermination(5) and not spark.streams.active
    assert heard == ["counts", 0, 1, 2, None]


def test_a_batch_writes_only_the_state_that_it_changes(inbox, tmp_path):
    writer = inbox.stream().groupBy("n").count().writeStream.format("noop").outputMode("update")
    inbox.put(*(("a", number) for number in range(20_000)))
    run(writer, checkpointLocation=tmp_path / "saved")
    inbox.put(("a", 7))
    assert run(writer).lastProgress.sink.numOutputRows == 1
    (file,) = tmp_path.glob("saved/state/*/*/1-*")
    assert file.stat().st_size < 2000


def test_a_failed_batch_is_run_again_on_the_same_rows_and_state(inbox, tmp_path):
    def keep(rows, number):
        given.append((number, rows_of(rows)))
        if len(given) == 2:
            raise OSError("the disk is full")

    given = []
    writer = inbox.stream().groupBy("k").count().writeStream.outputMode("update").foreachBatch(keep)
    inbox.put(("a", 1))
    first = run(writer, checkpointLocation=tmp_path / "saved")
    inbox.put(("a", 2))
    with pytest.raises(StreamingQueryException, match="OSError: the disk is full"):
        run(writer)
    inbox.put(("a", 3))
    assert run(writer).id == first.id
    assert given == [(0, [("a", 1)]), (1, [("a", 2)]), (1, [("a", 2)]), (2, [("a", 3)])]


def test_the_state_is_kept_though_a_sink_reads_few_of_the_rows(inbox):
    for _ in range(3):
        inbox.put(("a", 1), ("b", 2), ("c", 3))
    counts, given = inbox.stream(maxFilesPerTrigger=1).groupBy("k").count(), []
    actions = [lambda rows: None, lambda rows: (rows.first(), rows.count()), lambda rows: given.extend(rows_of(rows))]
    run(counts.writeStream.outputMode("complete").foreachBatch(lambda rows, number: actions[number](rows)))
    assert given == [("a", 3), ("b", 3), ("c", 3)]


def test_a_checkpoint_belongs_to_one_query(inbox, tmp_path):
    saved = {"format": "noop", "outputMode": "update", "checkpointLocation": tmp_path / "saved"}
    query = inbox.stream().groupBy("k").count().writeStream.start(**saved)
    with pytest.raises(IllegalArgumentException, match="Another query is using"):
        inbox.stream().groupBy("k").count().writeStream.start(**saved)
    query.stop()
    with pytest.raises(AnalysisException, match="other sources, watermarks or state"):
        inbox.stream().groupBy("n").count().writeStream.start(**saved)
    record = json.loads((tmp_path / "saved/query.json").read_text())
    assert record == {
        "format": 1,
        "id": query.id,
        "shape": [["files"], 0, [["stateStoreSave", "string", "bigint", "bigint"]]],
    }
    (tmp_path / "saved/query.json").write_text(json.dumps(record | {"format": 2}))
    with pytest.raises(AnalysisException, match="later Kindling"):
        inbox.stream().groupBy("k").count().writeStream.start(**saved)


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_a_batch_that_was_written_but_not_committed_is_not_written_twice(spark, inbox, tmp_path, kind):
    out, saved = str(tmp_path / "out"), tmp_path / "saved"
    writer = inbox.stream().select("n", "k").writeStream.partitionBy("k").option("checkpointLocation", saved)
    inbox.put(("a", 1))
    run(writer, out, kind)
    shutil.copytree(saved / "commits", tmp_path / "earlier")
    inbox.put(("b", 2))
    run(writer, out, kind)
    shutil.rmtree(saved / "commits")
    (tmp_path / "earlier").rename(saved / "commits")
    inbox.put(("a", 3))
    run(writer, out, kind)
    assert rows_of(spark.read.load(out, kind)) == [(1, "a"), (2, "b"), (3, "a")]
    assert in_memory(spark.readStream.load(out, kind, "n int" if kind == "parquet" else None)) == rows_of(
        spark.read.load(out, kind)
    )


def test_following_a_delta_table(spark, inbox, tmp_path):
    def follow(**options):
        stream = spark.readStream.load(path, "delta", maxFilesPerTrigger=2, **options)
        keep = stream.writeStream.foreachBatch(lambda rows, _: given.append(sorted(row.id for row in rows.collect())))
        run(keep, checkpointLocation=tmp_path / "saved")

    path, given = str(tmp_path / "table"), []
    spark.range(3, numPartitions=3).write.save(path, "delta")
    follow()
    spark.sql(f"OPTIMIZE delta.`{path}`")
    spark.range(3, 4).write.save(path, "delta", "append")
    follow()
    assert list(map(len, given)) == [2, 1, 1] and sorted(itertools.chain(*given)) == [0, 1, 2, 3]
    spark.sql(f"DELETE FROM delta.`{path}` WHERE id = 1")
    spark.range(4, 5).write.save(path, "delta", "append")
    with pytest.raises(StreamingQueryException, match="skipChangeCommits"):
        follow()
    follow(skipChangeCommits=True)
    assert given[3:] == [[4]]


def test_from_a_stream_to_a_table_and_on(spark, inbox, tmp_path):
    spark.conf.set("spark.sql.warehouse.dir", str(tmp_path))
    inbox.put(("a", 1))
    writer = inbox.stream().select("k", "n").writeStream.trigger(once=True)
    writer.toTable("arrivals", checkpointLocation=tmp_path / "saved").awaitTermination()
    assert rows_of(spark.table("arrivals")) == in_memory(spark.readStream.table("arrivals")) == [("a", 1)]
    spark.sql("DROP TABLE arrivals")


def test_from_a_socket_to_the_console(submit):
    code = """
        import socket
        from pyspark.sql import SparkSession, functions as F

        with socket.create_server(("127.0.0.1", 0)) as server:
            spark = SparkSession.builder.getOrCreate()
            lines = spark.readStream.load(format="socket", host="127.0.0.1", port=server.getsockname()[1])
            counts = lines.select(F.explode(F.split("value", " ")).alias("word")).groupBy("word").count()
            query = counts.sort("word").writeStream.outputMode("complete").format("console").start()
            server.accept()[0].sendall(b"oak ash\\noak\\n")
            while not any(each.numInputRows for each in query.recentProgress):
                query.processAllAvailable()
    """
    ended = submit(code)
    assert ended.stdout.endswith("|word|count|\n+----+-----+\n| ash|    1|\n| oak|    2|\n+----+-----+\n\n"), (
        ended.stderr
    )


def test_through_kafka(spark, inbox, tmp_path):
    from confluent_kafka import Producer

    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = cluster.list_topics("logs", timeout=10).brokers.values()
    server = {"kafka.bootstrap.servers": f"{broker.host}:{broker.port}"}
    sending = inbox.stream().selectExpr("k AS key", "string(n) AS value").writeStream.format("kafka")
    messages = spark.readStream.load(
        None, "kafka", subscribe="logs", startingOffsets="earliest", maxOffsetsPerTrigger=4, **server
    )
    totals = messages.selectExpr("string(key) k", "int(string(value)) n").groupBy("k").sum("n")
    for expected in ([("a", 20), ("b", 25)], [("a", 40), ("b", 50)]):
        inbox.put(*zip("ab" * 5, range(10)))
        run(sending, topic="logs", checkpointLocation=tmp_path / "sent", **server)
        assert in_memory(totals, "complete", checkpointLocation=tmp_path / "read") == expected


def test_from_a_redis_stream_to_a_function_on_the_executors(spark, inbox, redis, tmp_path):
    class Writer:
        def open(self, partition, batch):
            self.lines, self.path = [], tmp_path / f"written {batch} {partition}"
            return True

        def process(self, row):
            self.lines.append(row.fields["page"])

        def close(self, error):
            self.path.write_text("".join(self.lines))

    entries = spark.readStream.load(None, "redis", url=url_of(redis), key="clicks", maxOffsetsPerTrigger=2)
    for pages in ("abc", "d"):
        for page in pages:
            redis.xadd("clicks", {"page": page})
        run(entries.writeStream.foreach(Writer()), checkpointLocation=tmp_path / "saved")
    written = [sorted("".join(path.read_text() for path in tmp_path.glob(f"written {batch} *"))) for batch in range(3)]
    assert written == [["a", "b"], ["c"], ["d"]]


def test_a_key_times_out_by_the_clock(spark, inbox):
    def note(key, frames, state):
        import pandas as pd

        if not state.hasTimedOut:
            state.setTimeoutDuration(1)
        yield pd.DataFrame({"k": key, "ended": [state.hasTimedOut]})

    inbox.put(("a", 1))
    groups = inbox.stream().groupBy("k")
    noted = groups.applyInPandasWithState(note, "k string, ended boolean", "n int", "append", "ProcessingTimeTimeout")
    noted.writeStream.trigger(processingTime="100 milliseconds").start(format="memory", queryName="noted")
    assert wait_for(lambda: rows_of(spark.table("noted")) == [("a", False), ("a", True)], period=0.1)


def test_a_windowed_count_is_exact_after_its_driver_and_slots_are_killed_ten_times(spark, inbox, tmp_path):
    code = """
        import sys
        from pyspark.sql import SparkSession, functions as F

        spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 3).getOrCreate()
        rows = spark.readStream.option("maxFilesPerTrigger", 1).csv(sys.argv[1], "k string, n int", header=True)
        timed = rows.withColumn("at", F.timestamp_seconds("n")).withWatermark("at", "30 seconds")
        counts = timed.groupBy(F.window("at", "20 seconds"), "k").count()
        counts = counts.selectExpr("bigint(window.start)", "k", "count")
        writer = counts.writeStream.trigger(availableNow=True) if sys.argv[2:] else counts.writeStream
        writer.start("out", checkpointLocation="saved").awaitTermination()
    """
    (tmp_path / "count.py").write_text(textwrap.dedent(code))
    choose, expected, clock = random.Random(19), Counter(), itertools.count(100, 10)

    def last_commit():
        return max([-1, *(int(path.name) for path in tmp_path.glob("saved/commits/[0-9]*"))])

    def keep_it_busy():
        """It returns at some point within a batch."""
        reached = last_commit()
        for now in itertools.islice(clock, 5):
            rows = [(choose.choice("abcde"), now - choose.randrange(30)) for _ in range(200)]
            expected.update((second // 20 * 20, key) for key, second in rows)
            inbox.put(*rows)
        wait_for(lambda: last_commit() > max(reached, 0), period=0.005)
        time.sleep(choose.uniform(0, 0.05))

    command = [*KINDLING, "submit", "--master", "local[2]", "count.py", str(inbox.directory)]
    for _ in range(5):
        with psutil.Popen(command, cwd=tmp_path, env=outside_environment()) as driver:
            try:
                keep_it_busy()
                choose.choice(slots_and_runners(driver)).kill()
                keep_it_busy()
            finally:
                driver.kill()
    inbox.put(("z", 10_000))  # which closes every other window
    subprocess.run([*command, "to the end"], cwd=tmp_path, env=outside_environment(), check=True)
    assert rows_of(spark.read.parquet(str(tmp_path / "out"))) == sorted(
        ((*key, n) for key, n in expected.items()), key=repr
    )


def slots_and_runners(driver):
    """They are forked from the sidecar, and so have its command line. So has the server that forks runners."""
    (sidecar,) = driver.children()
    return [each for each in sidecar.children(recursive=True) if each.cmdline() == sidecar.cmdline()]
