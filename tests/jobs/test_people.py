import io
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from jobs.accounts.access import can_run_code
from jobs.models import JoinLink

ROSTER = "Seat,Username,Group\n1,s101,A\n2,sé102,B\n"


def enrol(staff, content, **fields):
    return staff.pages.post("/people", {"file": io.BytesIO(content), **fields}).content.decode()


def sign_in(username, password, address="10.0.0.1"):
    return Client(REMOTE_ADDR=address).post("/sign-in", {"username": username, "password": password})


@pytest.mark.parametrize(
    "content",
    [
        *(ROSTER.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(ROSTER.replace(",", separator).encode() for separator in (";", "\t", " , ")),
        (
            "Databases, spring term\r\n\r\n" + ROSTER.replace("Username", "USER NAME").replace("\n", "\r\n,,\r\n")
        ).encode(),
        "s101\n\n sé102 \nS101\n".encode(),
    ],
)
def test_a_roster_as_people_save_it(staff, content):
    passwords = re.findall(r'new-password">(\w+)', enrol(staff, content, may_run_code="on"))
    students = User.objects.filter(is_staff=False).order_by("pk")
    assert [student.username for student in students] == ["s101", "sé102"] and all(map(can_run_code, students))
    assert sign_in("s101", passwords[0]).status_code == 302


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"s101\ntwo words\n", "Line 2"), (b"1,s101\n2,s102\n", "add a header"), (b"username\n", "from 1 to")],
)
def test_a_faulty_roster_makes_no_account(staff, content, message):
    assert message in enrol(staff, content) and User.objects.count() == 1


def test_a_roster_leaves_existing_accounts_alone(staff, other):
    assert "already had an account" in enrol(staff, b"OTHER\n", may_run_code="on")
    assert not can_run_code(User.objects.get(username__iexact="other"))


@pytest.mark.parametrize("fields", [{}, {"may_run_code": "on"}])
def test_a_join_link_gives_its_permission_until_it_is_closed(staff, fields):
    staff.pages.post("/people/links", fields)
    link, form = JoinLink.objects.get(), {"password1": "long enough", "password2": "long enough"}
    assert Client().post(f"/join/{link.code.upper()}", form | {"username": "first"}).url == "/"
    assert can_run_code(User.objects.get(username="first")) == bool(fields)
    staff.pages.post(f"/people/links/{link.pk}/close")
    assert Client().post(f"/join/{link.code}", form | {"username": "second"}).status_code == 403


def test_guessing_locks_one_account_at_one_address_until_staff_reset_it(staff):
    guessed, _ = (User.objects.create_user(name, password="right") for name in ("guessed", "classmate"))
    for _ in range(10):
        sign_in("guessed", "wrong")
    assert b"Too many wrong passwords" in sign_in("guessed", "right").content
    assert sign_in("classmate", "right").status_code == 302
    page = staff.pages.post(f"/people/{guessed.pk}/password").content.decode()
    assert sign_in("guessed", re.search(r'new-password">(\w+)', page)[1]).status_code == 302


def test_one_address_cannot_try_every_account(db):
    for number in range(300):
        sign_in(f"user-{number}", "wrong")
    assert b"Too many" in sign_in("another", "wrong").content
    assert b"Too many" not in sign_in("another", "wrong", "10.0.0.2").content
