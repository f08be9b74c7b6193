"""Who may do what, the one-time sign-in link, and the limit on guessing passwords."""

from datetime import timedelta

from django.contrib.auth.models import Permission, User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.utils import timezone

from jobs.errors import TooMany
from jobs.models import SignInAttempt

# A whole class may share one IP address, so an address is allowed many more wrong passwords than one account.
TRIES_FROM_AN_ADDRESS = 300
TRIES_FOR_AN_ACCOUNT = 10
WINDOW_MINUTES = 5


class SignInTokens(PasswordResetTokenGenerator):
    """A token is signed together with the time of the last sign-in, so using it spends it."""

    key_salt = "kindling.sign-in"


def sign_in_path(user: User) -> str:
    """Spelt out, since `reverse` would have a command import every view, which takes seconds."""
    return f"/sign-in/{user.pk}/{SignInTokens().make_token(user)}"


def can_run_code(user: User) -> bool:
    return user.is_staff or user.has_perm("jobs.run_code")


def allow_code(user: User, allowed: bool) -> None:
    permission = Permission.objects.get(content_type__app_label="jobs", codename="run_code")
    if allowed:
        user.user_permissions.add(permission)
    else:
        user.user_permissions.remove(permission)


@transaction.atomic
def count_attempt(username: str, address: str) -> None:
    """Call this before the password is checked, so that guesses sent together count too. Raises `TooMany`."""
    SignInAttempt.objects.filter(time__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    recent = SignInAttempt.objects.filter(address=address)
    if recent.filter(username=username).count() >= TRIES_FOR_AN_ACCOUNT or recent.count() >= TRIES_FROM_AN_ADDRESS:
        raise TooMany(f"Too many wrong passwords. Wait {WINDOW_MINUTES} minutes, or ask staff to reset yours.")
    SignInAttempt.objects.create(username=username, address=address)


def forget_attempts(username: str) -> None:
    SignInAttempt.objects.filter(username=username).delete()
