"""The datasets page."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from jobs import datasets
from jobs.builtin.catalog import CATALOG
from jobs.errors import Rejected
from jobs.models import Dataset


@login_required
def index(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        for upload in request.FILES.getlist("file"):
            try:
                messages.success(request, f"Uploaded {datasets.store(request.user, upload).name}.")
            except Rejected as error:
                messages.error(request, str(error))
        return redirect("datasets")
    visible = Dataset.objects.visible_to(request.user).select_related("owner")
    page = Paginator(visible, 50).get_page(request.GET.get("page"))
    return render(request, "datasets.html", {"page": page, "apps": CATALOG.values()})
