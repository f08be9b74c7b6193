"""Changing how the slots are shared, while jobs run."""

from contextlib import suppress
from copy import copy

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models.functions import Lower

from engine.scheduler.pools import read_allocations
from jobs import cluster
from jobs.accounts import audit
from jobs.errors import Rejected
from jobs.models import Pool, Scheduling, Submission
from jobs.models.pools import OWN_PREFIX, own_pool


class PoolForm(forms.ModelForm):
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by(Lower("username"), "pk"),
        label="Or only these people, and staff",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Pool
        fields = ["name", "weight", "min_share", "mode", "open_to_all", "members"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        is_renamed = self.instance.pk and name != self.instance.name
        if is_renamed and (self.instance.owner or name.startswith(OWN_PREFIX)):
            raise forms.ValidationError("A pool cannot be renamed to or from somebody's own. Add another pool instead.")
        if name.startswith(OWN_PREFIX):
            username = name.removeprefix(OWN_PREFIX)
            if not User.objects.filter(username=username).exists():
                raise forms.ValidationError(f"Nobody has the username {username}.")
        return name


def publish() -> None:
    """Send the pools to the task board. The dispatcher also does so every second, in case Redis has restarted."""
    with suppress(*cluster.UNREACHABLE):
        between_pools = Scheduling.current().between_pools
        cluster.board().configure_pools(Pool.for_scheduler(), between_pools, Pool.ids_of_shared())


def save(actor: User, form: PoolForm) -> Pool:
    """Add or change a pool, from a valid form. One that is renamed keeps its submissions."""
    with transaction.atomic():
        earlier = Pool.objects.filter(pk=form.instance.pk).first()
        earlier_members = _members(earlier) if earlier else set()
        pool = form.save()
        if earlier and earlier.name != pool.name:
            Submission.objects.filter(pool=earlier.name).update(pool=pool.name)
            audit.record(actor, "renamed the pool", earlier, f"to {pool}")
        _log_definition(actor, earlier, pool)
        _log_members(actor, pool, earlier_members)
    publish()
    return pool


def delete(actor: User, pool: Pool) -> None:
    """Its queued submissions go to their owners' own pools. Those that are running carry on, with a weight of 1."""
    with transaction.atomic():
        queued = Submission.objects.filter(pool=pool.name, state=Submission.QUEUED, admitted=None)
        for owner in User.objects.filter(pk__in=queued.values("owner")):
            queued.filter(owner=owner).update(pool=own_pool(owner))
        audit.record(actor, "deleted the pool", pool, _definition(pool))
        pool.delete()
    publish()


def _members(pool: Pool) -> set[str]:
    return set(pool.members.values_list("username", flat=True))


def _definition(pool: Pool) -> str:
    users = "everybody" if pool.open_to_all else "its members"
    return f"weight {pool.weight}, minimum share {pool.min_share}, {pool.mode}, for {pool.owner or users}"


def _log_definition(actor: User, earlier: Pool | None, pool: Pool) -> None:
    if earlier is None:
        audit.record(actor, "added the pool", pool, _definition(pool))
    elif _definition(earlier) != _definition(pool):
        audit.record(actor, "changed the pool", pool, f"{_definition(pool)} (was {_definition(earlier)})")


def _log_members(actor: User, pool: Pool, earlier_members: set[str]) -> None:
    members = _members(pool)
    if added := members - earlier_members:
        audit.record(actor, "added members to the pool", pool, ", ".join(sorted(added)))
    if removed := earlier_members - members:
        audit.record(actor, "removed members from the pool", pool, ", ".join(sorted(removed)))


@transaction.atomic
def import_allocations(actor: User, document: bytes, open_to_all: bool) -> list[str]:
    """Add or update all the pools in a `fairscheduler.xml`, or none. One that exists keeps its members."""
    try:
        found = read_allocations(document)
    except ValueError as error:
        raise Rejected(str(error)) from None
    if not found:
        raise Rejected("The file defines no pool.")
    for name, given in found.items():
        earlier = Pool.objects.filter(name=name).first()
        pool = copy(earlier) if earlier else Pool(name=name, open_to_all=open_to_all)
        pool.weight, pool.min_share, pool.mode = given.weight, given.min_share, given.mode
        try:
            pool.full_clean()
        except ValidationError as error:
            raise Rejected(f"Pool {name!r}: {' '.join(error.messages)}") from None
        pool.save()
        _log_definition(actor, earlier, pool)
    return list(found)
