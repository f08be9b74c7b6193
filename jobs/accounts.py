"""Who may do what, and the one-time sign-in link."""

from django.contrib.auth.models import Permission, User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse


class SignInTokens(PasswordResetTokenGenerator):
    """A token is signed together with the time of the last sign-in, so using it spends it."""

    key_salt = "kindling.sign-in"


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, SignInTokens().make_token(user)])


def can_run_code(user: User) -> bool:
    return user.is_staff or user.has_perm("jobs.run_code")


def allow_code(user: User, allowed: bool) -> None:
    permission = Permission.objects.get(content_type__app_label="jobs", codename="run_code")
    (user.user_permissions.add if allowed else user.user_permissions.remove)(permission)
