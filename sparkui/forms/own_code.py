"""The forms that run a person's own code: a script, or a console."""

import shlex
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from engine.core.notebooks import is_notebook
from jobs.errors import Rejected
from jobs.files import datasets
from jobs.files.folder import Folder
from jobs.models import Dataset, Submission
from jobs.submissions import available_inputs, own_code
from sparkui.forms.submission import SeveralFiles, SubmissionForm, dataset_label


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
        # Staff may edit somebody else's submission, and keep the datasets that it had.
        attached_ids = [pk for pk in attached if str(pk).isdecimal()]
        earlier = Dataset.objects.visible_to(user).filter(pk__in=attached_ids)
        self.fields["datasets"].queryset = Dataset.objects.usable_by(user) | earlier
        self.fields["datasets"].label_from_instance = dataset_label


class ConsoleForm(FormWithDatasets):
    def submit(self) -> Submission:
        return own_code.start_console(self.user, list(self.cleaned_data["datasets"]), self.cleaned_data["pool"])


class ScriptForm(FormWithDatasets):
    data: QueryDict
    code = forms.CharField(
        label="Script",
        required=False,
        strip=False,
        help_text="Shift-Enter runs it. Escape and then Tab leaves the editor.",
    )
    name = forms.CharField(required=False, widget=forms.HiddenInput)
    earlier = forms.IntegerField(required=False, widget=forms.HiddenInput)  # the submission whose settings it keeps
    path = forms.CharField(
        label="Or run a file in your folder",
        required=False,
        help_text="A .py or an .ipynb. It can import its neighbours.",
        widget=forms.TextInput({"placeholder": "project/train.py", "list": "scripts", "autocomplete": "off"}),
    )
    file = forms.FileField(
        label="Or upload a script",
        required=False,
        help_text="A .py, or an .ipynb notebook. It is run in place of the text above.",
    )
    uploads = forms.Field(
        label="Helper modules and data",
        required=False,
        widget=SeveralFiles,
        help_text="They are kept as datasets, and attached.",
    )
    args = forms.CharField(label="Arguments", required=False, help_text="As on a command line, for sys.argv.")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.edit_as_code("code", "python", rows=12)

    def scripts(self) -> list[str]:
        """The paths to suggest."""
        entries = available_inputs.in_folder(Folder(self.user), lambda name: not name.startswith((".", "_")))
        return [entry.path for entry in entries if entry.kind == "file" and entry.name.endswith((".py", ".ipynb"))]

    def clean_args(self) -> list[str]:
        try:
            return shlex.split(self.cleaned_data["args"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def clean_file(self) -> tuple[str, str] | None:
        """The uploaded script's name and code."""
        upload: UploadedFile | None = self.cleaned_data["file"]
        try:
            return (upload.name, own_code.read_script(upload.name, upload)) if upload else None
        except Rejected as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        """Uploads are kept even if something else is wrong, since a browser cannot put a file back into the form."""
        given = self.cleaned_data
        self.data = self.data.copy()  # what the form shows if it comes back
        if given.get("file"):
            name, code = given["file"]
            given["name"] = self.data["name"] = name
            given["code"] = self.data["code"] = code
        stored = [datasets.store(self.user, upload) for upload in given.get("uploads") or ()]
        replaced = {dataset.name for dataset in stored}
        kept = [dataset for dataset in given.get("datasets", ()) if dataset.name not in replaced]
        given["datasets"] = kept + stored
        self.data.setlist("datasets", [dataset.pk for dataset in given["datasets"]])
        self.fields["datasets"].queryset = self.fields["datasets"].queryset.all()  # to list the new ones too

    def submit(self) -> Submission:
        given = self.cleaned_data
        earlier = Submission.objects.visible_to(self.user).filter(pk=given["earlier"]).first()
        conf = self.settings(earlier.conf if earlier else None)
        if given["path"]:
            return own_code.submit_path(self.user, given["path"], given["args"], given["pool"], conf=conf)
        code = given["code"].replace("\r\n", "\n")
        name = given["name"] or "main.py"
        if is_notebook(name) and not is_notebook("", code):  # the editor had a notebook, and now has a script
            name = "main.py"
        return own_code.submit_script(self.user, code, given["args"], given["datasets"], given["pool"], name, conf=conf)
