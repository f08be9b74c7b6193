"""Every route, as the owner of what it names, another user, staff, a suspended person and nobody."""

import base64
import json
import re
import shutil
from copy import deepcopy

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from jobs.api.root import api, livy
from jobs.assignments.handing_in import hand_in
from jobs.files.folder import Folder
from jobs.models import (
    ApiToken,
    Application,
    Assignment,
    Block,
    CachedRDD,
    Cell,
    JoinLink,
    Pool,
    Submission,
    TaskAttempt,
)
from sparkui import home

ANYBODY, SIGNED_IN, CODERS = "owner other staff suspended nobody", "owner other staff", "owner staff"
OWNER_AND_STAFF, OWNER, STAFF = "owner staff", "owner", "staff"
# Who gets past each route's checks. The first pattern that matches decides. A route that has none fails the test.
RULES = {
    # These act on the caller's own folder. test_files.py checks that they leave everybody else's alone.
    r"(/api/v1)?/(files|folder) .*|/api/v1/folder/.*|/api/v1/files/.* PUT|/folder/(upload|new)/.*": SIGNED_IN,
    r"/folder/delete/.*|/folder/edit/.* POST": SIGNED_IN,
    r"(/api/v1)?/(files|folder)/.*": OWNER,
    r"/submissions/delete .*": SIGNED_IN,  # each among those that they may see, as test_space.py checks
    r"/notebooks .*|/notebook/save-copy/.*": CODERS,  # each in the caller's own folder
    r"/notebooks?/.*|/console/\d+/close POST": OWNER,
    r"(/api/v1)?/assignments/(new|\d+/(edit|delete|class.*)) .*|/api/v1/assignments(/\d+)? (POST|PATCH|DELETE)": STAFF,
    r"(/api/v1)?/assignments.*": SIGNED_IN,  # each copies to, and hands in from, their own folder
    r"/hand-ins/.*": OWNER_AND_STAFF,
    r"/sign-in/institution.*": "",  # it is off here. test_institution.py turns it on
    r"/account/institution .*": SIGNED_IN,
    r"/(sign-in|sign-out|join|healthz).*": ANYBODY,
    r"/metrics .*": "",  # it takes no cookie, and test_metrics.py sends it tokens
    r"/account/tokens/.*|/console/\d+ POST|/sessions/\d+/(statements|completion) POST": OWNER,
    r"/api/v1/users.*": STAFF,
    r"/(people|pools/|executors/kill|api/v1/pools/).*|.*/share POST|.* PATCH": STAFF,
    r"/(run/script|console) .*|/(batches|sessions) POST": CODERS,
    r"(/api/v1)?/(submissions|datasets|applications|console|batches|sessions)/.*": OWNER_AND_STAFF,
    r"(/api/v1)?/(submissions|datasets|applications|pools|apps|version) .*": SIGNED_IN,
    r"/(|run/[\w/]+|executors|packages|account|batches|sessions) .*": SIGNED_IN,
}
BODIES = {
    "/batches": {"file": "edges.txt"},
    "/api/v1/assignments": {"name": "Lab 2", "deadline": "2030-01-01T00:00Z"},
    "/hand-ins": {"path": "~"},
    "/statements": {"code": "1"},
    "/completion": {"code": "1"},
    "/api/v1/datasets/1": {"shared": True},
}


@pytest.fixture
def things(owner):
    """One of everything, all the owner's and all numbered 1, but for the console, which is submission 2."""
    owner.upload()
    script = Submission.objects.get(pk=owner.post("submissions", code="pass").json()["id"])
    (script.files.work / "out.txt").write_text("private")
    Folder(owner.user).write("out.txt", [b"private"])
    owner.pages.post("/console")
    Cell.objects.bulk_create(Cell(console_id=2, number=number, code="1") for number in (0, 1))
    application = Application.objects.create(pk="app-1", submission=script, started=1)
    application.job_set.create(number=1, state="running", stages=[1])
    application.query_set.create(number=1, state="running")
    application.stage_set.create(number=1, job=1, attempts=2, state="running", started=1)
    place = {"stage": 1, "stage_attempt": 1, "partition": 1, "attempt": 0, "locality": "ANY", "state": "succeeded"}
    TaskAttempt.objects.create(application=application, queued=1, started=1, ended=2, **place)
    Block.objects.create(application=application, rdd=1, partition=1, memory=1, disk=0)
    CachedRDD.objects.create(application=application, number=1, partitions=2)
    Pool.objects.create(name="lecture")
    hand_in(owner.user, Assignment.objects.create(name="Lab 1", deadline=script.created), "out.txt")
    return JoinLink.objects.create().code


def all_routes():
    for pattern in get_resolver().url_patterns:
        if not hasattr(pattern, "url_patterns"):
            route = re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(pattern.pattern)).strip("^$").replace("\\", "")
            yield from ((f"/{route}", method, False) for method in ("GET", "POST"))
    for root, prefix in ((api, "/api/v1/"), (livy, "/")):
        for path, methods in root.get_openapi_schema(path_prefix=prefix)["paths"].items():
            yield from ((path, method.upper(), True) for method in methods)


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A data directory that holds nothing of other tests', and so is quick to copy."""
    monkeypatch.setenv("KINDLING_DATA", str(tmp_path / "data"))
    home.prepare()
    return tmp_path / "data"


@pytest.mark.parametrize("method", sorted({method for _, method, _ in all_routes()}))
def test_every_route(data, owner, other, staff, suspended, things, subtests, method):
    """The routes share the people and their things, since making those takes far longer than asking."""
    callers = {"owner": owner, "other": other, "staff": staff, "suspended": suspended, "nobody": None}
    untouched = shutil.copytree(data, data.with_name("untouched"), symlinks=True)
    for route, its_method, is_api in all_routes():
        if its_method == method:
            with subtests.test(route):
                check_route(callers, things, route, method, is_api)
            shutil.rmtree(data)
            shutil.copytree(untouched, data, symlinks=True)


def check_route(callers, join_code, route, method, is_api):
    named = {"app": "kmeans", "app_id": "app-1", "application_id": "app-1", "path": "out.txt", "name": "lecture"}
    named |= {
        "example": "rings",
        "extension": "csv",
        "code": join_code,
        "pk": 2 if route.startswith(("/console", "/sessions")) else 1,
    }
    if route.startswith("/api/v1/users"):
        named["name"] = "other"
    path = re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda match: str(named.get(match[1], 1)), route)
    body = next((body for ending, body in BODIES.items() if path.endswith(ending)), {})
    statuses = {}
    for name, person in callers.items():
        with transaction.atomic():
            if is_api:
                headers = {"Authorization": f"Bearer {person.token}"} if person else {}
                response = Client().generic(method, path, json.dumps(body), "application/json", headers=headers)
            else:
                browser = Client(headers={"Host": "localhost"})
                if person:
                    browser.cookies = deepcopy(person.pages.cookies)  # which signing out would empty
                response = getattr(browser, method.lower())(path, {"code": "1"})
            transaction.set_rollback(True)
        sent_to_sign_in = response.get("Location", "").startswith("/sign-in?next")
        statuses[name] = 401 if sent_to_sign_in else response.status_code
    if 405 in statuses.values():  # the page does not take this method, from anybody
        assert set(statuses.values()) <= {401, 403, 405}
    else:
        allowed = next(who for rule, who in RULES.items() if re.fullmatch(rule, f"{path} {method}"))
        assert " ".join(name for name, status in statuses.items() if status not in (401, 403, 404)) == allowed


@pytest.mark.parametrize("listing", ["submissions", "datasets", "applications"])
def test_lists_hold_one_s_own(owner, other, staff, things, listing):
    link = {"applications": b"/applications/app-1", "datasets": b"/datasets/1", "submissions": b"/submissions/1"}[
        listing
    ]
    assert [link in person.pages.get(f"/{listing}").content for person in (owner, staff, other)] == [
        True,
        True,
        False,
    ]
    assert [b'"id"' in person.get(listing).content for person in (owner, staff, other)] == [True, True, False]


def test_another_s_work_cannot_be_copied_or_run_on(owner, other, things):
    assert other.post("submissions", app="pagerank", dataset=1).status_code == 422
    assert other.pages.get("/run/pagerank?edit=1").status_code == 404
    assert [one.pages.post("/run/pagerank/preview", {"dataset": 1}).status_code for one in (owner, other)] == [200, 404]


def test_a_shared_dataset_can_be_used_but_not_deleted(owner, other, staff, things):
    staff.pages.post("/datasets/1/share", {"shared": "yes"})
    assert other.post("submissions", app="pagerank", dataset=1).status_code == 201
    assert other.pages.post("/datasets/1/delete").status_code == 403


def test_running_code_is_a_permission_of_its_own(owner, other, staff):
    assert [person.post("submissions", code="pass").status_code for person in (owner, staff, other)] == [201, 201, 403]
    assert other.submit().status_code == 201


def test_a_withdrawn_permission_also_stops_running_again_and_open_consoles(owner, staff, things):
    staff.pages.post(f"/people/{owner.user.pk}/code", {"allowed": "no"})
    assert owner.pages.post("/submissions/1/again").status_code == 403
    assert owner.pages.post("/console/2", {"code": "1"}).status_code == 403


def test_no_api_takes_a_cookie_and_livy_s_takes_a_token_as_the_password(owner):
    assert [owner.pages.get(path).status_code for path in ("/api/v1/submissions", "/batches", "/sessions")] == [401] * 3
    basic = {"Authorization": "Basic " + base64.b64encode(f"owner:{owner.token}".encode()).decode()}
    assert [Client().get(path, headers=basic).status_code for path in ("/batches", "/api/v1/apps")] == [200, 401]


def test_a_token_is_stored_hashed_and_can_be_revoked(owner):
    assert owner.token.removeprefix("kindling_") not in str(ApiToken.objects.values().get())
    owner.pages.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke")
    assert owner.get("apps").status_code == 401
