"""The dispatcher: hands queued submissions to Celery, and ends those whose supervisor has died."""

import threading
import time
from collections import Counter
from dataclasses import asdict
from datetime import timedelta

from django.conf import settings as django_settings
from django.utils import timezone

from engine.core import build, settings
from engine.executor import celery_app, registry, store_nodes
from jobs import cluster
from jobs.driver import protocol
from jobs.files import drafts
from jobs.models import Pool, SentForm, Submission
from jobs.real_spark.pools import spark_pools
from jobs.scheduling import admission, allowances, pools, shares
from jobs.submissions import chains, lifecycle, own_code, revocation

INTERRUPTED = "Interrupted: the service or its worker stopped while this was running. Run it again."
RESEND_AFTER = timedelta(seconds=5)
PRUNING_PERIOD = 60
STORE_SWEEP_PERIOD = 5


class Dispatcher:
    def __init__(self) -> None:
        self._redis = cluster.board().redis
        self._celery = celery_app.create("dispatcher", settings.redis_url())
        self._next_review = 0.0
        self._next_pruning = 0.0
        self._being_swept: set[int] = set()
        if settings.store_url():  # in a thread, since a node that is cut off is slow to fail
            threading.Thread(target=self._sweep_store, daemon=True).start()

    def _sweep_store(self) -> None:
        while True:
            store_nodes.remove_leftovers(settings.store_url(), lambda: registry.running(self._redis))
            time.sleep(STORE_SWEEP_PERIOD)

    def step(self) -> None:
        """Start what can be started, and wait until the bell is rung or a second has passed."""
        if time.monotonic() >= self._next_review:
            self._next_review = time.monotonic() + 1
            self._review()
        if time.monotonic() >= self._next_pruning:
            self._next_pruning = time.monotonic() + PRUNING_PERIOD
            SentForm.prune()
        # Consoles have places of their own, so that idle ones hold up no submission.
        self._admit(is_console=False, places=settings.driver_places(), per_user=django_settings.DRIVERS_PER_USER)
        self._admit(is_console=True, places=settings.console_places(), per_user=own_code.CONSOLES_PER_USER)
        self._redis.blpop([protocol.DISPATCHER_BELL], timeout=1)

    def _review(self) -> None:
        """Make Redis, the files and the database agree, whichever of them has been restarted."""
        build.publish(self._redis)
        pools.publish()
        shares.take_sample()
        registry.remove_leftovers(self._redis)
        drafts.sweep()
        admitted = list(Submission.objects.exclude(admitted=None).defer("code"))
        for submission in admitted:
            self._settle(submission)
        allowances.publish(self._redis, {submission.owner_id for submission in admitted})
        chains.cancel_stranded()  # one may have been submitted just as what it needs was failing
        protocol.say_alive(self._redis, "dispatcher")

    def _settle(self, submission: Submission) -> None:
        """A supervisor holds a lease on its submission. Deal with an admitted submission that has none."""
        if submission.state == Submission.CANCELLED:
            lifecycle.signal_cancel(submission.pk)
        was_started = submission.files.was_started  # read first, since a supervisor takes the lease before it starts
        if self._redis.exists(protocol.lease_key(submission.pk)):
            return
        if was_started and submission.pk not in self._being_swept and submission.files.unfinished_writes():
            self._order_sweep(submission)
        elif was_started:
            self._being_swept.discard(submission.pk)
            interrupted = protocol.Outcome(Submission.FAILED, INTERRUPTED, time.time())
            submission.files.remove_scratch()
            lifecycle.finish(submission.pk, submission.files.outcome() or interrupted)
        elif timezone.now() > submission.admitted + RESEND_AFTER:  # the message to Celery may have been lost
            Submission.objects.filter(pk=submission.pk).update(admitted=None)

    def _order_sweep(self, submission: Submission) -> None:
        """Only a confined process may follow the records of its writes. The lease gives a worker time to start one."""
        self._being_swept.add(submission.pk)
        self._redis.set(protocol.lease_key(submission.pk), "", ex=protocol.LEASE_SECONDS)
        self._celery.send_task(protocol.SWEEP_TASK, kwargs=asdict(_order(submission)), queue=protocol.QUEUE)

    def _admit(self, is_console: bool, places: int, per_user: int) -> None:
        submissions = Submission.objects.filter(is_console=is_console)
        queued = submissions.filter(state=Submission.QUEUED, admitted=None)
        rows = list(queued.values_list("id", "owner", "after"))
        succeeded = chains.succeeded_among(after for _, _, after in rows)
        waiting = [admission.Waiting(pk, owner) for pk, owner, after in rows if succeeded.issuperset(after)]
        if not waiting or not self._redis.exists(protocol.alive_key("drivers")):
            return
        running = list(submissions.exclude(admitted=None).values_list("owner", "admitted"))
        in_turn = admission.choose(waiting, Counter(owner for owner, _ in running), places, per_user)
        if not is_console:
            ages = [timezone.now() - admitted for _, admitted in running]
            people_waiting = len({submission.owner for submission in waiting})
            in_turn = in_turn[: admission.room_to_start(ages, people_waiting, cluster.board().load().slots)]
        for chosen in in_turn:
            is_still_queued = queued.filter(pk=chosen).update(admitted=timezone.now())
            if is_still_queued:
                self._send(chosen)

    def _send(self, submission_id: int) -> None:
        """Its owner's rights are read only now that it is admitted. Whoever changes them later will cancel it."""
        row = Submission.objects.filter(pk=submission_id)
        submission = row.select_related("owner").first()
        if submission is None:  # it has just been deleted
            return
        if reason := revocation.why_it_may_not_run(submission):
            revocation.cancel_all(row, reason)
            row.update(admitted=None)
            return
        allowances.publish(self._redis, [submission.owner_id])
        self._celery.send_task(protocol.TASK, kwargs=asdict(_order(submission)), queue=protocol.QUEUE)


def _order(submission: Submission) -> protocol.Order:
    spark_pool = spark_pools().get(submission.pool)
    return protocol.Order(
        id=submission.pk,
        owner=submission.owner_id,
        is_staff=submission.owner.is_staff,
        directory=submission.directory,
        app=submission.app,
        params=submission.params,
        input_paths=submission.input_paths,
        script=submission.script,
        starts_in=submission.starts_in,
        args=submission.args,
        conf=submission.conf,
        is_console=submission.is_console,
        datasets=[dataset.relative_path for dataset in submission.datasets.all()],
        pool=submission.pool,
        other_pools=Pool.names_open_to(submission.owner),
        pool_ids=Pool.ids_of_shared(),
        timeout=submission.timeout,
        spark_pool=asdict(spark_pool) if spark_pool else None,
    )
