"""Rows that a batch of events has changed, kept in memory and then written with one statement for each table."""

import json
from collections import defaultdict
from typing import Any, TypeVar

from django.db import connection, models

M = TypeVar("M", bound=models.Model)


class Rows:
    def __init__(self) -> None:
        self._changed: dict[type[models.Model], dict[Any, dict[str, Any]]] = defaultdict(dict)

    def put(self, model: type[M], key: Any, /, **values: Any) -> None:
        """A new row, or one that replaces the old. Fields that are not given take their defaults."""
        self._changed[model][key] = values

    def get(self, model: type[M], key: Any) -> dict[str, Any] | None:
        """A row to change in place."""
        if key not in self._changed[model]:
            if (row := model.objects.filter(pk=key).values().first()) is None:
                return None
            self._changed[model][key] = row
        return self._changed[model][key]

    def write(self) -> None:
        # Not bulk_create: making a model for each task costs five times as much as storing it.
        for model, rows in self._changed.items():
            if rows:
                _upsert(model, rows)
        self._changed.clear()


def _upsert(model: type[models.Model], rows: dict[Any, dict[str, Any]]) -> None:
    key_fields = list(model._meta.pk_fields)
    other_fields = [field for field in model._meta.concrete_fields if field not in key_fields]
    columns = [(field.attname, field.get_default(), isinstance(field, models.JSONField)) for field in other_fields]
    parameters = []
    for key, row in rows.items():
        key_values = key if len(key_fields) > 1 else [key]
        other_values = [
            json.dumps(row.get(name, default)) if is_json else row.get(name, default)
            for name, default, is_json in columns
        ]
        parameters.append([*key_values, *other_values])
    with connection.cursor() as cursor:
        cursor.executemany(_upsert_statement(model, key_fields, other_fields), parameters)


def _upsert_statement(
    model: type[models.Model], key_fields: list[models.Field], other_fields: list[models.Field]
) -> str:
    quote = connection.ops.quote_name
    keys = [quote(field.column) for field in key_fields]
    others = [quote(field.column) for field in other_fields]
    placeholders = ", ".join("%s" for _ in keys + others)
    updates = ", ".join(f"{column} = EXCLUDED.{column}" for column in others)
    return (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(keys + others)}) VALUES ({placeholders}) "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {updates}"
    )
