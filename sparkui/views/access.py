"""Who may see a page."""

import functools
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse


def staff_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return checked


def public_address(request: HttpRequest) -> str:
    """Behind a proxy, the request itself may not say what people type."""
    return next(iter(settings.CSRF_TRUSTED_ORIGINS), None) or request.build_absolute_uri("/").removesuffix("/")
