"""The forms of the built-in applications, with a field for each of their parameters."""

from functools import cache, cached_property
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import QueryDict

from jobs.builtin.catalog import CATALOG, BuiltIn
from jobs.files import datasets
from jobs.models import Dataset, Submission
from jobs.submissions import available_inputs, built_in, query_tables
from jobs.submissions.available_inputs import Table
from jobs.submissions.queueing import find_datasets
from sparkui.forms import inputs
from sparkui.forms.submission import SeveralFiles, SubmissionForm

TRAINERS = ("kmeans", "logistic_regression", "pick_model")
MODELS_LISTED = 30


@cache
def _parameter_schemas(app: str) -> dict[str, dict[str, Any]]:
    return CATALOG[app].parameters.model_json_schema()["properties"]


def _parameter_field(schema: dict[str, Any]) -> forms.Field:
    """The field for a parameter, from its JSON schema."""
    common = {
        "label": schema["title"],
        "help_text": schema["description"],
        "initial": schema["default"],
        "required": False,
    }
    if "enum" in schema:
        return forms.ChoiceField(choices=[(choice, choice) for choice in schema["enum"]], **common)
    if schema["type"] == "boolean":
        return forms.BooleanField(**common)
    if schema["type"] == "string":
        return forms.CharField(**common)
    field = forms.IntegerField if schema["type"] == "integer" else forms.FloatField
    return field(min_value=schema.get("minimum"), max_value=schema.get("maximum"), **common)


class FormWithParameters(SubmissionForm):
    def __init__(self, app: BuiltIn, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.app = app
        for name, schema in _parameter_schemas(app.name).items():
            self.fields[name] = _parameter_field(schema)

    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.reading_parameters]

    def sets_reading(self) -> bool:
        """Whether any of the reading fields has been changed from its default."""
        return any(bound.value() and str(bound.value()) != str(bound.field.initial) for bound in self.reading_fields())

    def given_parameters(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in self.app.parameters.model_fields}
        return {name: value for name, value in given.items() if value not in (None, "")}

    def submit_with(self, attached: list[Dataset], params: dict[str, Any], paths: list[str]) -> Submission:
        pool = self.cleaned_data["pool"]
        return built_in.submit_built_in(self.user, self.app.name, attached, params, pool, paths, conf=self.settings())


class BuiltInForm(FormWithParameters):
    data: QueryDict
    file = forms.FileField(label="Upload a file", required=False)
    dataset = forms.CharField(label="Or choose one of your files", required=False, strip=False)
    path = forms.CharField(
        label="Or type its path",
        required=False,
        help_text="Of any file or directory in your folder.",
        widget=forms.TextInput({"placeholder": "data/sales", "autocomplete": "off"}),
    )

    def __init__(self, app: BuiltIn, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(app, user, *args, **kwargs)
        self.fields["dataset"].widget = forms.Select(choices=self._options)  # called only if the list is shown
        if app.name == "predict":
            self.fields["model"].widget = forms.Select(choices=self._models)
            self.fields["model"].help_text = "A run of k-means, Logistic regression or Pick a model."

    def _models(self) -> list[tuple[int, str]]:
        """The person's latest, and the one that is chosen."""
        succeeded = Submission.objects.filter(app__in=TRAINERS, state=Submission.SUCCEEDED).prefetch_related("datasets")
        runs = list(succeeded.filter(owner=self.user)[:MODELS_LISTED])
        chosen = str(self["model"].value())
        if chosen.isdecimal():
            runs += succeeded.visible_to(self.user).filter(pk=chosen[:18])
        labels = {run.pk: f"No. {run.pk}: {run.title} on {', '.join(run.inputs)}" for run in runs if run.has_model}
        return list(labels.items())

    def _options(self) -> list[tuple[str, str]]:
        chosen = str(self["dataset"].value() or "")
        return [("", ""), *inputs.options(self.user, self.app.may_read, chosen)]

    def parameters(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.own_parameters]

    def knobs(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.knobs]

    def kept(self) -> list[forms.BoundField]:
        """The fields that a lesson's page hides, and sends again unchanged with its knobs."""
        return [field for field in self if field.name not in ("file", "path", *self.app.knobs)]

    def clean(self) -> None:
        if not self.app.takes:
            return
        if upload := self.cleaned_data.get("file"):
            # Kept even if something else is wrong, since a browser cannot put a file back into the form.
            stored = datasets.store(self.user, upload)
            self.cleaned_data |= {"dataset": str(stored.pk), "path": ""}
            self.data = self.data.copy()
            self.data["dataset"] = stored.pk
            self.data["path"] = ""
        elif not self.cleaned_data.get("dataset") and not self.cleaned_data.get("path") and not self.errors:
            raise forms.ValidationError("Choose a file to run on.")

    def submit(self) -> Submission:
        given = self.cleaned_data
        attached, paths = [], []
        if given["dataset"].isdecimal() and not given["path"]:
            attached = find_datasets(self.user, [int(given["dataset"][:18])])
        elif self.app.takes:
            paths = [given["path"] or given["dataset"]]
        return self.submit_with(attached, self.given_parameters(), paths)


class SqlForm(FormWithParameters):
    """It has no list to choose inputs from: a query gets those that it names."""

    uploads = forms.Field(
        label="Upload more tables", required=False, widget=SeveralFiles, help_text=CATALOG["sql"].takes
    )
    # What the page was opened for. The query may call these by their plain names, however deep they lie.
    paths = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(CATALOG["sql"], user, *args, **kwargs)
        self.edit_as_code("query", "sql", rows=8)

    @cached_property
    def tables(self) -> list[Table]:
        return available_inputs.tables(self.user)

    def clean(self) -> None:
        for upload in self.cleaned_data.get("uploads") or ():
            datasets.store(self.user, upload)

    def submit(self) -> Submission:
        given = self.cleaned_data
        query = given["query"].replace("\r\n", "\n")
        paths = query_tables.otherwise_unknown(self.user, query, given["paths"] or ())
        params = self.given_parameters() | {"query": query}
        return self.submit_with([], params, paths)
