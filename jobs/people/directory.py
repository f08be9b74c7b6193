"""Finding people, and what each of them has."""

from typing import Literal, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Lower

from jobs.models import Submission, TaskAttempt

MAX_SEARCH = 5000  # characters

Group = Literal["", "staff", "students", "suspended"]
_GROUPS = {
    "": Q(),
    "staff": Q(is_staff=True),
    "students": Q(is_staff=False),
    "suspended": Q(is_active=False),
}


def everybody() -> QuerySet[User]:
    """Each has `may_run_code`. For somebody who is suspended, that is what they will have once restored."""
    grants = User.user_permissions.through.objects.filter(user=OuterRef("pk"), permission__codename="run_code")
    people = User.objects.annotate(may_run_code=Q(is_staff=True) | Exists(grants))
    return people.select_related("own_quota").order_by(Lower("username"), "pk")


def search(text: str, group: Group) -> QuerySet[User]:
    """Those whose username has any of the words in it, so that a pasted list of names finds them all."""
    people = everybody().filter(_GROUPS[group])
    words = text.casefold().replace(",", " ").split()
    if not words:
        return people
    usernames = User.objects.values_list("pk", "username")  # compared here: see `jobs.accounts.names`
    return people.filter(pk__in=[pk for pk, name in usernames if any(word in name.casefold() for word in words)])


class Activity(NamedTuple):
    submissions: int
    unfinished: int
    slot_seconds: float  # of the finished tasks that the history still has


def activity_of(person: User) -> Activity:
    attempts = TaskAttempt.objects.filter(application__submission__owner=person)
    return Activity(
        submissions=person.submissions.count(),
        unfinished=person.submissions.filter(state__in=Submission.UNFINISHED).count(),
        slot_seconds=attempts.aggregate(total=Sum(F("ended") - F("started"), default=0.0))["total"],
    )
