"""The forms for signing in, for one's own password and tokens, and for making accounts."""

from typing import Any

from charset_normalizer import from_bytes
from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.http import QueryDict

from engine.core.units import MB, format_size
from jobs.accounts import roster
from jobs.accounts.access import count_attempt, forget_attempts
from jobs.errors import Rejected, TooMany

MAX_ROSTER = 1 * MB
PASSWORD_HINT = "At least 8 characters."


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


class PasswordForm(PasswordChangeForm):
    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(user, data, label_suffix="")
        self.fields["old_password"].widget.attrs.pop("autofocus")
        self.fields["new_password1"].help_text = PASSWORD_HINT
        self.fields["new_password2"].help_text = ""


class JoinForm(UserCreationForm):
    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        self.fields["username"].help_text = "Letters, digits and @ . + - _"
        self.fields["password1"].help_text = PASSWORD_HINT
        self.fields["password2"].help_text = ""


class RosterForm(forms.Form):
    names = forms.CharField(label="Usernames, one on each line", required=False, widget=forms.Textarea({"rows": 3}))
    file = forms.FileField(
        label="Or a roster", required=False, help_text="A CSV file with a column called username or email."
    )
    may_run_code = forms.BooleanField(label="They may run their own code", required=False)
    is_staff = forms.BooleanField(label="They are staff, who see everybody's work and may run code", required=False)

    def clean(self) -> None:
        text = self.cleaned_data.get("names", "")
        upload = self.cleaned_data.get("file")
        size = upload.size if upload else len(text)
        if size > MAX_ROSTER or (text and upload):
            raise forms.ValidationError(f"Give either names or a roster, of at most {format_size(MAX_ROSTER)}.")
        if upload:
            decoded = from_bytes(upload.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
            text = str(decoded or "")
        try:
            self.cleaned_data["usernames"] = roster.usernames(text)
        except Rejected as error:
            raise forms.ValidationError(f"No account was made. {error}") from None
