"""A service whose blocks and shuffles are on a Redis Cluster, and whose slots come and go."""

import subprocess
from collections import Counter

import pytest
from redis.exceptions import NoPermissionError

from engine.core import build
from engine.core.errors import SetupError
from engine.executor import registry, store_nodes
from engine.storage.connection import connect
from engine.storage.redis_url import as_user, node_urls
from tests.harness.homes import migrated
from tests.harness.redis_cluster import RedisCluster
from tests.harness.service import KINDLING, Service, wait_for

MAPS = 40
HELD_AFTER_THE_SHUFFLE = f"""
    sc = SparkContext()
    seen, step = sc.accumulator(0), sc.broadcast([1] * 50_000)
    pairs = sc.range(400, numSlices={MAPS}).map(lambda n: seen.add(step.value[n]) or (n % 2, n))
    totals = pairs.reduceByKey(add, 2)
    totals.count()
    mark("shuffled"); until("go")
    print(sorted(totals.collect()), seen.value)
"""
ANSWER = "[(0, 39800), (1, 40000)] 400"


@pytest.fixture(scope="module")
def store(tmp_path_factory, free_ports):
    with RedisCluster(tmp_path_factory.mktemp("store")) as cluster:
        for _ in range(3):
            cluster.add_node(free_ports(2))
        cluster.share_out_slots()
        yield cluster


@pytest.fixture(scope="module")
def service(store, tmp_path_factory):
    settings = {"KINDLING_STORE_URL": store.url, "KINDLING_STORE_MEMORY": "16m", "KINDLING_APP_STORE_MEMORY": "10m"}
    with Service(migrated(tmp_path_factory.mktemp("several") / "home"), slots=1, settings=settings) as running:
        yield running


@pytest.fixture(scope="module")
def student(service):
    return service.client("student", "--code")


@pytest.fixture
def run(start, service, student, store):
    store.wait_until_whole()
    return lambda code: start(service, student, code)


def map_outputs_on(node):
    return len({field.split(b":")[0] for key in node.redis.keys("*shuffle*") for field in node.redis.hkeys(key)})


def maps_redone(script):
    return Counter(state for _, _, state in script.attempts())["succeeded"] - (MAPS + 2 + 2)


def is_clean(node):
    return not node.redis.keys() and node.redis.acl_users() == ["default"]


def test_a_shuffle_is_spread_over_the_nodes_and_only_its_own_application_can_reach_it(service, store, run):
    script = run(HELD_AFTER_THE_SHUFFLE).reaches("shuffled")
    counts = [map_outputs_on(node) for node in store.nodes]
    assert sum(counts) == MAPS and min(counts) > 0 and not service.board.redis.keys("*shuffle*")
    entry = registry.find(service.board.redis, script.application)
    for url in node_urls(as_user(store.url, entry.id, entry.password)):
        for command in (["KEYS", "*"], ["HKEYS", "app:another:shuffle_0:1"], ["CLUSTER", "RESET"], ["FLUSHALL"]):
            with pytest.raises(NoPermissionError):
                connect(url).execute_command(*command)
    script.tell("go")
    assert script.output() == ANSWER and maps_redone(script) == 0
    assert all(map(is_clean, store.nodes))


@pytest.mark.parametrize("fault", ["wiped", "restarted", "gone"])
def test_a_node_s_loss_costs_only_the_map_tasks_that_wrote_to_it(store, run, fault):
    script = run(HELD_AFTER_THE_SHUFFLE).reaches("shuffled")
    node = store.nodes[0]
    lost = map_outputs_on(node)
    node.redis.flushall() if fault == "wiped" else node.stop()
    if fault == "restarted":
        node.start()
        wait_for(lambda: script.application in node.redis.acl_users())
    script.tell("go")
    try:
        assert script.output() == ANSWER and maps_redone(script) == lost
    finally:
        if fault == "gone":
            node.start()
    wait_for(lambda: all(map(is_clean, store.nodes)))


def test_a_node_that_is_added_in_mid_job_takes_over_data_and_costs_nothing(store, run, free_ports):
    script = run(HELD_AFTER_THE_SHUFFLE).reaches("shuffled")
    added = store.add_node(free_ports(2))
    store.wait_until_whole()
    wait_for(lambda: script.application in added.redis.acl_users())
    store.move_keys(store.nodes[1], added)
    assert map_outputs_on(added) > 0
    script.tell("go")
    assert script.output() == ANSWER and maps_redone(script) == 0


def test_the_quota_is_for_all_the_nodes_together(store, run):
    script = run("""
        from pyspark import StorageLevel
        blocks = SparkContext().range(20, numSlices=20).map(lambda n: bytes(2**20))
        blocks.persist(StorageLevel.MEMORY_AND_DISK).count()
        mark("cached"); until("go")
        print(blocks.map(len).sum() // 2**20)
    """).reaches("cached")
    assert sum(len(node.redis.keys("*rdd_*")) for node in store.nodes) == 5  # of 6 MB for blocks
    script.tell("go")
    assert script.output() == "20" and script.blocks_computed() == 20


def test_a_program_that_fills_a_node_behind_the_store_s_back_is_stopped(store, run):
    script = run("""
        from redis import RedisCluster
        from engine.storage.redis_url import node_urls
        store = SparkContext().runtime.store
        nodes = RedisCluster.from_url(node_urls(store.access.cluster_url)[0], protocol=2, driver_info=None)
        for n in range(100):
            nodes.hset(store.key("hoard"), n, bytes(10**6))
        until("never")
    """)
    assert "KINDLING_APP_STORE_MEMORY" in script.error()
    wait_for(lambda: all(map(is_clean, store.nodes)))


def test_a_redis_that_is_no_cluster_is_refused_as_the_store(service):
    with pytest.raises(SetupError, match="must name a Redis Cluster"):
        store_nodes.check(service.redis_url)


def test_a_worker_follows_the_backlog(service, run):
    command = [*KINDLING, "worker", "--slots", "0-2", "--shrink-after", "1s"]
    with subprocess.Popen(command, env=service.environment) as worker:
        try:
            script = run("SparkContext().range(9, numSlices=9).foreach(lambda n: (mark(f'holding-{n}'), until('go')))")
            script.reaches("holding-0", "holding-1", "holding-2")
            assert service.board.load() == (3, 0, 6)
            script.tell("go")
            script.output()
            wait_for(lambda: list(service.board.look()["slots"]) == ["slot-1"])
        finally:
            worker.terminate()
    assert Counter(state for _, _, state in script.attempts()) == {"succeeded": 9}


@pytest.mark.parametrize(("part", "other"), [("python", "Python 3.9"), ("kindling", "Kindling 3.9")])
def test_a_worker_of_another_build_is_refused(service, monkeypatch, part, other):
    build.require_the_service_s(service.board.redis)
    differing = build.own_build()._replace(**{part: "3.9"})
    monkeypatch.setattr(build, "own_build", lambda: differing)
    with pytest.raises(SetupError, match=f"This machine has {other}, and the service has"):
        build.require_the_service_s(service.board.redis)
