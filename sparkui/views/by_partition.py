"""The lineage by partition, with what history knows of each partition that is drawn."""

from collections import defaultdict
from collections.abc import Sequence

from engine.core.events.driver import PARTITIONS_DRAWN
from jobs.history import samples
from jobs.models import Application, Stage, TaskAttempt
from sparkui.drawing import partitions
from sparkui.drawing.partitions import Facts

Place = tuple[int, int]  # an RDD, and one of its partitions


def drawing(application: Application, stages: Sequence[Stage], chosen: Stage) -> partitions.Drawing:
    drawn = partitions.around(chosen, stages)
    states = _of_tasks(application, drawn) | _of_blocks(application, drawn)
    sampled = samples.in_stages(application, filter(None, map(samples.that_ran, drawn)))
    counts = {(sample.rdd, sample.partition): sample.count for sample in sampled if sample.is_complete}
    facts = {place: Facts(states.get(place, ""), counts.get(place)) for place in states.keys() | counts.keys()}
    return partitions.draw(drawn, facts)


def _of_blocks(application: Application, stages: Sequence[Stage]) -> dict[Place, str]:
    cached = [rdd["id"] for stage in stages for rdd in stage.rdds if rdd["level"]]
    states = {}
    for block in application.block_set.filter(rdd__in=cached, partition__lt=PARTITIONS_DRAWN).exclude(state="freed"):
        states[block.rdd, block.partition] = block.state or ("cached" if block.memory or block.disk else "")
    return states


def _of_tasks(application: Application, stages: Sequence[Stage]) -> dict[Place, str]:
    """A stage's last RDD is marked where a task was lost with its process, or had to write its shuffle again."""
    last_rdds = {stage.number: stage.rdds[-1]["id"] for stage in stages}
    tasks = TaskAttempt.objects.filter(application=application, stage__in=last_rdds, partition__lt=PARTITIONS_DRAWN)
    endings = defaultdict(list)
    for task in tasks.filter(state__in=("lost", "succeeded")).order_by("ended"):
        endings[last_rdds[task.stage], task.partition, task.stage].append(task)
    states = {}
    for (rdd, partition, _), attempts in endings.items():
        first, last = attempts[0], attempts[-1]
        if last.state == "lost":
            states[rdd, partition] = "lost"
        elif first.state == "lost" or first.stage_attempt < last.stage_attempt:
            states[rdd, partition] = "rebuilt"
    return states
