"""Choosing, adding and renaming columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins.surroundings import file_facts
from engine.sql.column import Column, column_syntax, flattened
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import common_type, mismatch
from engine.sql.expressions.resolver import resolve, select_items
from engine.sql.expressions.scope import UnresolvedColumn
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.arguments import ColumnOrName, Columns, Names
from engine.sql.frame.correlated import may_be_correlated
from engine.sql.plan import reshaping
from engine.sql.plan.file_facts import reads_files
from engine.sql.plan.grouping import select_or_total
from engine.sql.plan.nodes import Item, Project, kept
from engine.sql.plan.selecting import aliased

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def resolved(value: Expr) -> Column:
    """An expression that already has its type, as a Column that DataFrame's methods take."""
    return Column(s.Resolved(value))


def items_of(frame: DataFrame, cols: Iterable[ColumnOrName]) -> list[Item]:
    """The columns, resolved against the DataFrame. One such as "*" gives several, and each may use earlier aliases."""
    items: list[Item] = []
    aliases: dict[str, Expr] = {}
    scope = replace(frame._scope(), after=aliases)
    for syntax in map(column_syntax, cols):
        new_items = list(select_items(syntax, scope))
        items += new_items
        if isinstance(syntax, s.Alias):
            for column, value in new_items:
                aliases[column.name.lower()] = value.changed(label=f"lateralAliasReference({column.name})")
    return items


@may_be_correlated
def select(frame: DataFrame, *cols: Columns) -> DataFrame:
    """Keep only these columns, each given by its name or as an expression. "*" stands for all of them.

    >>> trees = spark.createDataFrame([("oak", 20, 150)], ["kind", "height", "age"])
    >>> trees.select("kind", (trees.age + 1).alias("next_year")).collect()
    [Row(kind='oak', next_year=151)]
    """
    return frame._derive(select_or_total(frame._plan, items_of(frame, flattened(cols))))


def selectExpr(frame: DataFrame, *expr: Names) -> DataFrame:
    """As `select`, with each column written in SQL.

    >>> spark.range(3, 4).selectExpr("id * id AS square", "id > 5 AS is_big").collect()
    [Row(square=9, is_big=False)]
    """
    from engine.sql.parsing.statements import parse_expression  # sqlglot is slow to import

    return select(frame, [Column(parse_expression(text)) for text in flattened(expr)])


def withColumn(frame: DataFrame, colName: str, col: Column) -> DataFrame:
    """Add a column at the end, or replace the one that already has this name.

    >>> spark.range(1, 3).withColumn("cents", F.col("id") * 100).collect()
    [Row(id=1, cents=100), Row(id=2, cents=200)]
    """
    return withColumns(frame, {colName: col})


@may_be_correlated
def withColumns(frame: DataFrame, colsMap: Mapping[str, Column]) -> DataFrame:
    """As `withColumn`, for several columns at once. Each may use the old columns, and the new ones before it."""
    for name, column in colsMap.items():
        if not isinstance(column, Column):
            raise PySparkTypeError(
                f"[NOT_COLUMN] `{name}` must be a Column, not the {type(column).__name__} "
                f"{column!r:.60}. For a value, use lit()."
            )
    given = items_of(frame, [column.alias(name) for name, column in colsMap.items()])
    by_name = {attribute.name.lower(): (attribute, value) for attribute, value in given}
    items: list[Item] = []
    for existing in frame._plan.output:
        replacement = None if existing.is_hidden else by_name.get(existing.name.lower())
        items.append(replacement or (existing, existing))
    existing_names = {name.lower() for name in frame.columns}
    items += [item for name, item in by_name.items() if name not in existing_names]
    return frame._derive(select_or_total(frame._plan, items))


def withMetadata(frame: DataFrame, columnName: str, metadata: dict[str, Any]) -> DataFrame:
    """Replace the metadata that the schema holds for a column."""
    chosen = frame._attribute(columnName)
    items: list[Item] = [
        (column.changed(metadata=metadata) if column is chosen else column, column) for column in frame._plan.output
    ]
    return frame._derive(Project(frame._plan, items))


def withColumnRenamed(frame: DataFrame, existing: str, new: str) -> DataFrame:
    """Rename a column. If there is none of that name, nothing changes.

    >>> spark.range(1).withColumnRenamed("id", "ticket").columns
    ['ticket']
    """
    items: list[Item] = []
    for column in frame._plan.output:
        is_chosen = column.name.lower() == existing.lower() and not column.is_hidden
        items.append((Attribute.holding(column, new) if is_chosen else column, column))
    return frame._derive(Project(frame._plan, items))


def withColumnsRenamed(frame: DataFrame, colsMap: Mapping[str, str]) -> DataFrame:
    """Rename columns one after another, by a dictionary from old names to new."""
    for existing, new in colsMap.items():
        frame = withColumnRenamed(frame, existing, new)
    return frame


def toDF(frame: DataFrame, *cols: str) -> DataFrame:
    """Give all the columns new names, in order.

    >>> spark.createDataFrame([("oak", 20)]).toDF("kind", "height").collect()
    [Row(kind='oak', height=20)]
    """
    if not all(isinstance(name, str) for name in cols):
        raise PySparkTypeError("[NOT_LIST_OF_STR] toDF takes the names one by one. Write toDF(*names).")
    if frame.columns and not cols:
        return frame
    return frame._derive(aliased(frame._plan, names=cols))


def drop(frame: DataFrame, *cols: ColumnOrName) -> DataFrame:
    """Leave these columns out. One that is not there is ignored.

    >>> spark.createDataFrame([("oak", 20)], ["kind", "height"]).drop("height", "colour").columns
    ['kind']
    """
    names: set[str] = set()
    ids: set[int] = set()
    for column in cols:
        if isinstance(column, str):
            names.add(column.lower())
            continue
        try:
            value = resolve(column_syntax(column), frame._scope())
        except UnresolvedColumn:
            continue
        if isinstance(value, Attribute):
            ids.add(value.id)
    remaining = [column for column in frame._plan.output if column.name.lower() not in names and column.id not in ids]
    return frame._derive(Project(frame._plan, kept(remaining)))


def alias(frame: DataFrame, alias: str) -> DataFrame:
    """Name the DataFrame, so that in a join its columns can be told from the other's, as in `col("people.age")`."""
    return frame._derive(aliased(frame._plan, alias))


def to(frame: DataFrame, schema: t.StructType) -> DataFrame:
    """Reorder and cast the columns to fit a schema, matching them by name. One that is missing is NULL."""
    values = _fitted([(column.name, column) for column in frame._plan.visible], schema)
    return frame._derive(Project(frame._plan, [(Attribute.of(field), value) for field, value in zip(schema, values)]))


def _fitted(given: Sequence[tuple[str, Expr]], schema: t.StructType) -> list[Expr]:
    """A value for each of the schema's fields. Structs are fitted field by field."""
    by_name = {name.lower(): value for name, value in given}
    values = []
    for field in schema:
        value = by_name.get(field.name.lower(), b.null(field.dataType))
        if value.nullable and not field.nullable:
            raise AnalysisException(
                f"[NULLABLE_COLUMN_OR_FIELD] `{field.name}` may be NULL, and the schema says that it may not."
            )
        if isinstance(field.dataType, t.StructType) and isinstance(value.type, t.StructType):
            members = _fitted(b.fields_of(value), field.dataType)
            value = b.unless_null(value, b.struct_of(zip(field.dataType.names, members)))
        values.append(assignment_cast(value, field.dataType))
    return values


def assignment_cast(value: Expr, kind: t.DataType) -> Expr:
    """The cast that storing a value in a table makes. Unlike an explicit one, it turns text into nothing else."""
    if value.type == t.STRING and kind != t.STRING:
        raise mismatch(value, kind.simpleString())
    return cast(value, kind)


def unpivot(
    frame: DataFrame, ids: Columns, values: Columns | None, variableColumnName: str, valueColumnName: str
) -> DataFrame:
    """Turn columns into rows: one for each column in `values`, which with None are all but the `ids`.

    >>> rain = spark.createDataFrame([("Leeds", 70, 55)], ["town", "jan", "feb"])
    >>> rain.unpivot("town", None, "month", "mm").collect()
    [Row(town='Leeds', month='jan', mm=70), Row(town='Leeds', month='feb', mm=55)]
    """
    keys = items_of(frame, flattened([ids]))
    if values is None:
        key_ids = {key.id for key, _ in keys}
        chosen = kept(column for column in frame._plan.visible if column.id not in key_ids)
    else:
        chosen = items_of(frame, flattened([values]))
    plan = reshaping.unpivot(frame._plan, keys, chosen, variableColumnName, valueColumnName, keeps_nulls=True)
    return frame._derive(plan)


def transpose(frame: DataFrame, indexColumn: ColumnOrName | None = None) -> DataFrame:
    """Turn rows into columns, which are named by the values of `indexColumn`, or else of the first. It is for few rows.

    >>> rain = spark.createDataFrame([("Leeds", 70, 55), ("Bath", 80, 60)], ["town", "jan", "feb"])
    >>> rain.transpose().collect()
    [Row(key='jan', Bath=80, Leeds=70), Row(key='feb', Bath=60, Leeds=55)]
    """
    index = frame._plan.visible[0] if indexColumn is None else resolve(column_syntax(indexColumn), frame._scope())
    if not isinstance(index.type, t.AtomicType):
        raise AnalysisException(
            f"[TRANSPOSE_INVALID_INDEX_COLUMN] `{index.label}` has parts, so it cannot name columns."
        )
    others = [column for column in frame._plan.visible if column != index]
    try:
        kind = common_type(others)
    except AnalysisException:
        raise AnalysisException(
            "[TRANSPOSE_NO_LEAST_COMMON_TYPE] No one type can hold all the other columns."
        ) from None
    most = frame.sparkSession.conf.parsed("spark.sql.transposeMaxValues", int)
    in_order = frame.where(resolved(index).isNotNull()).sort(resolved(index))
    values = [cast(index, t.STRING), *(cast(column, kind) for column in others)]
    rows = in_order.select([resolved(value).alias(str(place)) for place, value in enumerate(values)]).take(most + 1)
    if len(rows) > most:
        raise AnalysisException(f"[TRANSPOSE_EXCEED_ROW_LIMIT] It has over {most} rows: spark.sql.transposeMaxValues.")
    schema = t.StructType([t.StructField("key", t.STRING, False), *(t.StructField(row[0], kind) for row in rows)])
    turned = [(column.name, *(row[place] for row in rows)) for place, column in enumerate(others, 1)]
    return frame.sparkSession.createDataFrame(turned, schema)


def metadataColumn(frame: DataFrame, colName: str) -> Column:
    """Return `_metadata`, the struct that says which file each row was read from."""
    if colName.lower() != "_metadata" or not reads_files(frame._plan):
        raise frame._scope().missing([colName])
    return resolved(file_facts())
