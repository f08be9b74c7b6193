"""The pages on which staff make accounts and say who may run code, and the one on which people join."""

import io
from typing import Any

from charset_normalizer import from_bytes
from django import forms
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from engine.core.units import MB, format_size
from jobs.accounts import roster
from jobs.accounts.access import allow_code, forget_attempts
from jobs.builtin.outputs.result import write_csv
from jobs.errors import Forbidden, Rejected
from jobs.models import JoinLink
from sparkui.views.access import public_address, staff_required

MAX_ROSTER = 1 * MB


class RosterForm(forms.Form):
    names = forms.CharField(label="Usernames, one on each line", required=False, widget=forms.Textarea({"rows": 3}))
    file = forms.FileField(
        label="Or a roster", required=False, help_text="A CSV file with a column called username or email."
    )
    may_run_code = forms.BooleanField(label="They may run their own code", required=False)
    is_staff = forms.BooleanField(label="They are staff, who see everybody's work and may run code", required=False)

    def clean(self) -> None:
        text, upload = self.cleaned_data.get("names", ""), self.cleaned_data.get("file")
        if max(len(text), upload.size if upload else 0) > MAX_ROSTER or (text and upload):
            raise forms.ValidationError(f"Give either names or a roster, of at most {format_size(MAX_ROSTER)}.")
        if upload:
            text = str(from_bytes(upload.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        try:
            self.cleaned_data["usernames"] = roster.usernames(text)
        except Rejected as error:
            raise forms.ValidationError(f"No account was made. {error}") from None


@staff_required
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form = RosterForm(*((request.POST, request.FILES) if request.method == "POST" else ()), label_suffix="")
    if form.is_valid():
        given = form.cleaned_data
        return _passwords(request, roster.enrol(given["usernames"], given["may_run_code"], given["is_staff"]))
    grants = User.user_permissions.through.objects.filter(user=OuterRef("pk"), permission__codename="run_code")
    people = User.objects.annotate(may_run_code=Exists(grants)).order_by("username")
    links = [(link, public_address(request) + reverse("join", args=[link.code])) for link in JoinLink.open()]
    page = Paginator(people, 100).get_page(request.GET.get("page"))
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
    person.set_password(password := roster.new_password())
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
    links: Any = JoinLink.open().filter(code=code.lower())
    if not (link := links.first()):
        raise Forbidden("That join link is mistyped, closed or expired. Ask a member of staff for another.")
    form = UserCreationForm(request.POST or None, label_suffix="")
    for name, hint in (
        ("username", "Letters, digits and @ . + - _"),
        ("password1", "At least 8 characters."),
        ("password2", ""),
    ):
        form.fields[name].help_text = hint
    if form.is_valid():
        person = form.save(commit=False)
        with transaction.atomic():
            if (
                not links.update(places=F("places") - 1)
                or User.objects.filter(username__iexact=person.username).exists()
            ):
                raise Forbidden("Somebody has just taken that username, or the link's last place.")
            person.save()
            allow_code(person, link.may_run_code)
        login(request, person)
        return redirect("home")
    return render(request, "people/join.html", {"form": form})
