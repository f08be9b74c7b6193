"""Joins and set operations."""

from __future__ import annotations

from collections.abc import Sequence

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.errors import AnalysisException, IllegalArgumentException, nearest
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import common_type, condition
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, Generator, Subquery, WindowCall
from engine.sql.plan.grouping import distinct
from engine.sql.plan.nodes import Aggregate, Generate, Item, Join, Plan, Project, Union, kept
from engine.sql.plan.selecting import forbid, where
from engine.sql.plan.subqueries import lateral_join

_KINDS = {"inner": "inner", "cross": "inner", "outer": "full", "semi": "semi", "leftsemi": "semi", "anti": "anti"}
_KINDS |= {"leftanti": "anti"} | {side + outer: side for side in ("left", "right", "full") for outer in ("", "outer")}
HINTS = dict.fromkeys(["broadcast", "broadcastjoin", "mapjoin"], "broadcast")
HINTS |= dict.fromkeys(["merge", "shuffle_merge", "mergejoin", "shuffle_hash", "shuffle_replicate_nl"], "shuffle")


def join_kind(how: str) -> str:
    if (kind := _KINDS.get(how.lower().replace("_", ""))) is None:
        raise IllegalArgumentException(
            f"[UNSUPPORTED_JOIN_TYPE] There is no join {how!r}. Use inner, cross, left, right, full, semi or anti."
        )
    return kind


def side_by_side(left: Plan, right: Plan) -> Join:
    """Every pair of rows, which is what a condition sees. Columns that are on both sides get new ids on the right."""
    if shared := left.ids & right.ids:
        new = {column.id: column.renewed().id for column in right.output if column.id in shared}
        right = Project(
            right, [(column.changed(id=new.get(column.id, column.id)), column) for column in right.output], new
        )
    return Join(left, right, "inner")


def join_on(pairs: Join, how: str, test: Expr | None) -> Plan:
    if test is not None and test.contains(Subquery) and how == "inner":
        return where(pairs, test)
    forbid([test] if test else [], "a join's condition", AggregateCall, WindowCall, Generator, Subquery)
    return Join(pairs.left, pairs.right, how, test and condition(test))


def join_lateral(outer: Plan, subquery: Plan, how: str, test: Expr | None) -> Plan:
    if test is not None and how == "inner":
        return where(lateral_join(outer, subquery, how, None), test)
    forbid([test] if test else [], "a join's condition", AggregateCall, WindowCall, Generator, Subquery)
    return lateral_join(outer, subquery, how, test and condition(test))


def zipped(left: Plan, right: Plan) -> Plan:
    """The columns of both, each computed from the plan that they both select from."""
    shared = [plan for plan in _projected_from(left) if plan in _projected_from(right)]
    if not shared:
        raise AnalysisException("[ZIP_PLANS_NOT_MERGEABLE] Both must be made from one DataFrame, by only selecting.")
    items: list[Item] = []
    for side in (left, right):
        values: list[Expr] = list(side.visible)
        for project in _projected_from(side)[: _projected_from(side).index(shared[0])]:
            computed = {column.id: value for column, value in zip(project.output, project.expressions)}
            values = [value.substituted(computed) for value in values]
        items += zip(side.visible, values)
    return Project(shared[0], items)


def _projected_from(plan: Plan) -> list[Plan]:
    """The plan, and those below it down to the first that is no projection."""
    return [plan, *_projected_from(plan.child)] if isinstance(plan, Project) else [plan]


def join_using(pairs: Join, how: str, names: Sequence[str]) -> Plan:
    """The keys come first, once each."""
    keys = [(_key(pairs.left, name, "left"), _key(pairs.right, name, "right")) for name in names]
    joined = join_on(pairs, how, b.conjunction([apply("=", *pair) for pair in keys]))
    now = {column.id: column for column in joined.output}
    first: list[Item] = []
    for left, right in keys:
        if how == "full":
            either = apply("coalesce", now[left.id], now[right.id])
            first.append((Attribute.holding(either, left.name), either))
        else:
            column = now[right.id if how == "right" else left.id]
            first.append((column, column))
    key_ids = {key.id for pair in keys for key in pair}
    first_ids = {column.id for column, _ in first}
    rest = [
        (column.changed(is_hidden=True) if column.id in key_ids else column, column)
        for column in joined.output
        if column.id not in first_ids
    ]
    return Project(joined, [*first, *rest])


def _key(side: Plan, name: str, which: str) -> Attribute:
    found = {column.id: column for column in side.visible if column.name.lower() == name.lower()}
    if len(found) != 1:
        problem = (
            f"has no column `{name}`. {nearest(name, side.schema.names)}" if not found else f"has two columns `{name}`."
        )
        raise AnalysisException(f"[UNRESOLVED_USING_COLUMN_FOR_JOIN] The {which} side of the join {problem}")
    return next(iter(found.values()))


def _aligned(*plans: Plan) -> list[Plan]:
    """The plans with the same columns: the names of the first, and types that hold the values of all."""
    if len(widths := {len(plan.visible) for plan in plans}) > 1:
        counts = " and ".join(map(str, sorted(widths)))
        raise AnalysisException(f"[NUM_COLUMNS_MISMATCH] Both sides need the same number of columns, not {counts}.")
    columns, seen = [], set()
    for first, *others in zip(*(plan.visible for plan in plans)):
        kind = common_type([first, *others])
        column = first if kind == first.type and first.id not in seen else first.renewed()
        columns.append(column.changed(type=kind, nullable=any(side.nullable for side in (first, *others))))
        seen.add(first.id)
    return [Project(plan, [(new, cast(old, new.type)) for new, old in zip(columns, plan.visible)]) for plan in plans]


def union(*plans: Plan) -> Plan:
    return Union(_aligned(*plans))


def union_by_name(left: Plan, right: Plan, allow_missing: bool) -> Plan:
    sides = [{column.name.lower(): column for column in side.visible} for side in (left, right)]
    if any(len(names) < len(side.visible) for names, side in zip(sides, (left, right))):
        raise AnalysisException("[COLUMN_ALREADY_EXISTS] To match columns by name, no side may have a name twice.")
    if not allow_missing and (odd := sides[0].keys() ^ sides[1].keys()):
        raise AnalysisException(
            f"[UNRESOLVED_COLUMN_AMONG_FIELD_NAMES] Only one side has `{min(odd)}`. "
            "Pass allowMissingColumns=True to fill the other with NULL."
        )
    every = sides[0] | {name: column for name, column in sides[1].items() if name not in sides[0]}

    kinds = {name: column.type for name, column in every.items()}
    if allow_missing:
        kinds |= {name: _with_fields_of(kinds[name], column.type) for name, column in sides[1].items()}

    def filled(own: dict[str, Attribute]) -> list[Item]:
        values = [
            _by_name(own[name], kind, allow_missing) if name in own else b.null(kind) for name, kind in kinds.items()
        ]
        return [
            (value if isinstance(value, Attribute) else Attribute.holding(value, like.name), value)
            for value, like in zip(values, every.values())
        ]

    return union(*[Project(side, filled(own)) for side, own in zip((left, right), sides)])


def _with_fields_of(kind: t.DataType, other: t.DataType) -> t.DataType:
    """The type, with the fields added that only the other's structs have."""
    if isinstance(kind, t.ArrayType) and isinstance(other, t.ArrayType):
        return t.ArrayType(_with_fields_of(kind.elementType, other.elementType), kind.containsNull)
    if not isinstance(kind, t.StructType) or not isinstance(other, t.StructType):
        return kind
    others = {field.name.lower(): field for field in other}
    fields = []
    for field in kind:
        partner = others.pop(field.name.lower(), field)
        fields.append(t.StructField(field.name, _with_fields_of(field.dataType, partner.dataType), field.nullable))
    return t.StructType([*fields, *others.values()])


def _by_name(value: Expr, like: t.DataType, allow_missing: bool) -> Expr:
    """The fields of structs are matched by name too."""
    if isinstance(like, t.ArrayType) and isinstance(value.type, t.ArrayType) and "struct<" in like.simpleString():
        return b.each(value, lambda element: _by_name(element, like.elementType, allow_missing))
    if not isinstance(like, t.StructType) or not isinstance(value.type, t.StructType) or like == value.type:
        return value
    own = {name.lower(): field for name, field in b.fields_of(value)}
    if not allow_missing and own.keys() != set(map(str.lower, like.names)):
        raise AnalysisException(
            f"[FIELD_NOT_FOUND] `{value.label}` has the fields {value.type.names} on one side only."
        )
    fields = []
    for field in like:
        given = own.get(field.name.lower())
        fields.append((field.name, _by_name(given, field.dataType, allow_missing) if given else b.null(field.dataType)))
    return b.unless_null(value, b.struct_of(fields))


def set_operation(left: Plan, right: Plan, keeps_shared: bool, keeps_duplicates: bool) -> Plan:
    """INTERSECT and EXCEPT: count each row on both sides, and give it as many times as the counts say."""
    sides = _aligned(left, right)
    is_left = Attribute("is left", t.BOOLEAN, nullable=False)
    both = Union([Project(side, [*kept(side.output), (is_left, flag)]) for side, flag in zip(sides, (b.TRUE, b.FALSE))])
    calls = [apply("count_if", flag) for flag in (is_left, apply("not", is_left))]
    counts = [Attribute.holding(call) for call in calls]
    counted = Aggregate(both, kept(sides[0].output), list(zip(counts, calls)))
    if keeps_shared:
        times = "least($0, $1)"
    elif keeps_duplicates:
        times = "$0 - $1"
    else:
        times = "CASE WHEN $1 = 0 THEN 1 END"
    if not keeps_duplicates:
        times = f"least(coalesce({times}, 0), 1)"
    copies = b.formula(f"range({times})", t.ArrayType(t.LONG), *counts)
    return Project(
        Generate(counted, copies.changed(label="the rows that remain", length=1), Attribute("copy", t.LONG)),
        kept(sides[0].output),
    )


def without_duplicates(plan: Plan, keys: Sequence[Attribute]) -> Plan:
    """The first row of each key."""
    ids = {key.id for key in keys}
    others = list({column.id: column for column in plan.visible if column.id not in ids}.values())
    if not others:
        return distinct(plan)
    (call,) = apply("first", b.struct_of((column.name, column) for column in others)).children
    first = Attribute.holding(call, "the first row")
    fields = {column.id: b.field_of(b.field_of(first, 0), at) for at, column in enumerate(others)}
    groups = Aggregate(plan, kept(keys), [(first, call.changed(label=first.name))])
    return Project(groups, [(column, fields.get(column.id, column)) for column in plan.visible])
