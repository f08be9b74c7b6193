from django.core.management import BaseCommand

from jobs.management.daemon import repeat
from jobs.scheduling.dispatcher import Dispatcher


class Command(BaseCommand):
    help = "Hand queued submissions to the drivers' worker, for ever."
    requires_system_checks: list[str] = []

    def handle(self, *_: object, **options: object) -> None:
        repeat("dispatcher", Dispatcher().step)
