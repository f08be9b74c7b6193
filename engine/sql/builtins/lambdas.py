"""Functions that take a lambda."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins.arrays import at, in_order, longest
from engine.sql.builtins.registry import apply, builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import a_map, an_array, condition, mismatch
from engine.sql.expressions.typed import Expr, Function


def _called(function: Expr, *arguments: Expr, least: int | None = None) -> Expr:
    """Apply a lambda. If `least` is given, the lambda may take as few as that of the arguments.

    As in Spark, a plain value may stand for a lambda that ignores its parameters.
    """
    if not isinstance(function, Function):
        return function
    if not (least or len(arguments)) <= function.arity <= len(arguments):
        raise AnalysisException(
            f"[INVALID_LAMBDA_FUNCTION_CALL] This lambda must take {len(arguments)} arguments, not {function.arity}."
        )
    return function.apply(*arguments[: function.arity])


def _with_index(function: Expr, element: Expr, position: Expr) -> Expr:
    return _called(function, element, formula("$0 - 1", t.INT, position), least=1)


@builtin("transform", an_array, Function)
def transform(items: Expr, function: Expr) -> Expr:
    return b.each(items, partial(_with_index, function), indexed=True)


@builtin("filter", an_array, Function)
def keep(items: Expr, function: Expr) -> Expr:
    kinds = [(items.type.elementType, items.type.containsNull), (t.LONG, False)]
    test = b.function_of(kinds, lambda element, position: condition(_with_index(function, element, position)))
    return formula("list_filter($0, $1)", items.type, items, test, nullable=items.nullable)


def _quantified(items: Expr, function: Expr, *, decisive: str) -> Expr:
    """One `decisive` answer settles it: true for `exists`, and false for `forall`. Otherwise any NULL gives NULL."""
    answers = b.each(items, lambda element: condition(_called(function, element)))
    sql = (
        f"CASE WHEN list_contains($0, {decisive}) THEN {decisive} WHEN list_count($0) = len($0) THEN NOT {decisive} END"
    )
    return formula(sql, t.BOOLEAN, answers, nullable=answers.nullable or answers.type.containsNull)


builtin("exists", an_array, Function)(partial(_quantified, decisive="true"))
builtin("forall", an_array, Function)(partial(_quantified, decisive="false"))


def _fold_label(name: str, *labels: str) -> str:
    identity = "lambdafunction(namedlambdavariable(), namedlambdavariable())"
    return f"{name}({', '.join([*labels, identity][:4])})"


@builtin("aggregate reduce", an_array, None, Function, label=_fold_label)
def fold(items: Expr, start: Expr, merge: Expr, finish: Expr | None = None) -> Expr:
    kind = t.all_nullable(start.type)
    step = b.function_of([(kind, True), (items.type.elementType, True)], partial(_called, merge))
    if step.type.simpleString() != kind.simpleString() and not isinstance(kind, t.StructType):
        raise mismatch(start, f"a start of the lambda's type, {step.type.simpleString()},")
    result = formula("list_reduce($0, $1, $2)", kind, items, step, start, nullable=True)
    return result if finish is None else b.unless_null(items, b.let(result, partial(_called, finish)))


@builtin("zip_with", an_array, an_array, Function)
def zip_with(left: Expr, right: Expr, function: Expr) -> Expr:
    return b.each(longest(left, right), lambda position: _called(function, at(left, position), at(right, position)))


def _sort_label(_: str, items: str, order: str | None = None) -> str:
    x = "namedlambdavariable()"
    usual = f"(IF((({x} IS NULL) AND ({x} IS NULL)), 0, (IF(({x} IS NULL), 1, (IF(({x} IS NULL), -1, "
    usual += f"(IF(({x} < {x}), -1, (IF(({x} > {x}), 1, 0))))))))))"
    return f"array_sort({items}, {order or f'lambdafunction({usual}, {x}, {x})'})"


@builtin("array_sort", an_array, Function, label=_sort_label)
def array_sort(items: Expr, comparator: Expr | None = None) -> Expr:
    if comparator is None:
        return in_order(items, "ASC", "LAST")

    def inserted(done: Expr, element: Expr) -> Expr:
        """One step of an insertion sort."""
        follows = b.each(done, lambda other: apply(">=", _called(comparator, element, other), 0))
        place = "(len($0) + 1 - coalesce(list_position(list_reverse($2), true), len($0) + 1))"
        return formula(f"$0[:{place}] || [$1] || $0[{place} + 1:]", items.type, done, element, follows)

    step = b.function_of([(items.type, False), (items.type.elementType, True)], inserted)
    return formula("list_reduce($0, $1, $0[1:0])", items.type, items, step, nullable=items.nullable)


def _over_entries(mapping: Expr, function: Expr, *, replaced: int) -> Expr:
    """Replace each entry's key, which is part 0, or its value, which is part 1."""

    def changed(entry: Expr) -> Expr:
        parts = [value for _, value in b.fields_of(entry)]
        parts[replaced] = _called(function, *parts)
        return b.struct_of(zip(["key", "value"], parts))

    return b.map_of(b.each(b.entries_of(mapping), changed))


builtin("transform_keys", a_map, Function)(partial(_over_entries, replaced=0))
builtin("transform_values", a_map, Function)(partial(_over_entries, replaced=1))


@builtin("map_filter", a_map, Function)
def map_filter(mapping: Expr, function: Expr) -> Expr:
    test = Function(1, lambda entry: _called(function, b.field_of(entry, 0), b.field_of(entry, 1)))
    return b.map_of(keep(b.entries_of(mapping), test))


@builtin("map_zip_with", a_map, a_map, Function)
def map_zip_with(left: Expr, right: Expr, function: Expr) -> Expr:
    def entry(key: Expr) -> Expr:
        value = _called(function, key, apply("element_at", left, key), apply("element_at", right, key))
        return b.struct_of([("key", key), ("value", value)])

    keys = apply("array_union", apply("map_keys", left), apply("map_keys", right))
    return b.map_of(b.each(keys, entry))
