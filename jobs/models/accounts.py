"""API tokens. People are Django's own users."""

from __future__ import annotations

import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import models


def _digest(secret: str) -> str:
    """A token is 256 random bits, so a fast hash is enough: there is no dictionary to try."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """The token itself, which is not stored and cannot be shown again."""
        secret = "kindling_" + secrets.token_urlsafe(32)
        cls.objects.create(user=user, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def owner_of(cls, secret: str) -> User | None:
        return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()
