"""INSERT, UPDATE, DELETE and MERGE. Only a Delta table can take the last three."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import types as t
from engine.sql.catalog.entries import StoredTable
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve
from engine.sql.frame.columns import resolved
from engine.sql.parsing.command_table import answer
from engine.sql.parsing.definitions import name_of
from engine.sql.parsing.dialect import refused, require_only
from engine.sql.parsing.queries import Queries
from engine.sql.plan.one_row import one_row
from engine.sql.sources.options import Options
from engine.sql.sources.writing import replaces_only_partitions

if TYPE_CHECKING:
    from engine.sql.sources.delta.api import DeltaTable


def partition_values(queries: Queries, table: StoredTable, clause: Sequence[Any]) -> dict[str, Any]:
    """The stored values that PARTITION (year = 2024, month) gives. A key with none takes them from the rows."""
    keys = {name.lower(): table.schema[name] for name in table.layout.partition_by}
    values = {}
    for entry in clause:
        name = entry.this.name if isinstance(entry, exp.EQ) else entry.name
        if name.lower() not in keys:
            raise AnalysisException(f"[NON_PARTITION_COLUMN] The table is not partitioned by `{name}`.")
        if isinstance(entry, exp.EQ):
            given = resolve(queries.expressions().of(entry.expression), queries.scope(one_row()))
            values[keys[name.lower()].name] = b.value_of(
                cast(given, keys[name.lower()].dataType), "A partition's value"
            )
    return values


def insert(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "expression", "overwrite", "by_name"])
    session, name, overwrites = queries.session, name_of(node.this), bool(node.args.get("overwrite"))
    frame = DataFrame(queries.plan(node.expression), session, text)
    if name.lower().startswith("delta.`"):
        table = delta_table(queries, name)
        named = frame if node.args.get("by_name") else frame.toDF(*_listed_columns(node) or table.toDF().columns)
        named.write.save(table.path, "delta", "overwrite" if overwrites else "append")
        return
    stored, whole = session.catalog.tables.table(name), session.table(name)
    clause = (node.this.this if isinstance(node.this, exp.Schema) else node.this).args.get("partition")
    fixed = partition_values(queries, stored, clause.expressions if clause else ())
    names = frame.columns if node.args.get("by_name") else _listed_columns(node)
    if not names and not fixed:
        frame.write.insertInto(name, overwrites)
        return
    names = [whole._attribute(each).name for each in names] or [each for each in whole.columns if each not in fixed]
    constants = {key: resolved(b.constant(value, whole.schema[key].dataType)) for key, value in fixed.items()}
    given = frame.toDF(*names).withColumns(constants)
    # The columns that are not listed get NULL.
    rows = given.select(
        [given[t.quoted(each)] if each in given.columns else resolved(b.null(t.NULL)) for each in whole.columns]
    )
    if overwrites and fixed:
        _overwrite_partitions(name, stored, rows, constants)
    else:
        rows.write.insertInto(name, overwrites)


def _listed_columns(node: Any) -> list[str]:
    return [column.name for column in node.this.expressions] if isinstance(node.this, exp.Schema) else []


def _overwrite_partitions(name: str, table: StoredTable, rows: DataFrame, keys: dict[str, Column]) -> None:
    """The rows replace all that have these keys, in one commit."""
    whole = rows.sparkSession.table(name)
    is_replaced = reduce(Column.__and__, [whole[t.quoted(key)].eqNullSafe(value) for key, value in keys.items()])
    is_dynamic = replaces_only_partitions(rows, Options({}))
    if is_dynamic or (len(keys) == len(table.layout.partition_by) and not rows.isEmpty()):
        rows.write.option("partitionOverwriteMode", "dynamic").insertInto(name, overwrite=True)
        return
    # Some directories may be left with no rows, and only writing the whole table again removes those.
    fitted = rows.toDF(*whole.columns).to(whole.schema)
    whole.where(~is_replaced).union(fitted).write.insertInto(name, overwrite=True)


def delta_table(queries: Queries, name: str) -> DeltaTable:
    from engine.sql.sources.delta.api import DeltaTable

    return DeltaTable.forName(queries.session, name)


def change_rows(queries: Queries, node: Any, text: str) -> DataFrame:
    from engine.sql.sources.delta import changing, merging

    table = delta_table(queries, name_of(node.this))
    target = changing.Target(queries.session, table.path, node.this.alias or node.this.name, text)
    expressions = queries.expressions()

    def condition(clause: Any) -> s.Syntax | None:
        return expressions.of(clause) if clause else None

    def assignments(action: Any) -> changing.Assignments | None:
        """None stands for `*`."""
        if isinstance(action, exp.Insert) and not isinstance(action.this, exp.Star):
            if not action.this or len(action.this.expressions) != len(action.expression.expressions):
                raise AnalysisException("[PARSE_SYNTAX_ERROR] INSERT takes *, or columns and as many VALUES.")
            pairs = list(zip(action.this.expressions, action.expression.expressions))
        elif isinstance(action, exp.Insert) or isinstance(action.expressions[0], exp.Star):
            return None
        else:
            pairs = [(each.this, each.expression) for each in action.expressions]
        return [(tuple(part.name for part in column.parts), expressions.of(value)) for column, value in pairs]

    if not isinstance(node, exp.Merge):
        require_only(node, ["this", "expressions", "where"])
        test = condition(node.args.get("where") and node.args["where"].this)
        count = changing.update_or_delete(target, test, assignments(node) if isinstance(node, exp.Update) else None)
        return answer(queries, [[count]], "num_affected_rows long")
    require_only(node, ["this", "using", "on", "whens"])
    clauses = []
    for when in node.args["whens"].expressions:
        action = when.args["then"]
        deletes = action.name.lower() == "delete"
        if not deletes and not isinstance(action, exp.Insert | exp.Update):
            raise refused(when)
        unmatched: merging.Case = "only in the target" if when.args.get("source") else "only in the source"
        case: merging.Case = "matched" if when.args["matched"] else unmatched
        test = condition(when.args.get("condition"))
        clauses.append(merging.Clause(case, test, deletes, None if deletes else assignments(action)))
    counts = merging.merge(target, queries.relation(node.args["using"]), expressions.of(node.args["on"]), clauses)
    return counts.as_frame(queries.session)
