"""What the page of a queued submission says, and how seldom it needs to ask again."""

from typing import NamedTuple

from jobs.models import Submission

AHEAD_FOR_EACH_SECOND = 4
LONGEST_PAUSE = 20  # seconds


class Turn(NamedTuple):
    ahead: int  # how many older ones are queued too. The fair order may let it pass some of them.
    pause: int  # the seconds until the page asks again


def turn_of(submission: Submission) -> Turn:
    """When a whole class is queued, pages that asked every second would take the processor from the jobs."""
    if submission.state != Submission.QUEUED or submission.admitted:
        return Turn(ahead=0, pause=1)
    queued = Submission.objects.filter(state=Submission.QUEUED, is_console=submission.is_console)
    ahead = queued.filter(pk__lt=submission.pk, after=[]).count()
    return Turn(ahead, pause=min(1 + ahead // AHEAD_FOR_EACH_SECOND, LONGEST_PAUSE))
