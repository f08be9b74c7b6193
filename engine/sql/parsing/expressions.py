"""SQL's expressions, as the syntax that `Column` makes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import types as t
from engine.sql.builtins.arithmetic import negative
from engine.sql.builtins.dates import parse_interval
from engine.sql.ddl import as_type
from engine.sql.errors import ParseException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.syntax import call
from engine.sql.parsing.dialect import Verbatim, refused, require_only

if TYPE_CHECKING:
    from engine.sql.expressions.scope import Scope
    from engine.sql.plan.nodes import Plan

_BINARY: dict[type, str] = {
    **{exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div", exp.DPipe: "concat"},
    **{exp.EQ: "=", exp.NullSafeEQ: "<=>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="},
    **{exp.And: "and", exp.Or: "or", exp.RegexpLike: "rlike"},
    **{exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^"},
    **{exp.BitwiseLeftShift: "shiftleft", exp.BitwiseRightShift: "shiftright"},
}
_OPPOSITES: dict[type, str] = {exp.NEQ: "=", exp.NullSafeNEQ: "<=>"}
# Functions with keywords in them, and the parts that are their arguments.
_WITH_KEYWORDS: dict[type, tuple[str, ...]] = {
    exp.If: ("if", "this", "true", "false"),
    exp.Substring: ("substring", "this", "start", "length"),
    exp.StrPosition: ("locate", "substr", "this", "position"),
    exp.Overlay: ("overlay", "this", "expression", "from_", "for_"),
    exp.Between: ("between", "this", "low", "high"),
    exp.BitwiseNot: ("~", "this"),
    exp.CurrentDate: ("current_date",),
    exp.CurrentTimestamp: ("current_timestamp",),
}
_BY_UNIT = {"timestampadd": "timestampadd", "dateadd": "timestampadd", "date_add": "timestampadd"}
_BY_UNIT |= {"timestampdiff": "timestampdiff", "datediff": "timestampdiff", "date_diff": "timestampdiff"}


def data_type(node: Any) -> t.DataType:
    return as_type(re.sub(r"\bVARCHAR\b(?!\()", "STRING", node.sql(Verbatim)))


class Expressions:
    def __init__(
        self,
        subquery: Callable[[Any], Callable[[Scope], Plan]],
        parameters: Mapping[Any, s.Syntax],
        windows: Sequence[Any] = (),
    ) -> None:
        self._planned, self._parameters = subquery, parameters
        self._named_windows = {window.name.lower(): window for window in windows}

    def all(self, nodes: Sequence[Any]) -> tuple[s.Syntax, ...]:
        return tuple([self.of(node) for node in nodes if node is not None])

    def of(self, node: Any) -> s.Syntax:
        kind = type(node)
        if kind in _BINARY:
            return call(_BINARY[kind], self.of(node.this), self.of(node.expression))
        if kind in _OPPOSITES:
            return call("not", call(_OPPOSITES[kind], self.of(node.this), self.of(node.expression)))
        if kind in _WITH_KEYWORDS:
            name, *parts = _WITH_KEYWORDS[kind]
            return call(name, *self.all([node.args.get(part) for part in parts]))
        if not (method := getattr(self, f"_{kind.__name__.lower()}", None)):
            raise refused(node)
        return method(node)

    # Names and literals

    def _identifier(self, node: Any) -> s.Syntax:
        return s.Name((node.name,))

    _var = _identifier

    def _column(self, node: Any) -> s.Syntax:
        parts = tuple(part.name for part in node.parts)
        return replace(self._star(node.this), parts=parts[:-1]) if isinstance(node.this, exp.Star) else s.Name(parts)

    def _star(self, node: Any) -> s.Star:
        require_only(node, ["except_"])
        return s.Star(
            excluded=tuple(s.Name(tuple(part.name for part in it.parts)) for it in node.args.get("except_") or ())
        )

    def _dot(self, node: Any) -> s.Syntax:
        if not isinstance(node.expression, exp.Identifier):
            raise refused(node)
        owner, name = self.of(node.this), node.expression.name
        return s.Name((*owner.parts, name)) if isinstance(owner, s.Name) else call("item", owner, s.Literal(name))

    def _bracket(self, node: Any) -> s.Syntax:
        if len(node.expressions) != 1:
            raise refused(node)
        return call("item", self.of(node.this), self.of(node.expressions[0]))

    def _literal(self, node: Any) -> s.Syntax:
        text = node.this
        return s.Literal(
            text
            if node.is_string
            else int(text)
            if text.isdigit()
            else float(text)
            if "e" in text.lower()
            else Decimal(text)
        )

    def _rawstring(self, node: Any) -> s.Syntax:
        return s.Literal(node.this)

    def _concat(self, node: Any) -> s.Syntax:
        return s.Literal("".join(part.this for part in node.expressions))

    def _hexstring(self, node: Any) -> s.Syntax:
        return s.Literal(bytes.fromhex("0" * (len(node.this) % 2) + node.this))

    def _boolean(self, node: Any) -> s.Syntax:
        return s.Literal(node.this)

    def _null(self, node: Any) -> s.Syntax:
        return s.Literal(None)

    def _placeholder(self, node: Any) -> s.Syntax:
        if (key := node.this or node.meta["position"]) not in self._parameters:
            raise ParseException(f"[UNBOUND_SQL_PARAMETER] The parameter {key!r} was given no value in `args`.")
        return self._parameters[key]

    def _neg(self, node: Any) -> s.Syntax:
        operand = self.of(node.this)
        if isinstance(operand, s.Literal) and isinstance(node.this, exp.Literal) and node.this.is_number:
            return s.Literal(operand.value.copy_negate() if isinstance(operand.value, Decimal) else -operand.value)
        is_literal = isinstance(operand, s.Resolved) and isinstance(node.this, exp.Cast)
        return s.Resolved(negative(vars(operand)["expression"])) if is_literal else call("unary-", operand)

    def _interval(self, node: Any) -> s.Syntax:
        return s.Resolved(_interval_of(node))

    def _cast(self, node: Any) -> s.Syntax:
        require_only(node, ["this", "to", "safe", "requires_string"])
        operand, kind = self.of(node.this), data_type(node.to)
        if isinstance(operand, s.Literal) and isinstance(node.this, exp.Literal) and "is_written" not in node.meta:
            return s.Resolved(b.constant(b.value_of(cast(b.literal(operand.value), kind)), kind))
        return s.Cast(operand, kind)

    def _trycast(self, node: Any) -> s.Syntax:
        return s.Cast(self.of(node.this), data_type(node.to), True)

    # Operators

    def _paren(self, node: Any) -> s.Syntax:
        return self.of(node.this)

    def _tuple(self, node: Any) -> s.Syntax:
        return call("struct", *self.all(node.expressions))

    def _alias(self, node: Any) -> s.Syntax:
        return s.Alias(self.of(node.this), (node.alias,))

    _pivotalias = _alias

    def _aliases(self, node: Any) -> s.Syntax:
        return s.Alias(self.of(node.this), tuple(name.name for name in node.expressions))

    def _ordered(self, node: Any) -> s.Order:
        return s.Order(self.of(node.this), bool(node.args.get("desc")), bool(node.args.get("nulls_first")))

    def _not(self, node: Any) -> s.Syntax:
        operand = self.of(node.this)
        if isinstance(node.this, exp.Is) and isinstance(operand, s.Call) and operand.name == "isnull":
            return replace(operand, name="isnotnull")
        return call("not", operand)

    def _is(self, node: Any) -> s.Syntax:
        require_only(node, ["this", "expression"])
        is_null = isinstance(node.expression, exp.Null)
        return call("isnull", self.of(node.this)) if is_null else call("<=>", *self.all([node.this, node.expression]))

    def _like(self, node: Any, *escape: s.Syntax) -> s.Syntax:
        def test(pattern: Any) -> s.Syntax:
            match = call(type(node).__name__.lower(), self.of(node.this), self.of(pattern), *escape)
            return call("not", match) if node.args.get("negate") else match

        if not isinstance(node.expression, exp.Any | exp.All):
            return test(node.expression)
        first, *others = map(test, node.expression.this.expressions or [node.expression.this])
        for other in others:
            first = call("or" if isinstance(node.expression, exp.Any) else "and", first, other)
        return first

    _ilike = _like

    def _escape(self, node: Any) -> s.Syntax:
        return self._like(node.this, self.of(node.expression))

    def _in(self, node: Any) -> s.Syntax:
        require_only(node, ["this", "expressions", "query"])
        if query := node.args.get("query"):
            operands = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
            return s.Subquery("in", self._planned(query), self.all(operands))
        return call("in", *self.all([node.this, *node.expressions]))

    def _exists(self, node: Any) -> s.Syntax:
        return s.Subquery("exists", self._planned(node.this))

    def _subquery(self, node: Any) -> s.Syntax:
        return s.Subquery("scalar", self._planned(node))

    def _case(self, node: Any) -> s.Syntax:
        parts = []
        for branch in node.args["ifs"]:
            test = self.of(branch.this)
            parts += [call("=", self.of(node.this), test) if node.this else test, self.of(branch.args["true"])]
        return call("when", *parts, *self.all([node.args.get("default")]))

    # Functions

    def _anonymous(self, node: Any) -> s.Syntax:
        name, arguments = node.name, list(node.expressions)
        if arguments and isinstance(arguments[0], exp.Distinct):
            return s.Call(name, self.all([*arguments[0].expressions, *arguments[1:]]), distinct=True)
        if arguments and isinstance(arguments[0], exp.IgnoreNulls):
            return call(name, self.of(arguments[0].this), s.Literal(True))
        if name.lower() in _BY_UNIT and len(arguments) == 3:
            return call(_BY_UNIT[name.lower()], s.Literal(arguments[0].name), *self.all(arguments[1:]))
        return call(name, *self.all(arguments))

    def _any(self, node: Any) -> s.Syntax:
        if not isinstance(node.this, exp.Paren):
            raise refused(node)
        return call("any", self.of(node.this))

    def _extract(self, node: Any) -> s.Syntax:
        return call("extract", s.Literal(node.name.lower()), self.of(node.expression))

    def _trim(self, node: Any) -> s.Syntax:
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position"), "trim")
        return call(name, *self.all([node.expression, node.this]))

    def _lambda(self, node: Any) -> s.Syntax:
        return s.Lambda(tuple(parameter.name for parameter in node.expressions), self.of(node.this))

    def _call_in(self, node: Any) -> s.Call:
        if not isinstance(function := self.of(node.this), s.Call):
            raise refused(node)
        return function

    def _filter(self, node: Any) -> s.Syntax:
        return replace(self._call_in(node), condition=self.of(node.expression.this))

    def _ignorenulls(self, node: Any) -> s.Syntax:
        function = self._call_in(node)
        padding = (
            (s.Literal(1), s.Literal(None))[len(function.arguments) - 1 :]
            if function.name.lower() in ("lag", "lead")
            else ()
        )
        return replace(function, arguments=(*function.arguments, *padding, s.Literal(True)))

    _respectnulls = _paren

    def _withingroup(self, node: Any) -> s.Syntax:
        function, (order, *others) = self._call_in(node), node.expression.expressions
        name = {"percentile_cont": "percentile", "percentile_disc": "percentile_approx"}.get(function.name.lower())
        if not name or others or order.args.get("desc"):
            raise refused(node)
        return call(name, call("double", self.of(order.this)), *function.arguments)

    def _window(self, node: Any) -> s.Syntax:
        function, named = self.of(node.this), node.args.get("alias")
        if named and named.name.lower() not in self._named_windows:
            raise ParseException(f"[MISSING_WINDOW_SPECIFICATION] The window `{named.name}` is not in a WINDOW clause.")
        parts = (self._named_windows[named.name.lower()].args if named else {}) | {
            name: it for name, it in node.args.items() if it
        }
        order = tuple(map(self._ordered, parts["order"].expressions)) if parts.get("order") else ()
        spec = parts.get("spec")
        frame = spec and s.Frame(spec.text("kind").upper(), self._edge(spec, "start"), self._edge(spec, "end"))
        return s.Over(function, s.Window(self.all(parts.get("partition_by") or ()), order, frame))

    def _edge(self, spec: Any, name: str) -> s.Syntax | None:
        require_only(spec, ["kind", "start", "start_side", "end", "end_side"])
        if not isinstance(edge := spec.args.get(name), exp.Expression):
            return None if str(edge).upper() == "UNBOUNDED" else s.Literal(0)
        return call("unary-", self.of(edge)) if spec.text(f"{name}_side").upper() == "PRECEDING" else self.of(edge)


def _interval_of(node: Any) -> Any:
    """`INTERVAL 2 DAYS`, `INTERVAL '2 days'`, or `INTERVAL '1 02:30' DAY TO MINUTE`."""
    if not isinstance(node.this, exp.Literal):
        raise refused(node)
    if not isinstance(node.unit, exp.IntervalSpan):
        return parse_interval(f"{node.name} {node.text('unit')}")
    first, last = node.unit.name.lower(), node.unit.expression.name.lower()
    units = t.YearMonthIntervalType.units if first == "year" else t.DayTimeIntervalType.units
    counts, spanned = re.findall(r"[\d.]+", node.name), units[units.index(first) : units.index(last) + 1]
    sign = "-" if node.name.startswith("-") else ""
    return parse_interval(
        " ".join(f"{sign}{count} {unit}" for count, unit in zip(counts, spanned))
        if len(counts) == len(spanned)
        else node.name
    )
