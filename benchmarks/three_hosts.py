"""Three hosts, each with a worker and a node of the store, of which one is cut off in mid-job and then comes back."""

import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from benchmarks import inputs, suite_inputs, suites
from benchmarks.bench import Bench, require, row
from engine.storage.redis_server import find_redis
from tests.harness.hosts import OWN_ADDRESS, Host, Hosts
from tests.harness.redis_cluster import Node, RedisCluster
from tests.harness.service import KINDLING, Service, wait_for

T = TypeVar("T")
CUT_FOR = 8  # seconds, which is over twice a slot's lease


class Site(NamedTuple):
    service: Service
    hosts: list[Host]
    nodes: list[Node]

    def is_whole(self) -> bool:
        states = [node.state() for node in self.nodes]
        return self.service.board.load().slots == 3 and all(each.get("cluster_slots_ok") == "16384" for each in states)

    def is_clean(self) -> bool:
        return all(not node.redis.dbsize() and node.redis.acl_users() == ["default"] for node in self.nodes)


@contextmanager
def _site(bench: Bench) -> Iterator[Site]:
    with ExitStack() as running:

        def launch(command: list[str], environment: dict[str, str] | None = None) -> None:
            process = running.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL))
            running.callback(process.terminate)

        hosts = running.enter_context(Hosts(3)).all
        store = running.enter_context(RedisCluster(Path(running.enter_context(tempfile.TemporaryDirectory()))))
        for host in hosts:
            store.add_node([7000, 17000], host.address, host.prefix)
        store.share_out_slots()
        password = secrets.token_hex(12)
        launch([find_redis(), "--bind", OWN_ADDRESS, "--requirepass", password, "--save", ""])
        control = f"redis://default:{password}@{OWN_ADDRESS}:6379"
        service = running.enter_context(bench.cluster(0, KINDLING_REDIS_URL=control, KINDLING_STORE_URL=store.url))
        for host in hosts:
            launch([*host.prefix, *KINDLING, "worker", "--slots", "1"], service.environment)
        yield Site(service, hosts, store.nodes)


def _with_a_host_cut_off(site: Site, work: Callable[[], T]) -> T:
    """It is the first host that is seen to be running a task while its node holds some shuffle."""

    def victim() -> Host | None:
        busy = {slot["host"] for slot in site.service.board.look()["slots"].values() if "task" in slot}
        holding = (host for host, node in zip(site.hosts, site.nodes) if node.redis.keys("*shuffle*"))
        return next((host for host in holding if host.name in busy), None)

    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        host = wait_for(victim, period=0.01)
        host.cut_off()
        try:
            require(not working.done(), "the job had ended before its host was cut off")
            time.sleep(CUT_FOR)
            require(site.service.board.load().slots == 2, "the host that was cut off was not missed")
        finally:
            host.reconnect()
        return working.result()


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


@row
def three_hosts(bench: Bench) -> None:
    """Each answer must be that of an ordinary service on one machine, which other rows compare with Spark's."""
    if os.geteuid():
        raise SystemExit("three_hosts makes network namespaces, which takes root.")
    inputs.find("edges_200k.txt")
    tpch = ["tpch", str(suite_inputs.tpc(bench, "tpch"))]
    workloads: dict[str, Callable[[Service], Any]] = {
        "sort": lambda service: bench.workload_on(service, "sort")["checksum"],
        "pagerank_rdd": lambda service: bench.workload_on(service, "pagerank_rdd")["checksum"],
        "tpch": lambda service: suites.on_kindling(service, tpch),
    }
    with bench.cluster() as service:
        expected = {name: _timed(partial(work, service)) for name, work in workloads.items()}
    with _site(bench) as site:
        for name, work in workloads.items():
            wait_for(site.is_whole, 90)
            answer, seconds = _with_a_host_cut_off(site, partial(_timed, partial(work, site.service)))
            right_answer, usual_seconds = expected[name]
            times = f"({seconds:.1f} s, against {usual_seconds:.1f} s with no fault)"
            if name == "tpch":
                suites.report_answers(bench, "three_hosts", [answer], f"one machine's {times}", right_answer)
            else:
                bench.report("three_hosts", f"{name} gave {answer} {times}", str(right_answer), answer == right_answer)
        wait_for(lambda: site.is_whole() and site.is_clean(), 90)
