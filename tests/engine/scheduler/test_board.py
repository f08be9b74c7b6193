"""The Lua scheduler on a real Redis, with a clock that the test moves."""

from collections import Counter
from dataclasses import dataclass
from itertools import count, cycle, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.messages import inbox
from engine.scheduler import board
from engine.scheduler.board import Board, NewTaskSet, SlotReport
from engine.scheduler.pools import Pool


class Rig:
    def __init__(self, redis, slots, pools, between="FAIR"):
        redis.flushall()
        self.now, self.slots, self._numbers = 1024.0, [f"slot-{number}" for number in range(slots)], count(100)
        self.board = Board(redis, lambda: self.now, worker="slot", host="here")
        self.board.configure_pools(pools, between)
        for slot in self.slots:
            self.board.join(slot)
        self.board.open_application("app")

    def submit(self, pool, tasks, application="app", home="", wait=0):
        number = next(self._numbers)
        task_set = NewTaskSet(
            number, stage=0, stage_attempt=0, pool=pool, mode="FAIR", order=number, locality_wait=wait
        )
        self.board.submit(application, task_set, {home: [(partition, 0) for partition in range(tasks)]}, ticket=b"")
        return number

    def claim(self, slot, outcome="succeeded"):
        return self.board.claim(slot, SlotReport(outcome)).task

    def wait(self, seconds, slots=None):
        """What each slot would be told at the end."""
        self.now += seconds
        self.board.beat_application("app")
        self.board.beat_worker([])
        return [self.board.orders(slot, []) for slot in slots or self.slots]


@dataclass
class TaskSet:
    number: int
    pool: str
    waiting: int
    used: float


class Model:
    """Pools under their minimum share first, then the least slot time per weight, with no credit for idling."""

    def __init__(self, pools, between):
        self.pools, self.between, self.used, self.sets, self.running = pools, between, Counter(), [], {}

    def submit(self, number, pool, tasks):
        asking = {task_set.pool for task_set in self.sets if task_set.waiting}
        if pool not in asking:
            level = min((self.used[other] for other in asking), default=max(self.used.values(), default=0))
            self.used[pool] = max(self.used[pool], level)
        siblings = [s.used for s in self.sets if s.pool == pool and (s.waiting or s in self.running.values())]
        self.sets.append(TaskSet(number, pool, tasks, min(siblings, default=0)))

    def wait(self, seconds):
        for task_set in self.running.values():
            task_set.used += seconds
            self.used[task_set.pool] += seconds / self.pools[task_set.pool].weight

    def rank(self, task_set):
        if self.between == "FIFO":
            return task_set.number
        pool, running = self.pools[task_set.pool], sum(s.pool == task_set.pool for s in self.running.values())
        share = (0, running / pool.min_share) if running < pool.min_share else (1, self.used[task_set.pool])
        return share, task_set.pool, task_set.used * (pool.mode == "FAIR"), task_set.number

    def claim(self, slot):
        self.running.pop(slot, None)
        if chosen := min((task_set for task_set in self.sets if task_set.waiting), key=self.rank, default=None):
            chosen.waiting -= 1
            self.running[slot] = chosen
        return chosen and chosen.number


# Weights and times are powers of two, so that both sides add them exactly and meet the same ties.
modes = st.sampled_from(["FAIR", "FIFO"])
pools = st.builds(Pool, st.sampled_from([1, 2, 4]), st.sampled_from([0, 0, 1, 2]), modes)
moves = st.one_of(
    st.tuples(st.just("submit"), st.sampled_from("abc"), st.integers(1, 6)),
    *[st.tuples(st.just("claim"), st.integers(0, 3), st.sampled_from([0, 0.125, 0.5, 1]))] * 3,
)


@settings(max_examples=60)
@given(
    st.tuples(pools, pools, pools),
    st.sampled_from(["FAIR"] * 4 + ["FIFO"]),
    st.integers(1, 4),
    st.lists(moves, min_size=30),
)
def test_the_board_picks_what_the_model_picks(redis, defined, between, slots, moves):
    defined = dict(zip("abc", defined))
    rig, model = Rig(redis, slots, defined, between), Model(defined, between)
    for kind, which, amount in moves:
        if kind == "submit":
            model.submit(rig.submit(which, amount), which, amount)
        else:
            rig.wait(amount)
            model.wait(amount)
            slot = rig.slots[which % slots]
            assert (rig.claim(slot) or {}).get("number") == model.claim(slot)


@pytest.mark.parametrize("slots", [1, 2, 8])
def test_weights_share_slot_time_whatever_the_tasks_lengths(redis, slots):
    rig, seconds = Rig(redis, slots, {"heavy": Pool(3), "light": Pool(1)}), {"heavy": 0.03, "light": 0.11}
    for pool in seconds:
        rig.submit(pool, 5000)
    free_at, used = dict.fromkeys(rig.slots, rig.now), Counter()
    for _ in range(300 * slots):
        slot = min(free_at, key=free_at.get)
        rig.wait(free_at[slot] - rig.now, [slot])
        pool = rig.claim(slot)["pool"]
        free_at[slot] += seconds[pool]
        used[pool] += seconds[pool]
    assert used["heavy"] / used["light"] == pytest.approx(3, rel=0.1)


def test_a_task_waits_for_its_slot_but_not_for_long(redis):
    rig = Rig(redis, 2, {})
    rig.submit("a", 2, home="slot-0", wait=0.5)
    assert rig.claim("slot-1") is None and rig.claim("slot-0")["locality"] == "PROCESS_LOCAL"
    rig.wait(0.5)
    assert rig.claim("slot-1")["locality"] == "NODE_LOCAL"


def test_a_task_waits_as_long_again_for_its_host(redis):
    rig = Rig(redis, 1, {})
    elsewhere = Board(redis, lambda: rig.now, worker="far", host="there")
    rig.submit("a", 1, home="slot-0", wait=0.5)
    rig.wait(0.5)
    assert elsewhere.claim("far-1") == (None, b"", 0.5)
    rig.wait(0.5)
    assert elsewhere.claim("far-1").task["locality"] == "ANY"


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 1)), max_size=12))
def test_tasks_are_claimed_in_the_order_in_which_they_were_submitted(redis, monkeypatch, tasks):
    monkeypatch.setattr(board, "RUNS_PER_CALL", 3)
    rig = Rig(redis, 1, {})
    rig.board.submit("app", NewTaskSet(0, 0, 0, "a", "FAIR", 0, 0), {"": tasks}, ticket=b"")
    assert [(task["partition"], task["attempt"]) for task in iter(lambda: rig.claim("slot-0"), None)] == tasks


def test_a_ticket_is_sent_again_only_to_a_slot_that_may_have_lost_it(redis):
    rig = Rig(redis, 1, {})
    rig.board.submit("app", NewTaskSet(0, 0, 0, "a", "FAIR", 0, 0), {"": [(n, 0) for n in range(9)]}, ticket=b"code")
    reports = [None, SlotReport("succeeded"), None]
    assert [rig.board.claim("slot-0", report).ticket for report in reports] == [b"code", b"", b"code"]


def test_a_claim_runs_as_many_commands_on_a_large_cluster_as_on_a_small_one(redis):
    def commands_for_claims(slots, applications):
        rig = Rig(redis, slots, {})
        for number in range(applications):
            rig.board.open_application(f"app-{number}")
            rig.submit(f"pool-{number}", 10_000, f"app-{number}")
        for slot in rig.slots * 2:
            rig.now += 0.1 / slots
            rig.claim(slot)
        before = redis.info("stats")["total_commands_processed"]
        for slot in islice(cycle(rig.slots), 200):
            rig.now += 0.1 / slots
            rig.claim(slot)
        return redis.info("stats")["total_commands_processed"] - before

    assert commands_for_claims(300, 60) < 1.5 * commands_for_claims(4, 4)


anything = st.one_of(
    st.tuples(st.just("submit"), st.sampled_from("ab"), st.sampled_from(["app", "capped"]), st.integers(0, 3)),
    st.tuples(st.just("claim"), st.integers(0, 2), st.sampled_from(["succeeded", "suspended"])),
    st.tuples(st.just("claim"), st.integers(0, 2), st.just("succeeded")),
    st.tuples(st.sampled_from(["cancel", "drain", "join", "rename", "wait"]), st.integers(0, 2)),
)


@settings(max_examples=80)
@given(st.lists(anything, min_size=25))
def test_the_counts_stay_true_whatever_happens_and_nothing_is_left(redis, moves):
    rig, names, submitted = Rig(redis, 3, {}), ["a", "b"], [("app", 0)]
    rig.board.open_application("capped", cap=1)
    for kind, *given_values in moves:
        match kind, *given_values:
            case "submit", pool, application, home:
                submitted.append((application, rig.submit(pool, 2, application, home=f"slot-{home}", wait=0.25)))
            case "claim", slot, outcome:
                rig.claim(f"slot-{slot}", outcome)
            case "cancel", which:
                rig.board.cancel(*submitted[-1 - which % len(submitted)])
            case "drain", slot:
                rig.board.drain(f"slot-{slot}")
            case "join", slot:
                rig.board.join(f"slot-{slot}")
            case "rename", share:
                names.reverse()
                between = "FIFO" if share == 2 else "FAIR"
                rig.board.configure_pools({names[0]: Pool(min_share=share)}, between, dict(zip(names, [1, 2])))
            case "wait", _:
                rig.wait(0.25)
        state = rig.board.look()
        running = [slot["task"]["set"] for slot in state["slots"].values() if "task" in slot]
        suspended = [task["set"] for slot in state["slots"].values() for task in slot["suspended"]]
        for name, task_set in state["sets"].items():
            assert (task_set["running"], task_set["suspended"]) == (running.count(name), suspended.count(name))
        for name, pool in state["pools"].items():
            assert pool["running"] == sum(each["running"] for each in state["sets"].values() if each["pool"] == name)
        assert state["apps"]["capped"]["running"] <= 1
    for application in ("app", "capped"):
        rig.board.close_application(application)
    for slot in rig.slots:
        rig.board.leave(slot)
    rig.board.look(sample=True)
    assert rig.board.load() == (0, 0, 0)
    assert set(redis.keys("board:*")) <= {b"board:totals", b"board:pools", b"board:pool_names"}


def test_a_cap_holds(redis):
    rig = Rig(redis, 3, {})
    rig.board.open_application("capped", cap=2)
    rig.submit("a", 9, "capped")
    assert [bool(rig.claim(slot)) for slot in rig.slots] == [True, True, False]


@pytest.mark.parametrize(
    ("pool", "mode", "between", "gives_way"),
    [
        ("b", "FIFO", "FAIR", True),
        ("a", "FAIR", "FAIR", True),
        ("a", "FIFO", "FAIR", False),
        ("b", "FAIR", "FIFO", False),
    ],
)
def test_a_long_task_gives_way_only_to_a_job_with_a_claim_and_then_resumes(redis, pool, mode, between, gives_way):
    rig = Rig(redis, 1, {"a": Pool(mode=mode)}, between)
    rig.submit("a", 5)
    long_task = rig.claim("slot-0")
    assert not rig.wait(1)[0].suspend
    short = rig.submit(pool, 1)
    assert rig.wait(0.1)[0].suspend == gives_way
    if gives_way:
        assert rig.claim("slot-0", "suspended")["number"] == short
        assert rig.claim("slot-0")["started"] == long_task["started"]


def test_a_worker_that_stops_beating_loses_its_task_and_its_late_result(redis):
    rig = Rig(redis, 2, {})
    number = rig.submit("a", 1)
    rig.claim("slot-0")
    for _ in range(4):
        rig.now += 1
        rig.board.beat_application("app")
    rig.claim("slot-0")
    (entry,) = redis.lrange("app:app:inbox", 0, -1)
    message, reason = inbox.decode(entry)
    assert message == inbox.AttemptEnded("lost", number, partition=0, attempt=0, seconds=3, slot="slot-0")
    assert reason == b"its slot stopped answering"


def test_pools_that_swap_names_keep_their_tasks_and_their_slot_time(redis):
    rig = Rig(redis, slots=1, pools={})
    rig.board.configure_pools({"a": Pool(3), "b": Pool(1)}, ids={"a": 1, "b": 2})
    heavy = rig.submit("a", 2)
    rig.claim("slot-0")
    light = rig.submit("b", 2)
    rig.wait(0.75)
    rig.board.configure_pools({"b": Pool(3), "a": Pool(1)}, ids={"b": 1, "a": 2})
    state = rig.board.look()
    assert {task_set["number"]: task_set["pool"] for task_set in state["sets"].values()} == {heavy: "b", light: "a"}
    assert state["slots"]["slot-0"]["task"]["pool"] == "b"
    assert (state["pools"]["b"]["weight"], state["pools"]["b"]["used"], state["spent"]) == (3, 0.25, {"b": 0.75})
