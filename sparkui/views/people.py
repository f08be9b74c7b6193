"""The page on which staff make accounts, and say who may run code."""

import secrets

from django import forms
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from jobs.accounts import allow_code
from sparkui.views.access import staff_required


class PersonForm(forms.ModelForm):
    may_run_code = forms.BooleanField(label="May run their own code", required=False)

    class Meta:
        model = User
        fields = ["username", "is_staff"]
        labels = {"is_staff": "Staff, who see everybody's work and may run code"}
        help_texts = {"username": "Letters, digits and @ . + - _", "is_staff": ""}


@staff_required
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form, created = PersonForm(request.POST or None, label_suffix=""), None
    if form.is_valid():
        created = {"username": form.instance.username, "password": secrets.token_urlsafe(9)}
        form.instance.set_password(created["password"])
        allow_code(form.save(), form.cleaned_data["may_run_code"])
        form = PersonForm(label_suffix="")
    grants = User.user_permissions.through.objects.filter(user=OuterRef("pk"), permission__codename="run_code")
    people = User.objects.annotate(may_run_code=Exists(grants)).order_by("username")
    return render(request, "people.html", {"form": form, "created": created, "people": people})


@staff_required
@require_POST
def set_code_permission(request: HttpRequest, pk: int) -> HttpResponse:
    allow_code(get_object_or_404(User, pk=pk), request.POST.get("allowed") == "yes")
    return redirect("people")
