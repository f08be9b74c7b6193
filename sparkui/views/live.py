"""What the live pages share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def render_live(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """The whole page or, when it asks again for itself, only its part that changes."""
    return render(request, template, context | {"frame": "frames/part.html" if request.htmx else "frames/page.html"})


def number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
