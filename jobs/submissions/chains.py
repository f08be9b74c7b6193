"""Submissions that run `after` others.

A submission can name only those that exist already. So a chain has no cycles, and its ids are in running order.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from jobs.errors import Rejected
from jobs.models import Cell, Submission

MAX_AFTER = 100
MOST_FOLLOWERS_SHOWN = 100
_DELETED = "deleted"
_UNSUCCESSFUL = {Submission.FAILED: "failed", Submission.CANCELLED: "was cancelled", _DELETED: "was deleted"}


class Chain(NamedTuple):
    """The steps just before a submission, and those just after it."""

    before: list[Submission]
    after: list[Submission]


def checked_after(submission: Submission) -> list[int]:
    """Even staff may name only their own, since the steps of a chain share one person's folder."""
    ids = sorted(set(submission.after))
    if len(ids) > MAX_AFTER:
        raise Rejected(f"A submission may run after at most {MAX_AFTER} others.")
    possible_ids = [number for number in ids if 0 < number < 2**63]  # the database would refuse the others
    own = submission.owner.submissions.only("owner", "is_console").in_bulk(possible_ids)
    for number in ids:
        if number not in own:
            raise Rejected(f"You have no submission {number} for this one to run after.")
        if own[number].is_console:
            raise Rejected(f"Submission {number} is a console, which has no end to wait for.")
    return ids


def succeeded_among(needs: Iterable[list[int]]) -> set[int]:
    return {pk for pk, state in _states_of(needs).items() if state == Submission.SUCCEEDED}


def cancel_stranded() -> None:
    """Cancel each submission that needs one that has failed or been cancelled, and so on down its chain."""
    needs = dict(_queued().exclude(after=[]).order_by("pk").values_list("pk", "after"))
    states = _states_of(needs.values())
    causes: dict[int, str] = {}  # for those cancelled here: what went wrong at the top of the chain
    for pk, after in needs.items():
        lost = next((need for need in after if states.get(need) in _UNSUCCESSFUL), None)
        if lost is None:
            continue
        ending = _UNSUCCESSFUL[states[lost]]
        because = f" because {causes[lost]}" if lost in causes else ""
        reason = f"It was to run after submission {lost}, which {ending}{because}."
        unchanged = _queued().filter(pk=pk, after=after)  # `release_followers` may have run meanwhile
        if not unchanged.update(state=Submission.CANCELLED, error=reason, ended=timezone.now()):
            continue
        states[pk] = Submission.CANCELLED
        causes[pk] = causes.get(lost, f"submission {lost} {ending}")
    if causes:
        Cell.objects.filter(console__in=causes, state="waiting").update(state="cancelled")


def release_followers(ids: Collection[int]) -> None:
    """For submissions that are being deleted. Nothing need wait any longer for those of them that succeeded."""
    succeeded = succeeded_among([list(ids)])
    for pk, after in list(_queued().values_list("pk", "after")):
        if succeeded.intersection(after):
            _queued().filter(pk=pk).update(after=[need for need in after if need not in succeeded])


def around(submission: Submission) -> Chain:
    own = Submission.objects.filter(owner=submission.owner_id).order_by("pk")
    # Not every database can look inside a JSON list, but its text narrows the search.
    candidates = own.filter(pk__gt=submission.pk, after__icontains=str(submission.pk)).values_list("pk", "after")
    followers = [pk for pk, after in candidates if submission.pk in after][:MOST_FOLLOWERS_SHOWN]
    if not submission.after and not followers:
        return Chain([], [])
    steps = own.defer("code")
    return Chain(list(steps.filter(pk__in=submission.after)), list(steps.filter(pk__in=followers)))


def _queued() -> QuerySet[Submission]:
    return Submission.objects.filter(state=Submission.QUEUED)


def _states_of(needs: Iterable[list[int]]) -> dict[int, str]:
    ids = {need for after in needs for need in after}
    found = Submission.objects.only("state").in_bulk(ids)
    return {pk: found[pk].state if pk in found else _DELETED for pk in ids}
