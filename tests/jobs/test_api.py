import io
import os
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from jobs.history import retention
from jobs.models import Application, Dataset, Stage, Submission


def test_the_applications_come_with_their_parameters(owner):
    apps = {app["name"]: app["params"]["properties"] for app in owner.get("apps").json()}
    assert apps.keys() == {
        "pagerank",
        "kmeans",
        "logistic_regression",
        "pick_model",
        "streaming_wordcount",
        "late_events",
        "wordcount",
        "why_spark",
        "sql",
        "components",
        "triangles",
        "shortest_paths",
        "predict",
        "event_log",
        "lineage",
        "fair_pools",
        "skew",
    }
    assert apps["pagerank"]["damping"]["default"] == 0.85


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"app": "pagerunk"}, "no application 'pagerunk'"),
        ({"params": {"damping": 2}}, "damping"),
        ({"params": {"dampng": 0.5}}, "pagerank takes damping"),
        ({"dataset": 10**30}, "no dataset"),
        ({"dataset": "first"}, "dataset"),
        ({"code": "pass"}, "either app and dataset"),
        ({"pool": "nowhere"}, "no pool 'nowhere'"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_submission_is_refused_with_the_reason(owner, body, message):
    response = owner.submit(**body)
    assert response.status_code == 422 and message in response.json()["error"]
    assert not Submission.objects.exists()


@pytest.mark.parametrize(("name", "content"), [("empty.txt", b""), (".hidden", b"1"), ("x" * 201, b"1")])
def test_a_bad_upload_is_refused(owner, name, content):
    assert owner.upload(name, content).status_code == 422


def test_limits_of_size(owner, settings):
    settings.UPLOAD_LIMIT = 10
    assert owner.upload(content=b"1 2\n" * 3).status_code == 413
    assert owner.post("submissions", code="#" * 1_100_000).status_code == 413
    assert not Dataset.objects.exists()


def test_users_text_stays_text_on_a_page(owner):
    submission = owner.post("submissions", code="<script>1</script>", args=["<img src=x>"]).json()["id"]
    page = owner.pages.get(f"/submissions/{submission}").content
    assert b"&lt;script&gt;1" in page and b"<img src=x" not in page


def test_a_form_keeps_its_upload_when_a_parameter_is_wrong(owner):
    page = owner.pages.post("/run/pagerank", {"file": io.BytesIO(b"1 2\n"), "damping": "7"})
    assert page.context["form"]["dataset"].value() == Dataset.objects.get().pk
    assert not Submission.objects.exists()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_retry_with_its_key_makes_no_second_submission(owner, staff):
    def send(person, code):
        headers = {"Authorization": f"Bearer {person.token}", "Idempotency-Key": "nightly-1"}
        return Client().post("/api/v1/submissions", {"code": code}, "application/json", headers=headers)

    first, again = send(owner, "pass"), send(owner, "pass")
    assert (again.status_code, again.json()["id"]) == (201, first.json()["id"])
    assert send(owner, "print()").status_code == 409
    assert send(staff, "pass").json()["id"] != first.json()["id"] and Submission.objects.count() == 2


def test_deleting_a_dataset_frees_its_quota_but_not_while_it_is_in_use(owner, settings):
    settings.USER_QUOTA = 6
    submission, dataset = owner.submit().json()["id"], Dataset.objects.get()
    assert "KINDLING_USER_QUOTA" in owner.upload().json()["error"]
    assert owner.pages.post(f"/datasets/{dataset.pk}/delete").status_code == 409
    owner.post(f"submissions/{submission}/cancel")
    owner.pages.post(f"/datasets/{dataset.pk}/delete")
    assert not dataset.path.exists() and owner.upload().status_code == 201
    assert b"has been deleted" in owner.pages.post(f"/submissions/{submission}/again").content


def test_only_plain_files_inside_the_working_directory_are_served(owner, tmp_path):
    submission = Submission.objects.get(pk=owner.post("submissions", code="pass").json()["id"])
    work, files = submission.files.work, f"submissions/{submission.pk}/files"
    (tmp_path / "secret").write_text("secret")
    (work / "out").mkdir()
    (work / "out/part-00000").write_text("mine")
    (work / "link").symlink_to(tmp_path / "secret")
    (work / "linked").symlink_to(tmp_path)
    os.mkfifo(work / "pipe")
    assert owner.get(files).json()["items"] == [{"path": "out/part-00000", "size": 4}]
    assert owner.get(f"{files}/out/part-00000").getvalue() == b"mine"
    for path in ("link", "linked/secret", "pipe", "out", "../work/out/part-00000", str(tmp_path / "secret"), "a%00"):
        assert owner.get(f"{files}/{path}").status_code == 404


def test_a_list_of_files_that_is_cut_says_so(owner, monkeypatch):
    submission = Submission.objects.get(pk=owner.post("submissions", code="pass").json()["id"])
    Submission.objects.update(state="succeeded")
    for number in range(1_001):
        (submission.files.work / f"part-{number:05}").touch()
    last = owner.get(f"submissions/{submission.pk}/files?offset=1000").json()
    assert last == {"items": [{"path": "part-01000", "size": 0}], "count": 1_001, "truncated": False}
    assert "The list stops after 1,000 files" in owner.pages.get(submission.get_absolute_url()).text
    monkeypatch.setattr("jobs.files.outputs.MOST_IN_THE_API", 1_000)
    assert owner.get(f"submissions/{submission.pk}/files").json()["truncated"]


def test_a_script_s_code_is_as_it_was_submitted(owner):
    submission = Submission.objects.get(pk=owner.post("submissions", code="print('é')\n").json()["id"])
    (submission.files.work / "main.py").write_text("rewritten")
    code = owner.get(f"submissions/{submission.pk}/code")
    assert (code.text, code["Content-Type"]) == ("print('é')\n", "text/plain; charset=utf-8")
    assert owner.get(f"submissions/{owner.submit().json()['id']}/code").status_code == 409


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("hw.IPYNB", "print(1)", "is not a Jupyter notebook"),
        ("hw.ipynb", "[" * 100_000, "is not a Jupyter notebook"),
        ("hw.ipynb", '{"cells": [{"cell_type": "code"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}', "not a"),
        ("main.py", '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}', "has no code to run"),
    ],
    ids=["a script", "nested", "a broken cell", "empty"],
)
def test_a_notebook_that_cannot_run_is_refused(owner, name, code, reason):
    refusal = owner.post("submissions", code=code, name=name)
    assert refusal.status_code == 422 and reason in refusal.json()["error"]
    assert reason in owner.pages.post("/run/script", {"file": SimpleUploadedFile(name, code.encode())}).text
    assert not Submission.objects.exists()


@pytest.mark.parametrize("second", ["file", "another"])
def test_two_files_in_one_upload_are_refused(owner, second):
    form = {"file": [SimpleUploadedFile("a.txt", b"1")]}
    form.setdefault(second, []).append(SimpleUploadedFile("b.txt", b"2"))
    refusal = owner.api.post("/api/v1/datasets", form)
    assert refusal.status_code == 422 and "has 2 files" in refusal.json()["error"]
    assert not Dataset.objects.exists()


def test_livy_s_file_is_an_upload_or_in_an_opened_directory(owner, staff, tmp_path, monkeypatch, settings):
    opened = tmp_path / "course"
    opened.mkdir()
    for path in (opened / "job.py", tmp_path / "private.py"):
        path.write_text("pass")
    (opened / "link.py").symlink_to(tmp_path / "private.py")
    monkeypatch.setenv("KINDLING_READABLE", f"{opened}{os.pathsep}{settings.HOME}")
    owner.upload("mine.py", b"pass")
    staff.upload("theirs.py", b"pass")

    def status(**body):
        return (
            Client()
            .post("/batches", body, "application/json", headers={"Authorization": f"Bearer {owner.token}"})
            .status_code
        )

    assert [status(file=name) for name in ("mine.py", f"{opened}/job.py", f"file://{opened}/job.py")] == [201] * 3
    for name in (
        "theirs.py",
        tmp_path / "private.py",
        opened / "../private.py",
        opened / "link.py",
        settings.HOME / "secret-key",
    ):
        assert status(file=str(name)) == status(file="mine.py", pyFiles=[str(name)]) == 422


def test_pruning_history_keeps_datasets_and_results(owner):
    submission = Submission.objects.get(pk=owner.submit().json()["id"])
    for name, ended in {"old": 1, "recent": time.time(), "running": None}.items():
        Application.objects.create(pk=name, submission=submission, started=0, ended=ended).stage_set.create(number=0)
    retention.prune()
    assert set(Stage.objects.values_list("application", flat=True)) == {"recent", "running"}
    assert Submission.objects.get().files.work.exists() and Dataset.objects.get().path.exists()
