"""Turning an expression as it was written into a typed one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from engine.sql import types as t
from engine.sql.builtins import BUILTINS, apply
from engine.sql.builtins.ordered import within_group
from engine.sql.builtins.structures import item
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import condition, mismatch, sortable
from engine.sql.expressions.frames import windowed
from engine.sql.expressions.scope import NeedsOuterQuery, Scope, UnresolvedColumn, seen_from_within
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, Function, Generator, SortKey, Subquery
from engine.sql.plan.nodes import Item, Join, Project

_WITHOUT_BRACKETS = ("current_date", "current_timestamp", "current_user")


def resolve(syntax: s.Syntax, scope: Scope) -> Expr:
    scope.session.conf.take_effect()
    match syntax:
        case s.Name(parts):
            return _name(parts, scope)
        case s.Reference():
            found = scope.candidates(syntax)
            if len(found) > 1:
                raise AnalysisException(
                    f"[AMBIGUOUS_COLUMN_REFERENCE] `{found[0].name}` is on both sides of a self-join. Give each "
                    f'side an alias, as df.alias("a"), and write col("a.{found[0].name}").'
                )
            return found[0].changed(name=syntax.attribute.name, label=syntax.attribute.name)
        case s.Resolved(expression):
            return expression
        case s.Literal(value):
            return b.literal(value)
        case s.Call():
            return _call(syntax, scope)
        case s.Apply(name, function, arguments):
            return _applied(name, function, arguments, scope)
        case s.MayBeOuter(operand):
            return _inner_or_outer(operand, scope)
        case s.Named(name):
            raise AnalysisException(f"[NAMED_PARAMETERS_NOT_SUPPORTED] This function takes no `{name} =>`.")
        case s.Cast(operand, kind, is_try):
            value = resolve(operand, scope)
            label = f"{'TRY_CAST' if is_try else 'CAST'}({value.label} AS {t.sql_name(kind)})"
            if isinstance(kind, t.ArrayType | t.MapType | t.StructType):
                label = value.label  # as in Spark, which leaves such a cast out of a name
            return (
                b.formula("$0", kind, value).changed(label=label)
                if value.type == kind
                else cast(value, kind, is_try).changed(label=label)
            )
        case s.Alias(operand, names):
            value = resolve(operand, scope)
            return value.changed(name=names[0], label=f"{value.label} AS {t.quoted(names[0])}")
        case s.Over(operand, window):
            return windowed(
                resolve(operand, scope), window, partial(resolve, scope=scope), partial(sort_key, scope=scope)
            )
        case s.Lambda(parameters, body):
            return _lambda(parameters, body, scope)
        case s.Subquery():
            return _subquery(syntax, scope)
    what = "A sort order, such as desc()," if isinstance(syntax, s.Order) else "`*`"
    raise AnalysisException(f"[INVALID_USAGE] {what} cannot be used here.")


def resolve_all(arguments: Iterable[s.Syntax], scope: Scope) -> list[Expr]:
    resolved: list[Expr] = []
    for syntax in arguments:
        if isinstance(syntax, s.Star):
            resolved.extend(expanded(syntax, scope))
        else:
            resolved.append(resolve(syntax, scope))
    return resolved


def resolve_arguments(arguments: Sequence[s.Syntax], scope: Scope) -> tuple[list[Expr], tuple[str, ...]]:
    """The values, and the names that the last of them were given by."""
    keywords = tuple(argument.name for argument in arguments if isinstance(argument, s.Named))
    if not all(isinstance(argument, s.Named) for argument in arguments[len(arguments) - len(keywords) :]):
        raise AnalysisException("[UNEXPECTED_POSITIONAL_ARGUMENT] An argument with no name follows one with a name.")
    return resolve_all([each.operand if isinstance(each, s.Named) else each for each in arguments], scope), keywords


def _applied(name: str, function: Callable[..., Expr], arguments: Sequence[s.Syntax], scope: Scope) -> Expr:
    operands, keywords = resolve_arguments(arguments, scope)
    result = function(*operands, keywords=keywords) if keywords else function(*operands)
    prefixes = [""] * (len(operands) - len(keywords)) + [f"{keyword} => " for keyword in keywords]
    labels = [prefix + operand.label for prefix, operand in zip(prefixes, operands)]
    return result.changed(label=f"{name}({', '.join(labels)})")


def _inner_or_outer(syntax: s.Syntax, scope: Scope) -> Expr:
    try:
        return resolve(syntax, scope)
    except UnresolvedColumn as error:
        if scope.outer is None:
            raise NeedsOuterQuery(str(error)) from None
    return seen_from_within(_inner_or_outer(syntax, scope.outer))


def sort_key(syntax: s.Syntax, scope: Scope) -> SortKey:
    order = s.ordered(syntax)
    return SortKey(sortable(resolve(order.operand, scope)), order.descending, order.nulls_first)


def _name(parts: Sequence[str], scope: Scope) -> Expr:
    if not (found := scope.find(parts)):
        if len(parts) == 1 and parts[0].lower() in _WITHOUT_BRACKETS:
            return apply(parts[0].lower())
        raise scope.missing(parts)
    value, fields = found
    for name in fields:
        value = item(value, b.literal(name))
    return value


def expanded(star: s.Star, scope: Scope) -> list[Expr]:
    if star.among is not None:
        return [resolve(reference, scope) for reference in star.among]
    columns: Sequence[Expr] = scope.plan.visible
    if qualifier := tuple(map(str.lower, star.parts)):
        columns = [column for column in scope.plan.output if column.qualifier[-len(qualifier) :] == qualifier]
    if qualifier and not columns:
        if not isinstance((struct := _name(star.parts, scope)).type, t.StructType):
            raise mismatch(struct, "a struct, or the name of a table,")
        columns = [value.changed(name=name) for name, value in b.fields_of(struct)]
    excluded = {resolve(name, scope) for name in star.excluded}
    return [column for column in columns if column not in excluded]


def _call(syntax: s.Call, scope: Scope) -> Expr:
    name, arguments = syntax.name.lower(), syntax.arguments
    if (
        name == "count"
        and len(arguments) == 1
        and isinstance(arguments[0], s.Star)
        and not arguments[0].parts
        and not syntax.distinct
    ):
        arguments = (s.Literal(1),)
    if name in ("=", "<=>") and (sides := _both_sides(arguments, scope)):
        return apply(name, *sides)
    if name == "item":
        return item(*resolve_all(arguments, scope))
    if function := scope.session.udf.registered.get(name):
        return resolve(s.Apply(syntax.name, function, arguments), scope)
    if routine := scope.session.catalog.routines.find(name, is_builtin=name in BUILTINS):
        return routine.called(scope.session, *resolve_arguments(arguments, scope))
    if name not in BUILTINS and not syntax.order:
        known = [other for other in (*BUILTINS, *scope.session.udf.registered) if other.isidentifier()]
        raise AnalysisException(
            f"[UNRESOLVED_ROUTINE] The function `{syntax.name}` is not supported. {nearest(name, known)}"
        )
    operands = resolve_all(arguments, scope)
    if syntax.order:
        result = within_group(name, operands, [sort_key(order, scope) for order in syntax.order], syntax.distinct)
    else:
        result = apply(name, *operands)
    if not syntax.distinct and syntax.condition is None:
        return result
    if result.rewritten(lambda node: b.TRUE if isinstance(node, AggregateCall) else None) is result:
        raise AnalysisException(f"[INVALID_SQL_SYNTAX] `{name}` is no aggregate, so it takes no DISTINCT or FILTER.")
    test = None if syntax.condition is None else condition(resolve(syntax.condition, scope))
    return _modified(result, syntax.distinct, test)


def _modified(aggregate: Expr, distinct: bool, test: Expr | None) -> Expr:
    def modify(node: Expr) -> Expr | None:
        if not isinstance(node, AggregateCall):
            return None
        return (node if test is None else node.filtered(test)).changed(distinct=distinct or node.distinct)

    label = aggregate.label
    if distinct:
        label = label.replace("(", "(DISTINCT ", 1)
    if test:
        label += f" FILTER (WHERE {test.label})"
    over_window = aggregate.over_window and aggregate.over_window.rewritten(modify)
    return aggregate.rewritten(modify).changed(label=label, over_window=over_window)


def _both_sides(arguments: Sequence[s.Syntax], scope: Scope) -> list[Attribute] | None:
    """In a join's condition, `df.key == df.key` can only mean one of each side."""
    match arguments, scope.plan:
        case (s.Reference() as one, s.Reference() as other), Join(_, Project(renames=renames)):
            if one.attribute.id == other.attribute.id in renames:
                ids = (one.attribute.id, renames[one.attribute.id])
                return [column for column in scope.plan.output if column.id in ids]
    return None


def _lambda(parameters: Sequence[str], body: s.Syntax, scope: Scope) -> Function:
    def called(*values: Expr) -> Expr:
        named = {
            name.lower(): value.changed(label="namedlambdavariable()", name=name)
            for name, value in zip(parameters, values)
        }
        result = resolve(body, replace(scope, before=scope.before | named))
        labels = [result.label, *(parameter.label for parameter in named.values())]
        unresolved.label = f"lambdafunction({', '.join(labels)})"
        return result

    unresolved = Function(len(parameters), called)
    return unresolved


def _subquery(syntax: s.Subquery, scope: Scope) -> Expr:
    plan, operands = syntax.build(scope), resolve_all(syntax.operands, scope)
    if syntax.kind == "exists":
        return Subquery("exists", plan, t.BOOLEAN, False, [])
    if len(plan.visible) != (len(operands) or 1):
        raise AnalysisException(
            f"[INVALID_SUBQUERY_EXPRESSION] This subquery must have {len(operands) or 1} column(s), "
            f"not {len(plan.visible)}."
        )
    if syntax.kind == "scalar":
        return Subquery("scalar", plan, plan.visible[0].type, True, [])
    nullable = any(value.nullable for value in (*operands, *plan.visible))
    return Subquery("in", plan, t.BOOLEAN, nullable, operands).changed(label=f"({operands[0].label} IN (listquery()))")


def select_items(syntax: s.Syntax, scope: Scope) -> Iterator[Item]:
    """The columns that one entry of a select list stands for."""
    if isinstance(syntax, s.Star):
        yield from (_passed_on(column, vars(column)["name"]) for column in expanded(syntax, scope))
        return
    alias = syntax if isinstance(syntax, s.Alias) else None
    while isinstance(syntax, s.Alias):
        syntax = syntax.operand
    value = resolve(syntax, scope)
    width = len(value.type) if isinstance(value, Generator) else 1
    if alias and len(alias.names) != width:
        raise AnalysisException(
            f"[UDTF_ALIAS_NUMBER_MISMATCH] `{value.label}` gives {width} column(s), not {len(alias.names)}."
        )
    if isinstance(value, Generator):
        for index, name in enumerate(alias.names if alias else value.type.names):
            yield Attribute.holding(field := b.field_of(value, index), name), field
    elif alias:
        attribute = Attribute.holding(value, alias.names[0])
        yield attribute if alias.metadata is None else attribute.changed(metadata=alias.metadata), value
    elif isinstance(syntax, s.Name | s.Reference | s.Resolved):
        yield _passed_on(
            value, syntax.parts[-1] if isinstance(syntax, s.Name) and scope.find(syntax.parts) else value.label
        )
    else:
        yield Attribute(_cast_name(syntax, scope) or value.label, value.type, value.nullable), value


def _passed_on(value: Expr, name: str) -> Item:
    return value.changed(is_hidden=False) if isinstance(value, Attribute) else Attribute.holding(value, name), value


def _cast_name(syntax: s.Syntax, scope: Scope) -> str | None:
    """A column keeps its name when it is cast."""
    if not isinstance(syntax, s.Cast):
        return None
    if isinstance(syntax.operand, s.Name | s.Reference | s.Alias):
        column, value = next(select_items(syntax.operand, scope))
        return column.name if isinstance(value, Attribute) or isinstance(syntax.operand, s.Alias) else None
    return _cast_name(syntax.operand, scope)
