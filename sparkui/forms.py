"""The forms that submit work. They gather what was typed; jobs.submissions decides whether it may run."""

import shlex
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from engine.units import format_size
from jobs import datasets, submissions
from jobs.builtin.catalog import BuiltIn
from jobs.models import Dataset, Pool, Submission

STARTER_SCRIPT = """\
from pyspark import SparkContext

sc = SparkContext(appName="word count")
lines = sc.parallelize(["a spark and some kindling", "a fire and some tea"])
counts = lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
for word, count in sorted(counts.collect()):
    print(word, count)
"""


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


class BuiltInForm(SubmissionForm):
    data: Any
    file = forms.FileField(label="Upload a file", required=False)
    dataset = forms.ModelChoiceField(None, label="Or choose an earlier upload", required=False, empty_label="")

    def __init__(self, app: BuiltIn, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.app = app
        self.fields["dataset"].queryset = user.datasets.all()
        self.fields["dataset"].label_from_instance = _describe
        for name, schema in app.parameters.model_json_schema()["properties"].items():
            self.fields[name] = _parameter_field(schema)

    def parameters(self) -> list[forms.BoundField]:
        return [self[name] for name in self.app.parameters.model_fields]

    def clean(self) -> None:
        if upload := self.cleaned_data.get("file"):
            # Kept even if something else is wrong, since a browser cannot put a file back into the form.
            self.cleaned_data["dataset"] = datasets.store(self.user, upload)
            self.data = self.data.copy()
            self.data["dataset"] = self.cleaned_data["dataset"].pk
        elif not self.cleaned_data.get("dataset") and not self.errors:
            raise forms.ValidationError("Choose a file to run on.")

    def submit(self) -> Submission:
        given = self.cleaned_data
        params = {name: given[name] for name in self.app.parameters.model_fields if given[name] not in (None, "")}
        return submissions.submit_built_in(self.user, self.app.name, given["dataset"], params, given["pool"])


class ScriptForm(SubmissionForm):
    code = forms.CharField(
        label="Script",
        required=False,
        strip=False,
        initial=STARTER_SCRIPT,
        widget=forms.Textarea({"rows": 14, "spellcheck": "false", "wrap": "off"}),
    )
    file = forms.FileField(
        label="Or upload a script", required=False, help_text="It is run in place of the text above."
    )
    args = forms.CharField(label="Arguments", required=False, help_text="As on a command line, for sys.argv.")
    datasets = forms.ModelMultipleChoiceField(
        None,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each appears in the script's working directory, under its own name.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.fields["datasets"].queryset = user.datasets.all()
        self.fields["datasets"].label_from_instance = _describe

    def clean_args(self) -> list[str]:
        try:
            return shlex.split(self.cleaned_data["args"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def clean_file(self) -> tuple[str, str] | None:
        upload: UploadedFile | None = self.cleaned_data["file"]
        if upload and upload.size > submissions.MAX_CODE:
            raise forms.ValidationError(f"A script may be at most {format_size(submissions.MAX_CODE)}.")
        try:
            return (upload.name, upload.read().decode("utf-8-sig")) if upload else None
        except UnicodeDecodeError:
            raise forms.ValidationError("The script must be text, saved as UTF-8.") from None

    def submit(self) -> Submission:
        given = self.cleaned_data
        name, code = given["file"] or ("main.py", given["code"].replace("\r\n", "\n"))
        return submissions.submit_script(self.user, code, given["args"], list(given["datasets"]), given["pool"], name)
