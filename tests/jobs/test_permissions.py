import pytest

from jobs.models import ApiToken, Submission


@pytest.mark.parametrize("route", ["", "/log"])
def test_the_api_shows_a_submission_to_its_owner_and_staff(owner, other, staff, client, route):
    path = f"submissions/{owner.submit().json()['id']}{route}"
    assert [person.get(path).status_code for person in (owner, staff, other)] == [200, 200, 404]
    assert client.get(f"/api/v1/{path}").status_code == 401


@pytest.mark.parametrize("route", ["", "/log", "/stages"])
def test_the_pages_show_a_submission_to_its_owner_and_staff(owner, other, staff, client, route):
    path = f"/submissions/{owner.submit().json()['id']}{route}"
    assert [person.pages.get(path).status_code for person in (owner, staff, other)] == [200, 200, 404]
    assert client.get(path).url.startswith("/sign-in")


@pytest.mark.parametrize("extension", ["csv", "json"])
def test_a_result_is_private_too(owner, other, extension):
    path = f"submissions/{owner.submit().json()['id']}/result.{extension}"
    assert [owner.get(path).status_code, other.get(path).status_code] == [409, 404]
    assert other.pages.get(f"/{path}").status_code == 404


@pytest.mark.parametrize("listing", ["submissions", "datasets"])
def test_lists_hold_one_s_own(owner, other, staff, listing):
    owner.submit()
    assert [person.get(listing).json()["count"] for person in (owner, staff, other)] == [1, 1, 0]


def test_only_the_owner_and_staff_cancel(owner, other, staff):
    first, second = (owner.submit().json()["id"] for _ in range(2))
    assert other.post(f"submissions/{first}/cancel").status_code == 404
    assert other.pages.post(f"/submissions/{first}/cancel").status_code == 404
    assert Submission.objects.get(pk=first).state == "queued"
    assert owner.post(f"submissions/{first}/cancel").json()["state"] == "cancelled"
    assert staff.post(f"submissions/{second}/cancel").json()["state"] == "cancelled"


def test_nobody_runs_on_another_s_dataset(owner, other):
    assert other.post("submissions", app="pagerank", dataset=owner.upload().json()["id"]).status_code == 422


def test_running_code_is_a_permission_of_its_own(owner, other, staff):
    assert [person.post("submissions", code="pass").status_code for person in (owner, staff, other)] == [201, 201, 403]
    assert other.pages.post("/run/script", {"code": "pass"}).status_code == 403
    assert other.submit().status_code == 201


def test_a_withdrawn_permission_also_stops_running_again(owner, staff):
    earlier = owner.post("submissions", code="pass").json()["id"]
    staff.pages.post(f"/people/{owner.user.pk}/code", {"allowed": "no"})
    assert owner.pages.post(f"/submissions/{earlier}/again").status_code == 403


def test_only_staff_manage_people(owner, staff):
    assert owner.pages.post("/people", {"username": "new"}).status_code == 403
    assert b"new-password" in staff.pages.post("/people", {"username": "new"}).content


def test_the_api_takes_no_cookie(owner):
    assert owner.pages.get("/api/v1/submissions").status_code == 401


def test_a_token_is_stored_hashed_and_can_be_revoked(owner):
    assert owner.token.removeprefix("kindling_") not in str(ApiToken.objects.values().get())
    owner.pages.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke")
    assert owner.get("apps").status_code == 401
