"""Making a class's accounts from a list of names, or from a spreadsheet that has a column of them."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import get_random_string

from jobs.accounts.access import allow_code
from jobs.errors import Rejected

MAX_PEOPLE = 300
# Headings that a column of usernames may have, the best first.
_HEADINGS = ("username", "user", "login", "loginid", "userid", "netid", "email", "emailaddress", "studentid", "id")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Account(NamedTuple):
    username: str
    password: str  # empty for one that was already there


def new_password() -> str:
    """It has no lookalike characters. It starts with a letter, so that no spreadsheet takes it for a number."""
    return get_random_string(1, "abcdefgh") + get_random_string(11, "abcdefghjkmnpqrstuvwxyz23456789")


def usernames(text: str) -> list[str]:
    """The names in a list or a spreadsheet. Of two that differ only in case, the first is kept."""
    names: dict[str, str] = {}
    for line, name in _names_by_line(_rows(text)):
        names.setdefault(name.casefold(), _checked_username(name, line))
    if not 0 < len(names) <= MAX_PEOPLE:
        raise Rejected(f"The list must name from 1 to {MAX_PEOPLE} people.")
    return list(names.values())


def _rows(text: str) -> list[Row]:
    separator = max("\t;,", key=text.count)
    reader = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise Rejected(f"The list cannot be read: {error}.") from None
    return [row for row in rows if any(row.cells)]


def _names_by_line(rows: list[Row]) -> list[tuple[int, str]]:
    """The cells under the best heading. If there is no heading, each row must have only one value."""
    for index, row in enumerate(rows[:10]):
        column = _username_column(row.cells)
        if column is not None:
            return [(line, cells[column] if column < len(cells) else "") for line, cells in rows[index + 1 :]]
    for line, cells in rows:
        if len([cell for cell in cells if cell]) > 1:
            raise Rejected(
                f"Line {line} has several values. Put one name on each line, or add a header with username or email."
            )
    return [(line, "".join(cells)) for line, cells in rows]


def _username_column(header: list[str]) -> int | None:
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    for heading in _HEADINGS:
        if heading in words:
            return words.index(heading)
    return None


def _checked_username(name: str, line: int) -> str:
    try:
        return User._meta.get_field("username").clean(User.normalize_username(name), None)
    except ValidationError:
        raise Rejected(f"Line {line}: {name[:80]!r} cannot be a username. Use letters, digits and @ . + - _") from None


def enrol(names: list[str], may_run_code: bool, is_staff: bool) -> list[Account]:
    """Somebody who already has an account keeps it as it is."""
    taken = {name.casefold() for name in User.objects.values_list("username", flat=True)}
    passwords = {name: new_password() for name in names if name.casefold() not in taken}
    with ThreadPoolExecutor(4) as threads:  # hashing is slow by design, and is done before the database is locked
        hashes = list(threads.map(make_password, passwords.values()))
    with transaction.atomic():
        for name, hashed in zip(passwords, hashes):
            user = User.objects.create(username=name, password=hashed, is_staff=is_staff)
            allow_code(user, may_run_code)
    return [Account(name, passwords.get(name, "")) for name in names]
