"""What supervisors and the recorder make of messages that users' code could have written."""

import json
import socket
import struct

import pytest

from engine.cluster.supervisor import Refused, Supervisor, Terms
from engine.core import events
from engine.core.channel import Channel, ChannelClosed
from engine.core.errors import SparkException
from engine.core.events.cluster import ApplicationEnded
from engine.core.events.driver import BatchEnded, PlannedRDD, QueryEnded, StagePlanned
from engine.core.events.limits import TEXT_SHOWN
from engine.core.file_problems import FileProblem, problem_of
from engine.core.messages import envelope
from engine.core.messages import supervisor as calls
from engine.core.messages.envelope import Envelope, MalformedMessage
from jobs.history import reports

PLACE = {"name": "count at app.py:3", "file": "app.py", "line": 3}
RDD = PlannedRDD(
    id=1,
    kind="R",
    label=None,
    level=None,
    partitions=2,
    reduces_groups=False,
    parents=[(0, True)],
    call=1,
    instruction=0,
    **PLACE,
)
STAGE = StagePlanned(stage=0, job=0, tasks=2, parents=[], rdds=[RDD], call=2, shuffle=None, **PLACE)
QUERY = QueryEnded(query=0, state="succeeded", error="", steps=[(1, 10, 0.5)])
BATCH = BatchEnded(batch=1, due=9, interval=1, records=5, delay=0, seconds=1, held_back=False, first_job=0, jobs=1)
SUBMIT = calls.Submit(0, job=0, stage=0, stage_attempt=0, pool=None, locality_wait=0, queues={"": [(0, 0)]}, events=[])


def sent(message):
    return envelope.decode(envelope.encode(message), b"")


def in_the_stream(event):
    (fields,) = json.loads(events.encode([vars(event)], "app"))["events"]
    return fields


def test_a_message_arrives_as_it_was_sent():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        Channel(ours).send(calls.Cancel(3, None), b"payload")
        arrived = Channel(theirs).receive()
    message = arrived.open(*calls.CALLS)
    assert (type(message), message, arrived.payload) == (calls.Cancel, (3, None), b"payload")


@pytest.mark.parametrize("header", [b"\xff", b"7", b'["Look"]', b'["Look", []]', b"[[], {}]", b"[" * 5000], ids=len)
def test_what_is_not_a_message_closes_the_channel(header):
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(ChannelClosed, match="malformed"):
        ours.sendall(struct.pack("!II", len(header), 0) + header)
        Channel(theirs).receive()


@pytest.mark.parametrize(
    ("kind", "fields"), [("Closed", {}), ("Cancel", {"task_set": 1}), ("Look", {"application": "another"})]
)
def test_an_envelope_opens_only_as_an_expected_kind_with_exactly_its_fields(kind, fields):
    with pytest.raises(MalformedMessage):
        Envelope(kind, fields, b"").open(*calls.CALLS)


@pytest.fixture
def supervisor(redis, tmp_path):
    address = redis.get_connection_kwargs()
    url = f"unix://default:{address['password']}@{address['path']}"
    opened = Supervisor(url, Terms(tmp_path, "default"), offer=lambda slot: None)
    opened.handle(sent(calls.Open("test", conf={}, cap=0, directory=str(tmp_path), pools={})))
    yield opened
    opened.close()


@pytest.mark.parametrize(
    "call",
    [
        SUBMIT._replace(task_set="0"),
        SUBMIT._replace(stage=-1),
        SUBMIT._replace(queues={"": [(0.5, 0)]}),
        SUBMIT._replace(queues=[]),
        SUBMIT._replace(locality_wait=None),
        calls.Cancel(0, partition=2**31),
        calls.Record(["job_started"]),
        calls.Closed(),
    ],
)
def test_a_supervisor_refuses_a_call_that_makes_no_sense(supervisor, call):
    with pytest.raises(Refused, match="made no sense"):
        supervisor.handle(sent(call))
    assert not supervisor.has_tasks()
    supervisor.handle(sent(SUBMIT))
    assert supervisor.has_tasks()


def test_a_driver_cannot_send_a_supervisor_s_event(supervisor, redis):
    supervisor.handle(sent(calls.Record([vars(ApplicationEnded(error="")), vars(STAGE)])))
    ((_, stored),) = redis.xrevrange(events.STREAM, count=1)
    assert events.decode(stored) == (events.VERSION, supervisor.application, [in_the_stream(STAGE)])


@pytest.mark.parametrize("event", [STAGE, QUERY, BATCH])
def test_the_recorder_reads_the_event_that_was_sent(event):
    assert reports.checked(in_the_stream(event)) == event


@pytest.mark.parametrize(
    ("event", "change"),
    [
        (STAGE, {"stage": 2**31}),
        (STAGE, {"name": None}),
        (STAGE, {"rdds": [vars(RDD) | {"partitions": -1}]}),
        (QUERY, {"state": "running"}),
        (QUERY, {"steps": [(1, 10, float("inf"))]}),
        (QUERY, {"steps": [(1, 10, 0.5)] * 301}),
        (BATCH, {"time": float("nan")}),
    ],
)
def test_the_recorder_drops_an_event_that_breaks_its_declaration(event, change):
    assert reports.checked(in_the_stream(event) | change) is None


def test_the_recorder_shortens_text_and_makes_it_storable():
    name = reports.checked(in_the_stream(STAGE) | {"name": "\0\ud800" + "x" * TEXT_SHOWN}).name
    assert name == "\ufffd?" + "x" * (TEXT_SHOWN - 2)


def test_a_task_s_permission_error_is_known_by_its_class_and_not_by_its_text(sc):
    def denied(n):
        raise ValueError("no input") from PermissionError(13, "Permission denied", "/closed")

    def only_says_so(n):
        raise ValueError("PermissionError")

    for function, expected in [(denied, FileProblem("denied", "/closed")), (only_says_so, None)]:
        with pytest.raises(SparkException) as raised:
            sc.range(1, numSlices=1).foreach(function)
        assert problem_of(raised.value) == expected


@pytest.mark.parametrize("record", [1, (1,), (1, 2, 3)])
def test_a_record_that_is_no_pair_is_explained(sc, record):
    with pytest.raises(SparkException, match=r"to be a \(key, value\) pair"):
        sc.parallelize([record], 1).reduceByKey(max).collect()
