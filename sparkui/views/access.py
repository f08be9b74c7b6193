"""Who may see a page."""

import functools
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse


def staff_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: object) -> HttpResponse:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return checked


def public_address(request: HttpRequest) -> str:
    """Behind a proxy, the request itself may not say what people type."""
    if settings.CSRF_TRUSTED_ORIGINS:  # from --public-url
        return settings.CSRF_TRUSTED_ORIGINS[0]
    return request.build_absolute_uri("/").removesuffix("/")
