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
_HEADINGS = (
    "username",
    "user",
    "login",
    "loginid",
    "userid",
    "netid",
    "email",
    "emailaddress",
    "studentid",
    "id",
)  # best first


class Account(NamedTuple):
    username: str
    password: str  # empty for one that was already there


def new_password() -> str:
    """Without lookalike letters, and starting with one, so that no spreadsheet takes it for a number."""
    return get_random_string(1, "abcdefgh") + get_random_string(11, "abcdefghjkmnpqrstuvwxyz23456789")


def usernames(text: str) -> list[str]:
    separator = max("\t;,", key=text.count)
    try:
        reader = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise Rejected(f"The list cannot be read: {error}.") from None
    column, start = _find_column(rows)
    names: dict[str, str] = {}
    for line, cells in rows[start:]:
        name = "".join(cells[column : column + 1]) if column is not None else "".join(cells)
        try:
            names.setdefault(
                name.casefold(), User._meta.get_field("username").clean(User.normalize_username(name), None)
            )
        except ValidationError:
            raise Rejected(
                f"Line {line}: {name[:80]!r} cannot be a username. Use letters, digits and @ . + - _"
            ) from None
    if not 0 < len(names) <= MAX_PEOPLE:
        raise Rejected(f"The list must name from 1 to {MAX_PEOPLE} people.")
    return list(names.values())


def _find_column(rows: list[tuple[int, list[str]]]) -> tuple[int | None, int]:
    """The column, or None if there is only one, and the first row of names."""
    for index, (_, cells) in enumerate(rows[:10]):
        words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
        if heading := next((heading for heading in _HEADINGS if heading in words), None):
            return words.index(heading), index + 1
    for line, cells in rows:
        if sum(map(bool, cells)) > 1:
            raise Rejected(
                f"Line {line} has several values. Put one name on each line, or add a header with username or email."
            )
    return None, 0


def enrol(names: list[str], may_run_code: bool, is_staff: bool) -> list[Account]:
    """Somebody who already has an account keeps it as it is."""
    taken = {name.casefold() for name in User.objects.values_list("username", flat=True)}
    passwords = {name: new_password() for name in names if name.casefold() not in taken}
    with ThreadPoolExecutor(4) as threads:  # hashing is slow by design, and is done before the database is locked
        hashes = list(threads.map(make_password, passwords.values()))
    with transaction.atomic():
        for name, hashed in zip(passwords, hashes):
            allow_code(User.objects.create(username=name, password=hashed, is_staff=is_staff), may_run_code)
    return [Account(name, passwords.get(name, "")) for name in names]
