import json
import random
import socket
import subprocess
import textwrap
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import chain
from operator import add, sub

import pytest
from pyspark.streaming import StreamingContext
from pyspark.streaming.kafka import KafkaUtils, TopicAndPartition

from engine.core.conf import SparkConf
from engine.core.errors import InputError, SparkException
from engine.streaming.backpressure import Backpressure
from tests.harness.service import KINDLING, outside_environment, wait_for

TICK = 0.05


@pytest.fixture
def ssc(sc):
    yield StreamingContext(sc, TICK)
    if active := StreamingContext.getActive():
        active.stop(False)


def watched(stream):
    batches = []
    stream.foreachRDD(lambda rdd: batches.append(sorted(rdd.collect())))
    return batches


def run_until(ssc, condition):
    ssc.start()
    wait_for(lambda: ssc.awaitTerminationOrTimeout(0) or condition())
    ssc.stop(False, True)


def totals(stream):
    return stream.map(lambda record: (record, 1)).updateStateByKey(lambda new, total: sum(new) + (total or 0))


def counted(*batches):
    return sorted(Counter(chain(*batches)).items())


def url_of(redis):
    return "unix://:{password}@{path}".format(**redis.connection_pool.connection_kwargs)


@pytest.mark.parametrize(
    ("length", "slide", "is_saved"), [(1, 1, False), (3, 2, True), (2, 3, False), (5, 1, False), (11, 2, True)]
)
def test_windows_and_state_are_what_lists_give(ssc, tmp_path, length, slide, is_saved):
    draw = random.Random(length)
    batches = [draw.choices("abcde", k=draw.randrange(4)) for _ in range(24)]
    if is_saved:
        ssc.checkpoint(tmp_path)
    letters, durations = ssc.queueStream(batches), (length * TICK, slide * TICK)
    plain = watched(letters.map(lambda letter: (letter, 1)).reduceByKeyAndWindow(add, None, *durations))
    running, whole = watched(letters.countByValueAndWindow(*durations)), watched(letters.window(*durations))
    state = watched(totals(letters))
    run_until(ssc, lambda: len(state) >= 24)
    windows = [batches[max(0, end - length) : end] for end in range(slide, 25, slide)]
    assert plain[: len(windows)] == running[: len(windows)] == [counted(*window) for window in windows]
    assert whole[: len(windows)] == [sorted(chain(*window)) for window in windows]
    assert state[:24] == [counted(*batches[:end]) for end in range(1, 25)]
    assert len(list(tmp_path.glob("streaming/rdds/*"))) <= 3 * (length + slide) + 2


def test_the_operators_give_what_real_pyspark_did(sc, ssc):
    letters = ssc.queueStream([sc.parallelize("aab"), ["b", "c"], [], ["a"]])
    pairs, prices = letters.map(lambda letter: (letter, 1)), sc.parallelize([("b", 9)])
    found = [
        watched(letters.count()),
        watched(letters.reduce(max)),
        watched(letters.countByWindow(5 * TICK, TICK)),
        watched(
            pairs.reduceByKeyAndWindow(add, sub, 5 * TICK, TICK)
            .filter(lambda pair: pair[0] == "c")
            .map(lambda pair: pair[1])
        ),
        watched(
            pairs.updateStateByKey(
                lambda new, old: None if (old or 0) > 2 else sum(new) + (old or 0), initialRDD=[("a", 1)]
            )
        ),
        watched(pairs.transform(lambda time, rdd: rdd.join(prices))),
        watched(pairs.leftOuterJoin(letters.filter("a".__eq__).countByValue())),
    ]
    run_until(ssc, lambda: len(found[-1]) >= 9)
    assert [list(chain(*batches[:9])) for batches in found[:4]] == [
        [3, 2, 0, 1, 0, 0, 0, 0, 0],
        list("bca"),
        [3, 5, 5, 6, 6, 3, 1, 1, 0],
        [1] * 5 + [0] * 3,
    ]
    assert found[4][:2] == [[("a", 3), ("b", 1)], [("b", 2), ("c", 1)]] and found[5][:3] == [[("b", (1, 9))]] * 2 + [[]]
    assert found[6][0] == [("a", (1, 2)), ("a", (1, 2)), ("b", (1, None))]


def test_each_batch_gets_the_rdd_s_method_of_the_same_name(sc, ssc):
    records, others = [("a", 1), ("a", 2), ("b", 3)], [("b", 4), ("c", 5)]
    uses = {
        "flatMapValues": lambda pairs, _: pairs.flatMapValues(range),
        "mapPartitionsWithIndex": lambda pairs, _: pairs.mapPartitionsWithIndex(lambda number, _: [number]),
        "repartition": lambda pairs, _: pairs.repartition(3).mapPartitions(lambda _: [1]),
        "partitionBy": lambda pairs, _: pairs.partitionBy(2, len).glom().map(len),
        "groupByKey": lambda pairs, _: pairs.groupByKey().mapValues(sorted),
        "combineByKey": lambda pairs, _: pairs.combineByKey(float, add, add).mapValues(str),
        "union": lambda pairs, other: pairs.union(other),
        "join": lambda pairs, other: pairs.join(other),
        "rightOuterJoin": lambda pairs, other: pairs.rightOuterJoin(other),
        "fullOuterJoin": lambda pairs, other: pairs.fullOuterJoin(other),
        "cogroup": lambda pairs, other: pairs.cogroup(other).mapValues(lambda sides: list(map(sorted, sides))),
    }
    streams = ssc.queueStream([records]), ssc.queueStream([others])
    batches = {name: watched(use(*streams)) for name, use in uses.items()}
    ssc.start()
    ssc.stop(False, True)
    for name, use in uses.items():
        assert batches[name][0] == sorted(use(sc.parallelize(records), sc.parallelize(others)).collect()), name


def test_new_files_are_read_once_and_each_batch_is_printed_and_saved(ssc, tmp_path, capsys):
    inbox = tmp_path / "in"
    inbox.mkdir()
    (inbox / "old").write_text("old\n")
    lines = ssc.textFileStream(inbox)
    lines.pprint(1)
    lines.saveAsTextFiles(tmp_path / "out", "txt")
    seen = watched(lines)
    ssc.start()
    for name in ("one", "two"):
        (inbox / ".draft").write_text(f"{name}\nmore\n")
        (inbox / ".draft").rename(inbox / name)
        wait_for(lambda: sorted([name, "more"]) in seen)  # noqa: B023
    ssc.stop(False, True)
    saved = [line for part in sorted(tmp_path.glob("out-*.txt/part-*")) for line in part.read_text().split()]
    assert saved == ["one", "more", "two", "more"]
    assert f"\n{'-' * 43}\none\n...\n\n{'-' * 43}\nTime: 20" in capsys.readouterr().out


def test_a_socket_is_reconnected_and_a_graceful_stop_loses_nothing(sc):
    with socket.create_server(("127.0.0.1", 0)) as server:
        ssc = StreamingContext(sc, 3600)  # so no batch comes but the last
        lines = ssc.socketTextStream(*server.getsockname())
        seen = watched(lines.window(7200, 7200))
        ssc.start()
        for data in ("é\r\nunfinished".encode(), b"again\n"):
            with server.accept()[0] as connection:
                connection.sendall(data)
                connection.shutdown(socket.SHUT_WR)
                assert connection.recv(1) == b""
        ssc.stop(False, True)
    assert list(chain(*seen)) == ["again", "unfinished", "é"]


def test_a_slow_consumer_holds_a_socket_s_sender_back(ssc):
    sent, sizes = [0], []

    def send(server):
        with suppress(OSError), server.accept()[0] as connection:
            while True:
                connection.sendall((b"x" * 999 + b"\n") * 100)
                sent[0] += 100

    with socket.create_server(("127.0.0.1", 0)) as server:
        sender = threading.Thread(target=send, args=[server])
        sender.start()
        ssc.socketTextStream(*server.getsockname()).foreachRDD(
            lambda rdd: (sizes.append(rdd.count()), time.sleep(sizes[-1] / 5000))
        )
        ssc.start()
        wait_for(lambda: len(list(filter(None, sizes))) > 12)
        ahead = sent[0] - sum(sizes)
        ssc.stop(False)
        sender.join()
    assert max(sizes[-5:]) <= 5000 * TICK and ahead < 30_000  # lines, most of them in the kernel's buffers


def test_the_limit_settles_where_batches_fit_their_interval_and_recovers():
    pressure = Backpressure(SparkConf(), 1)
    for speed in (2_000, 500_000, 50):
        for _ in range(12):
            pressure.update(pressure.limit, 0.1 + pressure.limit / speed, True)
        assert max(100, 0.7 * speed) <= pressure.limit <= max(100, 0.9 * speed)
    assert Backpressure(SparkConf().set("spark.streaming.receiver.maxRate", 30), 2).limit == 60


def test_a_killed_driver_goes_on_from_its_checkpoint_to_exact_totals(redis, tmp_path):
    (tmp_path / "count.py").write_text(
        textwrap.dedent("""
        import json, sys
        from pyspark import SparkContext
        from pyspark.streaming import StreamingContext

        def setup():
            ssc = StreamingContext(SparkContext(), 0.05)
            pairs = ssc.redisStream(sys.argv[1], "clicks", field="page").map(lambda page: (page, 1))
            counts = pairs.updateStateByKey(lambda new, total: sum(new) + (total or 0))
            counts.foreachRDD(lambda rdd: print(json.dumps(rdd.collectAsMap()), flush=True))
            return ssc

        ssc = StreamingContext.getOrCreate("saved", setup)
        ssc.start()
        ssc.awaitTermination()
        """)
    )
    pages, reached = random.Random(0).choices("abcdefg", k=3000), []
    with redis.pipeline() as many:
        for page in pages:
            many.xadd("clicks", {"page": page})
        many.execute()
    command = [
        *KINDLING,
        "submit",
        "--master",
        "local[2]",
        "--conf",
        "spark.streaming.receiver.maxRate=2000",
        "count.py",
        url_of(redis),
    ]
    for kill_at in (500, 1200, 1300, 3000):
        with subprocess.Popen(command, cwd=tmp_path, env=outside_environment(), stdout=subprocess.PIPE) as driver:
            reached.append([])
            for counts in map(json.loads, driver.stdout):
                reached[-1].append(sum(counts.values()))
                if reached[-1][-1] >= kill_at and (kill_at < 3000 or reached[-1][-3:] == [3000] * 3):
                    break
            driver.kill()
    assert counts == Counter(pages) and reached[-1][0] >= 1300


def test_a_window_spans_a_restart_and_another_program_is_refused(sc, redis, tmp_path):
    def started(length):
        def setup():
            ssc = StreamingContext(sc, 3600)
            seen.append(
                watched(
                    ssc.redisStream(url_of(redis), "s", start="latest")
                    .map(lambda it: it["n"])
                    .countByValueAndWindow(length, 3600)
                )
            )
            ssc.checkpoint(tmp_path)
            ssc.start()
            return ssc

        return StreamingContext.getOrCreate(tmp_path, setup)

    seen = []
    redis.xadd("s", {"n": "before"})
    for number in range(7):
        ssc = started(5 * 3600)
        redis.xadd("s", {"n": number})
        ssc.stop(False, True)
    assert seen[-1] == [[(str(number), 1) for number in range(2, 7)]]
    with pytest.raises(InputError, match="other sources, windows"):
        started(6 * 3600)


def test_kafka_s_offsets_are_kept_with_the_state(sc, tmp_path):
    from confluent_kafka import Producer

    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = producer.list_topics(timeout=10).brokers.values()
    settings, seen, ranges = (
        {"bootstrap.servers": f"{broker.host}:{broker.port}", "auto.offset.reset": "earliest"},
        [],
        [],
    )

    starts = {TopicAndPartition("words", 0): 2, TopicAndPartition("words", 1): 0}

    def setup():
        ssc = StreamingContext(sc, TICK)
        pairs = KafkaUtils.createDirectStream(ssc, ["words"], settings, starts)
        pairs.foreachRDD(lambda rdd: ranges.append(rdd.offsetRanges()))
        seen.append(watched(totals(pairs)))
        return ssc

    for expected in ([(("k0", "é"), 8), (("k1", "é"), 10)], [(("k0", "é"), 18), (("k1", "é"), 20)]):
        for number in range(20):
            producer.produce("words", "é", f"k{number % 2}", partition=number % 2)
        producer.flush()
        run_until(StreamingContext.getOrCreate(tmp_path, setup), lambda: seen[-1])
        assert seen[-1][-1] == expected
    assert ranges[0] == [("words", 0, 2, 10), ("words", 1, 0, 10)]


def test_a_failed_batch_stops_the_stream_and_is_raised(ssc):
    ssc.queueStream([[1], [0]]).map(lambda number: 1 / number).pprint()
    ssc.start()
    with pytest.raises(SparkException, match="ZeroDivisionError"):
        ssc.awaitTermination()


def test_mistakes_are_named(sc, ssc):
    with pytest.raises(InputError, match="No output operations"):
        ssc.start()
    with pytest.raises(InputError, match=r"windowDuration must be a multiple of 0\.05"):
        ssc.queueStream([]).window(0.07)
    ssc.stop(False)
    with pytest.raises(SparkException, match="has been stopped"):
        ssc.queueStream([])
