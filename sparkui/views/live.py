"""Live pages, which keep asking for themselves through htmx."""

from collections.abc import Mapping

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def render_live(
    request: HttpRequest, template: str, context: Mapping[str, object], every: str | None = None
) -> HttpResponse:
    """The whole page or, for htmx, only its part that changes. It asks again `every` so often, such as "1s"."""
    frame = "frames/part.html" if request.htmx else "frames/page.html"
    return render(request, template, {**context, "frame": frame, "every": every})
