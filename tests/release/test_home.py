"""Today's service, started on a copy of the home that an earlier release left."""

import csv
import json
import re
from html import escape

import pytest
import requests

from tests.harness.service import Client, Service, wait_for
from tests.release import home
from tests.release.comparing import losses


class Restored:
    """The service, and what the release's own service said at each path."""

    def __init__(self, address, directory):
        self.address = address
        self.answers = answers = json.loads((directory / "answers.json").read_text())
        self.frames = json.loads((directory / "frames.json").read_text())
        self.submissions = answers["/api/v1/submissions"]["items"][::-1]
        self.teacher, self.student, self.visitor = (Client(self.address, token) for token in home.TOKENS.values())
        self.browser = self.sign_in("student")
        # Read before any test adds a submission to the lists.
        self.today = {path: home.answer(self.teacher.session, self.address, path) for path in answers}

    def sign_in(self, username):
        browser = requests.Session()
        browser.headers["Connection"] = "close"
        self.post(browser, "/sign-in", "/sign-in", username=username, password=home.PASSWORD)
        return browser

    def post(self, browser, page, action, **form):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(self.address + page).text)[1]
        return browser.post(self.address + action, form | {"csrfmiddlewaretoken": token})

    def page(self, path):
        response = self.browser.get(self.address + path, allow_redirects=False)
        assert response.status_code == 200, path
        return response.text

    def first(self, app, state="succeeded"):
        return next(it for it in self.submissions if (it["app"], it["state"]) == (app, state))


@pytest.fixture(scope="module")
def old(unpack):
    directory = unpack("home")
    # By default, the history would be pruned once the fixture is 180 days old.
    with Service(directory / "home", slots=1, settings={"KINDLING_HISTORY": "36500d"}) as service:
        yield Restored(service.address, directory)


def test_the_api_and_livy_s_routes_say_all_that_they_said(old):
    # History has one row for each slot's name, which describes the slot that has that name now.
    of_the_slot = {"addTime", "host", "hostPort", "isActive"}
    of_the_server = {"Python"}  # the version that is running now
    assert list(losses(old.answers, old.today, may_change=of_the_slot | of_the_server)) == []


def test_accounts_keep_their_passwords_and_permissions(old):
    people = old.sign_in("teacher").get(f"{old.address}/people", allow_redirects=False)
    assert people.status_code == 200 and "visitor" in people.text
    assert "laptop" in old.page("/account")
    assert old.browser.get(f"{old.address}/people").status_code == 403
    assert old.visitor.request("POST", "submissions", json={"code": "pass"}).status_code == 403
    assert old.visitor.request("GET", "submissions").json()["items"] == []
    assert [it["name"] for it in old.visitor.request("GET", "datasets").json()["items"]] == ["marks.csv"]


def test_datasets_download_byte_for_byte(old):
    datasets = old.answers["/api/v1/datasets"]["items"]
    assert datasets
    for dataset in datasets:
        path, content = f"datasets/{dataset['id']}", home.DATASETS[dataset["name"]]
        assert old.student.request("GET", f"{path}/content").content == content
        assert old.browser.get(f"{old.address}/{path}/content").content == content
        assert dataset["name"] in old.page(f"/{path}")
        assert old.student.request("GET", f"files/datasets/{dataset['name']}").content == content


@pytest.mark.parametrize("app", home.BUILT_IN)
def test_a_result_s_page_shows_it(old, app):
    submission = old.first(app)
    path = f"/submissions/{submission['id']}"
    table, page = old.answers[f"/api/v1{path}/result.csv"], old.page(path)
    header, first_row, *_ = csv.reader(table.splitlines())
    assert f">{escape(header[-1])}<" in page and f">{escape(first_row[0])}<" in page
    for note in old.answers[f"/api/v1{path}/result.json"]["notes"]:
        assert escape(note) in page
    assert old.browser.get(f"{old.address}{path}/result.csv").content.decode() == table
    frames = [json.loads(line) for line in old.page(f"{path}/frames").splitlines()]
    assert list(losses(old.frames[submission["applications"][0]], frames)) == []


def test_a_script_s_page_has_its_log_and_its_files(old):
    path = f"/submissions/{old.first(None)['id']}"
    assert "different words: 6" in old.page(path) and "summary.txt" in old.page(path)
    assert old.page(f"{path}/log") == old.answers[f"/api/v1{path}/log"]
    assert old.page(f"{path}/files/summary.txt") == "10 words"
    assert "('the', 3)" in old.page(f"{path}/files/counts/part-00000") + old.page(f"{path}/files/counts/part-00001")


def test_failures_keep_their_errors(old):
    script, built_in = old.first(None, "failed"), old.first("kmeans", "failed")
    assert "ZeroDivisionError" in old.page(f"/submissions/{script['id']}")
    assert "ZeroDivisionError" in old.page(f"/applications/{script['applications'][0]}/stages/0")
    assert escape(built_in["error"]) in old.page(f"/submissions/{built_in['id']}")


def test_a_console_keeps_its_cells(old):
    page = old.page(f"/console/{old.answers['/sessions']['sessions'][0]['id']}")
    assert "sc.range(100).sum()" in page and "4950" in page and "ZeroDivisionError" in page


def test_the_history_s_pages_open(old):
    listing = old.page("/applications")
    for submission in old.submissions:
        for application in submission["applications"]:
            assert application in listing
            overview = old.page(f"/applications/{application}")
            for job in old.answers[f"/api/v1/applications/{application}/jobs"][:1]:
                path = f"/applications/{application}/jobs/{job['jobId']}"
                assert path in overview and escape(job["name"]) in old.page(path)

    script = f"/applications/{old.first(None)['applications'][0]}"
    assert "counts.saveAsTextFile" in old.page(f"{script}/jobs/0")
    assert "slot-" in old.page(f"{script}/stages/0") and "slot-" in old.page(f"{script}/executors")
    assert "flatMap" in old.page(f"{script}/storage")
    assert "spark.app.name" in old.page(f"{script}/environment")
    assert "an RDD of rows" in old.page(f"{script}/sql/0")
    stream = f"/applications/{old.first('streaming_wordcount')['applications'][0]}"
    assert "<svg" in old.page(f"{stream}/streaming")


def test_a_retry_with_an_old_idempotency_key_gives_the_old_submission(old):
    repeated = old.student.request("POST", "submissions", **home.REPEATED)
    assert repeated.status_code == 201, repeated.text
    assert old.answers[f"/api/v1/submissions/{repeated.json()['id']}/log"] == "once\n"


def test_submissions_run_again_on_their_old_datasets(old):
    earlier = [f"/submissions/{old.first(app)['id']}" for app in ("kmeans", None)]
    pages = [old.post(old.browser, page, f"{page}/again").url for page in earlier]
    kmeans, script = (int(page.rpartition("/")[2]) for page in pages)
    assert min(kmeans, script) > old.submissions[-1]["id"]
    assert sorted(old.student.result(kmeans)["centres"]) == [[0, 2], [9, 5]]
    assert old.student.get(kmeans)["pool"] == "lab"
    assert old.student.wait(script)["state"] == "succeeded"
    assert "different words: 6" in old.student.log(script)
    (application,) = wait_for(lambda: old.student.get(script)["applications"])
    assert wait_for(lambda: old.student.request("GET", f"applications/{application}/jobs").json())


def test_old_submissions_come_to_count_against_the_quota_and_can_be_deleted(old):
    script = old.first(None)["id"]
    size = wait_for(lambda: old.student.get(script)["size"])
    assert old.student.request("GET", "folder").json()["submissions"] > size
    assert old.student.request("DELETE", f"submissions/{script}").status_code == 204
    assert old.student.request("GET", f"applications/{old.first(None)['applications'][0]}").status_code == 404
