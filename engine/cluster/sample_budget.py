"""How much of its data an application may show."""

from engine.core.events.samples import TaskSample
from engine.core.units import KB, MB
from engine.scheduler.stage import Job

FOR_A_JOB = 500 * KB
FOR_AN_APPLICATION = 20 * MB


class SampleBudget:
    def __init__(self, shows_data: bool) -> None:
        self.shows_data = shows_data
        self._spent = 0

    def has_room_for(self, job: Job) -> bool:
        return self.shows_data and job.sample_bytes < FOR_A_JOB and self._spent < FOR_AN_APPLICATION

    def spend(self, job: Job, sample: TaskSample) -> bool:
        """Whether the sample may be kept."""
        if not self.has_room_for(job):
            return False
        size = len(repr(sample))
        job.sample_bytes += size
        self._spent += size
        return True
