"""Running one attempt at a task, and making the report of it that goes to the driver."""

import errno
import opcode
import pickle
import sys

from engine.core.callsite import UserTraceback
from engine.core.errors import DISK_FULL, InputError
from engine.core.file_problems import problem_of
from engine.core.messages.tasks import RunnerOutcome
from engine.lineage import taskcontext
from engine.lineage.task import ResultTooLarge, Task
from engine.scheduler.messages import TaskReport
from engine.scheduler.ticket import StageCode, result_group
from engine.storage import records
from engine.storage.shuffle import FetchFailed

FRAMES_PER_RDD = 8  # each RDD's iterator calls its parent's, so a long pipeline needs a deep stack
OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_attempt(task: Task, stage: StageCode) -> tuple[RunnerOutcome, TaskReport]:
    outcome: RunnerOutcome
    taskcontext.running = task
    try:
        if stage.takes_samples:
            _start_sampling(task)
        with task.on_exit:
            report = _compute(task, stage)
        outcome = "succeeded"
    except FetchFailed as lost:
        outcome, report = "fetch_failed", TaskReport(lost_shuffle=lost.shuffle_id, lost_tokens=lost.lost_tokens)
    except BaseException as error:
        outcome, report = "failed", failure_report(error)
    finally:
        taskcontext.running = None
    report.blocks = task.cache.changes
    report.metrics = dict(task.metrics)
    if task.sampler:
        report.sample = task.sampler.finish(report.map_output, task.cache.changes)
    del task.cache  # it refers back to the task, and what both hold should go now
    return outcome, report


def _start_sampling(task: Task) -> None:
    from engine.lineage.sampling import sampler  # only now, for the runner's start-up time

    if task.partition < sampler.PARTITIONS_SAMPLED:
        task.sampler = sampler.Sampler(task.map_outputs)


def _compute(task: Task, stage: StageCode) -> TaskReport:
    """Pull the partition's records through the pipeline, into a shuffle's writer or the job's function."""
    *pipeline, consume = pickle.loads(stage.pipeline)
    last_rdd = pipeline[-1]
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + FRAMES_PER_RDD * last_rdd.depth))
    value = consume(last_rdd.iterator(task.partition, task))
    task.cache.finish()
    report = TaskReport(updates=task.ledger.own, block_updates=task.ledger.blocks, steps=task.steps)
    if stage.is_map_stage:
        report.map_output = value
    else:
        data = records.dumps(value)
        task.check_result_size(len(data))
        report.result = task.store.pack(result_group(stage.job_id), data)
        report.result_size = task.metrics["result_bytes"] = len(data)
    return report


def failure_report(error: BaseException) -> TaskReport:
    if isinstance(error, ResultTooLarge):
        return TaskReport.of_failure(str(error), retry=False)
    if isinstance(error, OSError) and error.errno in OUT_OF_SPACE:
        return TaskReport.of_failure(DISK_FULL, retry=False)
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__  # which a generator of ours wrapped
    return TaskReport(
        error=UserTraceback.of(error),
        input_error=InputError(str(error), remedies=error.remedies) if isinstance(error, InputError) else None,
        retry=not isinstance(error, InputError | pickle.PicklingError),
        file_problem=problem_of(error),
        failed_to_unpack=_was_raised_by_unpacking(error),
    )


def _was_raised_by_unpacking(error: BaseException) -> bool:
    """Whether a statement such as `key, value = record` raised it. Python has no class of error for that."""
    innermost = error.__traceback__
    if innermost is None or not isinstance(error, TypeError | ValueError):
        return False
    while innermost.tb_next:
        innermost = innermost.tb_next
    instruction = innermost.tb_frame.f_code.co_code[innermost.tb_lasti]
    return opcode.opname[instruction] in ("UNPACK_SEQUENCE", "UNPACK_EX")
