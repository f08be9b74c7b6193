"""What the forms that submit work have in common."""

import shlex
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.auth.models import User

from engine.core.conf import SHOW_DATA
from engine.core.units import format_size
from jobs.errors import Rejected
from jobs.models import Dataset, Pool, Submission


class SubmissionForm(forms.Form):
    """It has a field for the pool. Each subclass adds its own, and says how to submit them."""

    show_data = forms.BooleanField(
        label="Show the data", required=False, help_text="The DAG then shows a few records of each partition."
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.user = user
        _own, *shared = Pool.names_open_to(user)
        choices = [("", "Your own"), *((name, name) for name in shared)]
        self.fields["pool"] = forms.ChoiceField(
            choices=choices, required=False, help_text="Whose share of the slots it uses."
        )
        self.has_pools = bool(shared)
        if self.initial.get("pool") not in shared:  # an earlier run's may be somebody's own, or closed since
            self.initial["pool"] = ""

    def edit_as_code(self, name: str, language: str, rows: int) -> None:
        """Give a field the editor of editor.js. A form that comes back with errors holds text that is nowhere else."""
        plain = {"rows": rows, "spellcheck": "false", "wrap": "off"}
        editor = {"data-editor": True, "data-language": language, "data-unsaved": self.is_bound}
        self.fields[name].widget = forms.Textarea(plain | editor)

    def settings(self, others: Mapping[str, str] | None = None) -> dict[str, str]:
        """The submission's: those, and whether it shows its data."""
        kept = {key: value for key, value in (others or {}).items() if key != SHOW_DATA}
        return kept | {SHOW_DATA: "true"} if self.cleaned_data["show_data"] else kept

    def submit(self) -> Submission:
        raise NotImplementedError

    def submit_if_valid(self) -> Submission | None:
        """If the service turns the work down, the reason becomes one of the form's errors."""
        try:
            return self.submit() if self.is_valid() else None
        except Rejected as error:
            self.add_error(None, str(error))
            return None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


def dataset_label(dataset: Dataset) -> str:
    return f"{dataset.name} ({format_size(dataset.size)}, no. {dataset.pk})"


def initial_values(earlier: Submission) -> dict[str, Any]:
    """What any of these forms starts with, to edit a submission and run it again."""
    attached = list(earlier.datasets.filter(deleted=False).values_list("pk", flat=True))
    inputs = [*attached, *(f"~/{path}" for path in earlier.input_paths)]
    return earlier.params | {
        "code": earlier.code,
        "name": earlier.script,
        "args": shlex.join(earlier.args),
        "earlier": earlier.pk,
        "pool": earlier.pool,
        "show_data": earlier.conf.get(SHOW_DATA, "").lower() == "true",
        "datasets": attached,
        "dataset": next(iter(inputs), None),
        "path": earlier.path,
        "paths": earlier.input_paths,
    }
