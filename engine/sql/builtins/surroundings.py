"""Functions that tell of a row's file, and of the session."""

from __future__ import annotations

import getpass
import os

from engine.sql import types as t
from engine.sql.builtins.registry import builtin
from engine.sql.builtins.structures import field_index
from engine.sql.conf import in_effect
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr, FileFacts
from engine.sql.sources.source import FILE_FACTS

CATALOG = "spark_catalog"


def file_facts() -> Expr:
    return FileFacts(FILE_FACTS, False, label="_metadata")


def _fact(name: str, without_a_file: object) -> Expr:
    fact = b.field_of(file_facts(), field_index(FILE_FACTS, name))
    return formula("coalesce($0, $1)", fact.type, fact, without_a_file, may_raise=False)


@builtin("input_file_name")
def input_file_name() -> Expr:
    return formula("regexp_replace($0, '^file:', 'file://')", t.STRING, _fact("file_path", ""), may_raise=False)


@builtin("input_file_block_start")
def input_file_block_start() -> Expr:
    return _fact("file_block_start", -1)


@builtin("input_file_block_length")
def input_file_block_length() -> Expr:
    return _fact("file_block_length", -1)


@builtin("current_user user session_user")
def current_user() -> Expr:
    try:
        return b.literal(getpass.getuser())
    except (KeyError, OSError):  # in a container, the user may have no name
        return b.literal(str(os.getuid()))


@builtin("current_catalog")
def current_catalog() -> Expr:
    return b.literal(CATALOG)


@builtin("current_database current_schema", label="current_schema()")
def current_database() -> Expr:
    return b.literal(in_effect().current_database)
