"""The pages on which staff make accounts and say who may run code, and the one on which people join."""

import io

from django.contrib.auth import login
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from jobs.accounts import roster
from jobs.accounts.access import allow_code, forget_attempts
from jobs.builtin.outputs.result import write_csv
from jobs.errors import Forbidden
from jobs.models import JoinLink
from sparkui.forms.accounts import JoinForm, RosterForm
from sparkui.views.access import public_address, staff_required
from sparkui.views.request_data import posted, requested_page


@staff_required
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form = RosterForm(*posted(request), label_suffix="")
    if form.is_valid():
        given = form.cleaned_data
        return _passwords(request, roster.enrol(given["usernames"], given["may_run_code"], given["is_staff"]))
    grants = User.user_permissions.through.objects.filter(user=OuterRef("pk"), permission__codename="run_code")
    people = User.objects.annotate(may_run_code=Exists(grants)).order_by("username")
    links = [(link, public_address(request) + reverse("join", args=[link.code])) for link in JoinLink.open()]
    page = requested_page(request, people, 100)
    return render(request, "people/index.html", {"form": form, "page": page, "links": links})


def _passwords(request: HttpRequest, accounts: list[roster.Account]) -> HttpResponse:
    spreadsheet = io.StringIO()
    write_csv(spreadsheet, [roster.Account._fields, *accounts])
    return render(request, "people/passwords.html", {"accounts": accounts, "spreadsheet": spreadsheet.getvalue()})


@staff_required
@require_POST
def set_code_permission(request: HttpRequest, pk: int) -> HttpResponse:
    allow_code(get_object_or_404(User, pk=pk), request.POST.get("allowed") == "yes")
    return redirect("people")


@staff_required
@require_POST
@never_cache
def reset_password(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    password = roster.new_password()
    person.set_password(password)
    person.save(update_fields=["password"])
    forget_attempts(person.username)
    return _passwords(request, [roster.Account(person.username, password)])


@staff_required
@require_POST
def new_join_link(request: HttpRequest) -> HttpResponse:
    JoinLink.objects.create(may_run_code="may_run_code" in request.POST)
    return redirect("people")


@staff_required
@require_POST
def close_join_link(request: HttpRequest, pk: int) -> HttpResponse:
    JoinLink.objects.filter(pk=pk).delete()
    return redirect("people")


def join(request: HttpRequest, code: str) -> HttpResponse:
    open_links = JoinLink.open().filter(code=code.lower())
    link = open_links.first()
    if link is None:
        raise Forbidden("That join link is mistyped, closed or expired. Ask a member of staff for another.")
    form = JoinForm(request.POST or None)
    if not form.is_valid():
        return render(request, "people/join.html", {"form": form})
    person = form.save(commit=False)
    with transaction.atomic():
        got_a_place = open_links.update(places=F("places") - 1)
        if not got_a_place or User.objects.filter(username__iexact=person.username).exists():
            raise Forbidden("Somebody has just taken that username, or the link's last place.")
        person.save()
        allow_code(person, link.may_run_code)
    login(request, person)
    return redirect("home")
