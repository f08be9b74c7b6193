from django.core.management import BaseCommand

from jobs.history.late_outputs import LateOutputs
from jobs.history.recorder import Recorder
from jobs.management.daemon import repeat
from jobs.submissions import sizes


class Command(BaseCommand):
    help = "Record the cluster's events in the database, for ever."
    requires_system_checks: list[str] = []

    def handle(self, *_: object, **options: object) -> None:
        LateOutputs().start()
        sizes.measure_in_the_background()
        repeat("recorder", Recorder().step)
