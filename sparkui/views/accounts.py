"""Signing in, and one's own password and tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from jobs.accounts.access import SignInTokens, count_attempt, forget_attempts
from jobs.errors import TooMany
from jobs.models import ApiToken


class TokenForm(forms.Form):
    token_name = forms.CharField(label="What is it for?", max_length=100)


class SignInForm(AuthenticationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)

    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        try:
            count_attempt(username, self.request.META.get("REMOTE_ADDR", ""))
        except TooMany as error:
            raise forms.ValidationError(str(error)) from None
        cleaned = super().clean()
        if self.user_cache:
            forget_attempts(username)
        return cleaned


@require_GET
def sign_in_by_link(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=pk, is_active=True).first()
    if user and SignInTokens().check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. Sign in with your password.")
    return redirect("home")


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    token_form = TokenForm(request.POST if "token_name" in request.POST else None, label_suffix="")
    password_form = PasswordChangeForm(
        request.user, request.POST if "old_password" in request.POST else None, label_suffix=""
    )
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    password_form.fields["new_password1"].help_text = "At least 8 characters."
    password_form.fields["new_password2"].help_text = ""
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    token = ApiToken.issue(request.user, token_form.cleaned_data["token_name"]) if token_form.is_valid() else None
    return render(
        request, "account.html", {"token_form": token_form, "password_form": password_form, "new_token": token}
    )


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token has been revoked.")
    return redirect("account")
