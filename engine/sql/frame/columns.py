"""Choosing, adding and renaming columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.column import Column, column_syntax, flattened
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.resolver import resolve, select_items
from engine.sql.expressions.scope import UnresolvedColumn
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import reshaping
from engine.sql.plan.grouping import select_or_total
from engine.sql.plan.nodes import Item, Project, kept
from engine.sql.plan.selecting import aliased

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def items_of(frame: DataFrame, cols: Iterable[Any]) -> list[Item]:
    return [item for it in cols for item in select_items(column_syntax(it), frame._scope())]


def select(frame: DataFrame, *cols: Any) -> DataFrame:
    return frame._derive(select_or_total(frame._plan, items_of(frame, flattened(cols))))


def selectExpr(frame: DataFrame, *expr: Any) -> DataFrame:
    """As `select`, with each column written in SQL."""
    from engine.sql.parsing.statements import parse_expression

    return select(frame, [Column(parse_expression(text)) for text in flattened(expr)])


def withColumn(frame: DataFrame, colName: str, col: Column) -> DataFrame:
    """With one more column or, if there is one of that name, with that replaced."""
    return withColumns(frame, {colName: col})


def withColumns(frame: DataFrame, colsMap: Mapping[str, Column]) -> DataFrame:
    for name, column in colsMap.items():
        if not isinstance(column, Column):
            raise PySparkTypeError(
                f"[NOT_COLUMN] `{name}` must be a Column, not the {type(column).__name__} "
                f"{column!r:.60}. For a value, use lit()."
            )
    new = {
        item[0].name.lower(): item for item in items_of(frame, [column.alias(name) for name, column in colsMap.items()])
    }
    items = [(it, it) if it.is_hidden else new.get(it.name.lower(), (it, it)) for it in frame._plan.output]
    known = set(map(str.lower, frame.columns))
    return frame._derive(
        select_or_total(frame._plan, [*items, *(item for name, item in new.items() if name not in known)])
    )


def withMetadata(frame: DataFrame, columnName: str, metadata: dict[str, Any]) -> DataFrame:
    chosen = frame._attribute(columnName)
    return frame._derive(
        Project(frame._plan, [(it.changed(metadata=metadata) if it is chosen else it, it) for it in frame._plan.output])
    )


def withColumnRenamed(frame: DataFrame, existing: str, new: str) -> DataFrame:
    """If there is no such column, nothing changes."""
    renames: list[Item] = [
        (Attribute.holding(it, new) if it.name.lower() == existing.lower() and not it.is_hidden else it, it)
        for it in frame._plan.output
    ]
    return frame._derive(Project(frame._plan, renames))


def withColumnsRenamed(frame: DataFrame, colsMap: Mapping[str, str]) -> DataFrame:
    for existing, new in colsMap.items():
        frame = withColumnRenamed(frame, existing, new)
    return frame


def toDF(frame: DataFrame, *cols: str) -> DataFrame:
    """With new names for all the columns."""
    if not all(isinstance(name, str) for name in cols):
        raise PySparkTypeError("[NOT_LIST_OF_STR] toDF takes the names one by one. Write toDF(*names).")
    return frame._derive(aliased(frame._plan, names=cols)) if cols or frame.columns == [] else frame


def drop(frame: DataFrame, *cols: Any) -> DataFrame:
    """A column that is not there is passed over."""
    names, ids = {it.lower() for it in cols if isinstance(it, str)}, set[int]()
    for column in cols:
        try:
            found = None if isinstance(column, str) else resolve(column_syntax(column), frame._scope())
        except UnresolvedColumn:
            continue
        ids |= {found.id} if isinstance(found, Attribute) else set()
    return frame._derive(
        Project(frame._plan, kept(it for it in frame._plan.output if it.name.lower() not in names and it.id not in ids))
    )


def alias(frame: DataFrame, alias: str) -> DataFrame:
    """A name by which its columns can be told from another DataFrame's, as in `col("people.age")`."""
    return frame._derive(aliased(frame._plan, alias))


def to(frame: DataFrame, schema: t.StructType) -> DataFrame:
    """The schema's columns, matched by name. One that is missing is NULL."""
    given = [(column.name, column) for column in frame._plan.visible]
    return frame._derive(
        Project(frame._plan, [(Attribute.of(field), value) for field, value in zip(schema, _fitted(given, schema))])
    )


def _fitted(given: Sequence[tuple[str, Expr]], schema: t.StructType) -> list[Expr]:
    own, values = {name.lower(): value for name, value in given}, []
    for field in schema:
        value = own.get(field.name.lower(), b.null(field.dataType))
        if value.nullable and not field.nullable:
            raise AnalysisException(
                f"[NULLABLE_COLUMN_OR_FIELD] `{field.name}` may be NULL, and the schema says that it may not."
            )
        if isinstance(field.dataType, t.StructType) and isinstance(value.type, t.StructType):
            value = b.unless_null(
                value, b.struct_of(zip(field.dataType.names, _fitted(b.fields_of(value), field.dataType)))
            )
        values.append(assigned(value, field.dataType))
    return values


def assigned(value: Expr, kind: t.DataType) -> Expr:
    """As when a value is stored in a table: text does not become a number without a cast."""
    if value.type == t.STRING != kind:
        raise mismatch(value, kind.simpleString())
    return cast(value, kind)


def unpivot(frame: DataFrame, ids: Any, values: Any, variableColumnName: str, valueColumnName: str) -> DataFrame:
    """A row for each of the columns in `values`, which by default are all but the `ids`."""
    keys = items_of(frame, flattened([ids]))
    others = kept(it for it in frame._plan.visible if it.id not in {key.id for key, _ in keys})
    chosen = others if values is None else items_of(frame, flattened([values]))
    return frame._derive(
        reshaping.unpivot(frame._plan, keys, chosen, variableColumnName, valueColumnName, keeps_nulls=True)
    )


def resolved(value: Expr) -> Column:
    return Column(s.Resolved(value))
