"""The forms that submit work. They gather what was typed; jobs.submissions.submitting decides whether it may run."""

import shlex
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from engine.core.units import format_size
from jobs.builtin.catalog import CATALOG, BuiltIn
from jobs.errors import Rejected
from jobs.files import datasets
from jobs.models import Dataset, Pool, Submission
from jobs.submissions import submitting

TABLES_LISTED, TABLES_DESCRIBED = 200, 8


def _describe(dataset: Dataset) -> str:
    return f"{dataset.name} ({format_size(dataset.size)}, no. {dataset.pk})"


def _parameter_field(schema: dict[str, Any]) -> forms.Field:
    common = {
        "label": schema["title"],
        "help_text": schema["description"],
        "initial": schema["default"],
        "required": False,
    }
    if "enum" in schema:
        return forms.ChoiceField(choices=[(choice, choice) for choice in schema["enum"]], **common)
    if schema["type"] == "string":
        return forms.CharField(**common)
    field = forms.IntegerField if schema["type"] == "integer" else forms.FloatField
    return field(min_value=schema.get("minimum"), max_value=schema.get("maximum"), **common)


class SubmissionForm(forms.Form):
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


class FormWithParameters(SubmissionForm):
    """For a built-in application."""

    def __init__(self, app: BuiltIn, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.app = app
        for name, schema in app.parameters.model_json_schema()["properties"].items():
            self.fields[name] = _parameter_field(schema)

    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.reading_parameters]

    def sets_reading(self) -> bool:
        return any(str(it.value() or it.field.initial) != str(it.field.initial) for it in self.reading_fields())

    def given_parameters(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in self.app.parameters.model_fields}
        return {name: value for name, value in given.items() if value not in (None, "")}


class BuiltInForm(FormWithParameters):
    data: Any
    file = forms.FileField(label="Upload a file", required=False)
    dataset = forms.ModelChoiceField(None, label="Or choose an earlier upload", required=False, empty_label="")

    def __init__(self, app: BuiltIn, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(app, user, *args, **kwargs)
        self.fields["dataset"].queryset = Dataset.objects.usable_by(user)
        self.fields["dataset"].label_from_instance = _describe

    def parameters(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.own_parameters]

    def knobs(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.knobs]

    def kept(self) -> list[forms.BoundField]:
        """What stays as it is when a knob is turned."""
        return [field for field in self if field.name not in ("file", *self.app.knobs)]

    def clean(self) -> None:
        if upload := self.cleaned_data.get("file"):
            # Kept even if something else is wrong, since a browser cannot put a file back into the form.
            self.cleaned_data["dataset"] = datasets.store(self.user, upload)
            self.data = self.data.copy()
            self.data["dataset"] = self.cleaned_data["dataset"].pk
        elif not self.cleaned_data.get("dataset") and not self.errors:
            raise forms.ValidationError("Choose a file to run on.")

    def submit(self) -> Submission:
        given, params = self.cleaned_data, self.given_parameters()
        return submitting.submit_built_in(self.user, self.app.name, [given["dataset"]], params, given["pool"])


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FormWithDatasets(SubmissionForm):
    datasets = forms.ModelMultipleChoiceField(
        None,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each appears in the working directory, under its own name.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        attached = self.data.getlist("datasets") if self.is_bound and self.data else self.initial.get("datasets", [])
        earlier = Dataset.objects.visible_to(user).filter(pk__in=[pk for pk in attached if str(pk).isdecimal()])
        self.fields["datasets"].queryset = Dataset.objects.usable_by(user) | earlier
        self.fields["datasets"].label_from_instance = _describe


class ConsoleForm(FormWithDatasets):
    def submit(self) -> Submission:
        return submitting.start_console(self.user, list(self.cleaned_data["datasets"]), self.cleaned_data["pool"])


class ScriptForm(FormWithDatasets):
    data: Any
    code = forms.CharField(
        label="Script",
        required=False,
        strip=False,
        help_text="Shift-Enter runs it. Escape and then Tab leaves the editor.",
        widget=forms.Textarea({"rows": 12, "spellcheck": "false", "wrap": "off", "data-editor": True}),
    )
    name = forms.CharField(required=False, widget=forms.HiddenInput)
    earlier = forms.IntegerField(required=False, widget=forms.HiddenInput)  # the submission whose settings it keeps
    file = forms.FileField(
        label="Or upload a script", required=False, help_text="It is run in place of the text above."
    )
    uploads = forms.Field(
        label="Helper modules and data",
        required=False,
        widget=SeveralFiles,
        help_text="They are kept as datasets, and attached.",
    )
    args = forms.CharField(label="Arguments", required=False, help_text="As on a command line, for sys.argv.")

    def clean_args(self) -> list[str]:
        try:
            return shlex.split(self.cleaned_data["args"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def clean_file(self) -> tuple[str, str] | None:
        upload: UploadedFile | None = self.cleaned_data["file"]
        try:
            return (upload.name, submitting.read_script(upload.name, upload)) if upload else None
        except Rejected as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        """Uploads are kept even if something else is wrong, since a browser cannot put a file back into the form."""
        given, self.data = self.cleaned_data, self.data.copy()
        if given.get("file"):
            given["name"], given["code"] = self.data["name"], self.data["code"] = given["file"]
        stored = [datasets.store(self.user, upload) for upload in given.get("uploads") or ()]
        replaced = {dataset.name for dataset in stored}
        given["datasets"] = [*(old for old in given.get("datasets", ()) if old.name not in replaced), *stored]
        self.data.setlist("datasets", [dataset.pk for dataset in given["datasets"]])
        self.fields["datasets"].queryset = self.fields["datasets"].queryset.all()

    def submit(self) -> Submission:
        given = self.cleaned_data
        earlier = Submission.objects.visible_to(self.user).filter(pk=given["earlier"]).first()
        code, name = given["code"].replace("\r\n", "\n"), given["name"] or "main.py"
        conf = earlier.conf if earlier else {}
        return submitting.submit_script(
            self.user, code, given["args"], given["datasets"], given["pool"], name, conf=conf
        )


class SqlForm(FormWithParameters):
    """The query's own words choose its datasets."""

    uploads = forms.Field(
        label="Upload more tables", required=False, widget=SeveralFiles, help_text=CATALOG["sql"].takes
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(CATALOG["sql"], user, *args, **kwargs)
        editor = {"rows": 8, "spellcheck": "false", "wrap": "off", "data-editor": True, "data-language": "sql"}
        self.fields["query"].widget = forms.Textarea(editor)

    @cached_property
    def tables(self) -> list[tuple[str, Dataset, str]]:
        """The latest few come with their columns' names."""
        named = list(datasets.by_table_name(self.user).items())[:TABLES_LISTED]
        return [
            (name, it, datasets.column_names(it) if at < TABLES_DESCRIBED else "")
            for at, (name, it) in enumerate(named)
        ]

    def clean(self) -> None:
        for upload in self.cleaned_data.get("uploads") or ():
            datasets.store(self.user, upload)

    def submit(self) -> Submission:
        given = self.cleaned_data
        params = self.given_parameters() | {"query": given["query"].replace("\r\n", "\n")}
        return submitting.submit_built_in(self.user, self.app.name, [], params, given["pool"])


def as_it_was(earlier: Submission) -> dict[str, Any]:
    """A form's initial values, for editing a submission and running it again."""
    attached = list(earlier.datasets.filter(deleted=False).values_list("pk", flat=True))
    script = {"code": earlier.code, "name": earlier.script, "args": shlex.join(earlier.args), "earlier": earlier.pk}
    return earlier.params | script | {"pool": earlier.pool, "datasets": attached, "dataset": next(iter(attached), None)}
