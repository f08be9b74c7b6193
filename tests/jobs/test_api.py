import io

import pytest
from django.core.management import call_command

from jobs.models import Dataset, Submission


def test_the_applications_come_with_their_parameters(owner):
    apps = {app["name"]: app["params"]["properties"] for app in owner.get("apps").json()}
    assert apps.keys() == {"pagerank", "kmeans", "logistic_regression"}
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
