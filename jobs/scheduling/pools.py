"""Changing how the slots are shared, while jobs run."""

from contextlib import suppress

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from engine.scheduler.pools import read_allocations
from jobs import cluster
from jobs.errors import Rejected
from jobs.models import Pool, Scheduling
from jobs.models.pools import OWN_PREFIX


class PoolForm(forms.ModelForm):
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("username"),
        label="Or only these people, and staff",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Pool
        fields = ["name", "weight", "min_share", "mode", "open_to_all", "members"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if name.startswith(OWN_PREFIX):
            username = name.removeprefix(OWN_PREFIX)
            if not User.objects.filter(username=username).exists():
                raise forms.ValidationError(f"Nobody has the username {username}.")
        return name


def publish() -> None:
    """Send the pools to the task board. The dispatcher also does so every second, in case Redis has restarted."""
    with suppress(*cluster.UNREACHABLE):
        cluster.board().configure_pools(Pool.for_scheduler(), Scheduling.current().between_pools)


@transaction.atomic
def import_allocations(document: bytes, open_to_all: bool) -> list[str]:
    """Add or update all the pools in a `fairscheduler.xml`, or none. One that exists keeps its members."""
    try:
        found = read_allocations(document)
    except ValueError as error:
        raise Rejected(str(error)) from None
    if not found:
        raise Rejected("The file defines no pool.")
    for name, given in found.items():
        pool = Pool.objects.filter(name=name).first() or Pool(name=name, open_to_all=open_to_all)
        pool.weight, pool.min_share, pool.mode = given.weight, given.min_share, given.mode
        try:
            pool.full_clean()
        except ValidationError as error:
            raise Rejected(f"Pool {name!r}: {' '.join(error.messages)}") from None
        pool.save()
    return list(found)
