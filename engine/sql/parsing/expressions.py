"""SQL's expressions, as the syntax that `Column` makes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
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
    from engine.sql.expressions.typed import Constant
    from engine.sql.plan.nodes import Plan

_BINARY: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.DPipe: "concat",
    exp.EQ: "=",
    exp.NullSafeEQ: "<=>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.And: "and",
    exp.Or: "or",
    exp.RegexpLike: "rlike",
    exp.BitwiseAnd: "&",
    exp.BitwiseOr: "|",
    exp.BitwiseXor: "^",
    exp.BitwiseLeftShift: "shiftleft",
    exp.BitwiseRightShift: "shiftright",
}
# Operators that are the negation of another.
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
    exp.CurrentUser: ("current_user",),
}
# With three arguments, these take a unit of time as a bare word: `dateadd(DAY, 1, born)`.
_BY_UNIT = {
    "timestampadd": "timestampadd",
    "dateadd": "timestampadd",
    "date_add": "timestampadd",
    "timestampdiff": "timestampdiff",
    "datediff": "timestampdiff",
    "date_diff": "timestampdiff",
}


def data_type(node: Any) -> t.DataType:
    return as_type(re.sub(r"\bVARCHAR\b(?!\()", "STRING", node.sql(Verbatim)))


class Expressions:
    """Translates sqlglot's nodes. A node of class `exp.Case` goes to the method `_case`, and so on."""

    def __init__(
        self,
        subquery: Callable[[Any], Callable[[Scope], Plan]],
        parameters: Mapping[Any, s.Syntax],
        windows: Sequence[Any] = (),
    ) -> None:
        self._subquery_planner = subquery
        self._parameters = parameters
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
        method = getattr(self, f"_{kind.__name__.lower()}", None)
        if method is None:
            raise refused(node)
        return method(node)

    # Names and literals

    def _identifier(self, node: Any) -> s.Syntax:
        return s.Name((node.name,))

    _var = _identifier

    def _column(self, node: Any) -> s.Syntax:
        parts = tuple(part.name for part in node.parts)
        if isinstance(node.this, exp.Star):  # table.*
            return replace(self._star(node.this), parts=parts[:-1])
        return s.Name(parts)

    def _star(self, node: Any) -> s.Star:
        require_only(node, ["except_"])
        excluded = []
        for column in node.args.get("except_") or ():
            excluded.append(s.Name(tuple(part.name for part in column.parts)))
        return s.Star(excluded=tuple(excluded))

    def _dot(self, node: Any) -> s.Syntax:
        if isinstance(node.expression, exp.Anonymous):  # a function in a database
            qualifier = [part.name for part in node.this.find_all(exp.Identifier, bfs=False)]
            return call(".".join([*qualifier, node.expression.name]), *self.all(node.expression.expressions))
        if not isinstance(node.expression, exp.Identifier):
            raise refused(node)
        owner = self.of(node.this)
        name = node.expression.name
        return s.Name((*owner.parts, name)) if isinstance(owner, s.Name) else call("item", owner, s.Literal(name))

    def _bracket(self, node: Any) -> s.Syntax:
        if len(node.expressions) != 1:
            raise refused(node)
        return call("item", self.of(node.this), self.of(node.expressions[0]))

    def _literal(self, node: Any) -> s.Syntax:
        text = node.this
        if node.is_string:
            return s.Literal(text)
        if text.isdigit():
            return s.Literal(int(text))
        has_exponent = "e" in text.lower()
        return s.Literal(float(text) if has_exponent else Decimal(text))

    def _rawstring(self, node: Any) -> s.Syntax:
        return s.Literal(node.this)

    def _concat(self, node: Any) -> s.Syntax:
        """String literals side by side are one literal."""
        return s.Literal("".join(part.this for part in node.expressions))

    def _hexstring(self, node: Any) -> s.Syntax:
        digits = node.this
        if len(digits) % 2:
            digits = "0" + digits
        return s.Literal(bytes.fromhex(digits))

    def _boolean(self, node: Any) -> s.Syntax:
        return s.Literal(node.this)

    def _null(self, node: Any) -> s.Syntax:
        return s.Literal(None)

    def _placeholder(self, node: Any) -> s.Syntax:
        key = node.this or node.meta["position"]  # of `:name`, or of `?`
        if key not in self._parameters:
            raise ParseException(f"[UNBOUND_SQL_PARAMETER] The parameter {key!r} was given no value in `args`.")
        return self._parameters[key]

    def _neg(self, node: Any) -> s.Syntax:
        operand = self.of(node.this)
        if isinstance(operand, s.Literal) and isinstance(node.this, exp.Literal) and node.this.is_number:
            return s.Literal(operand.value.copy_negate() if isinstance(operand.value, Decimal) else -operand.value)
        if isinstance(operand, s.Resolved) and isinstance(node.this, exp.Cast):  # a literal with a type, such as 1L
            return s.Resolved(negative(operand.expression))
        return call("unary-", operand)

    def _interval(self, node: Any) -> s.Syntax:
        return s.Resolved(_interval_of(node))

    def _cast(self, node: Any) -> s.Syntax:
        require_only(node, ["this", "to", "safe", "requires_string"])
        operand = self.of(node.this)
        kind = data_type(node.to)
        if isinstance(operand, s.Literal) and isinstance(node.this, exp.Literal) and "is_written" not in node.meta:
            value = b.value_of(cast(b.literal(operand.value), kind))
            return s.Resolved(b.constant(value, kind))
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
        if isinstance(node.expression, exp.Null):
            return call("isnull", self.of(node.this))
        return call("<=>", *self.all([node.this, node.expression]))  # IS TRUE, or IS FALSE

    def _like(self, node: Any, *escape: s.Syntax) -> s.Syntax:
        def test(pattern: Any) -> s.Syntax:
            match = call(type(node).__name__.lower(), self.of(node.this), self.of(pattern), *escape)
            return call("not", match) if node.args.get("negate") else match

        if not isinstance(node.expression, exp.Any | exp.All):
            return test(node.expression)
        patterns = node.expression.this.expressions or [node.expression.this]
        connective = "or" if isinstance(node.expression, exp.Any) else "and"
        return reduce(partial(call, connective), map(test, patterns))

    _ilike = _like

    def _escape(self, node: Any) -> s.Syntax:
        return self._like(node.this, self.of(node.expression))

    def _in(self, node: Any) -> s.Syntax:
        require_only(node, ["this", "expressions", "query"])
        if query := node.args.get("query"):
            operands = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
            return s.Subquery("in", self._subquery_planner(query), self.all(operands))
        return call("in", *self.all([node.this, *node.expressions]))

    def _exists(self, node: Any) -> s.Syntax:
        return s.Subquery("exists", self._subquery_planner(node.this))

    def _subquery(self, node: Any) -> s.Syntax:
        return s.Subquery("scalar", self._subquery_planner(node))

    def _case(self, node: Any) -> s.Syntax:
        parts = []
        for branch in node.args["ifs"]:
            test = self.of(branch.this)
            if node.this:  # CASE value WHEN …
                test = call("=", self.of(node.this), test)
            parts += [test, self.of(branch.args["true"])]
        return call("when", *parts, *self.all([node.args.get("default")]))

    # Functions

    def _anonymous(self, node: Any) -> s.Syntax:
        """An ordinary call."""
        name = node.name
        arguments = list(node.expressions)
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
        """The call that a clause such as FILTER follows."""
        function = self.of(node.this)
        if not isinstance(function, s.Call):
            raise refused(node)
        return function

    def _filter(self, node: Any) -> s.Syntax:
        return replace(self._call_in(node), condition=self.of(node.expression.this))

    def _ignorenulls(self, node: Any) -> s.Syntax:
        function = self._call_in(node)
        arguments = function.arguments
        if function.name.lower() in ("lag", "lead"):  # the flag comes after their offset and their default value
            defaults = (s.Literal(1), s.Literal(None))
            arguments = (*arguments, *defaults[len(arguments) - 1 :])
        return replace(function, arguments=(*arguments, s.Literal(True)))

    _respectnulls = _paren

    def _withingroup(self, node: Any) -> s.Syntax:
        return replace(self._call_in(node), order=tuple(map(self._ordered, node.expression.expressions)))

    def table_argument(self, node: Any, plan: Plan) -> s.Table:
        keys = self.all(node.args["partition"]) if node.args["partition"] or node.args["is_single"] else None
        return s.Table(plan, keys, tuple(map(self._ordered, node.args["order"])))

    def _kwarg(self, node: Any) -> s.Syntax:
        return s.Named(node.this.name, self.of(node.expression))

    def _window(self, node: Any) -> s.Syntax:
        function = self.of(node.this)
        clauses = self._window_clauses(node)
        order = tuple(map(self._ordered, clauses["order"].expressions)) if clauses.get("order") else ()
        frame = None
        if spec := clauses.get("spec"):
            frame = s.Frame(spec.text("kind").upper(), self._edge(spec, "start"), self._edge(spec, "end"))
        return s.Over(function, s.Window(self.all(clauses.get("partition_by") or ()), order, frame))

    def _window_clauses(self, node: Any) -> dict[str, Any]:
        """A window's own clauses, and those of the named window that it builds on."""
        own = {name: clause for name, clause in node.args.items() if clause}
        base = node.args.get("alias")
        if not base:
            return own
        if base.name.lower() not in self._named_windows:
            raise ParseException(f"[MISSING_WINDOW_SPECIFICATION] The window `{base.name}` is not in a WINDOW clause.")
        return self._named_windows[base.name.lower()].args | own

    def _edge(self, spec: Any, name: str) -> s.Syntax | None:
        """The offset of a frame's start or end from the current row. None is UNBOUNDED."""
        require_only(spec, ["kind", "start", "start_side", "end", "end_side"])
        edge = spec.args.get(name)
        if not isinstance(edge, exp.Expression):
            return None if str(edge).upper() == "UNBOUNDED" else s.Literal(0)
        is_preceding = spec.text(f"{name}_side").upper() == "PRECEDING"
        return call("unary-", self.of(edge)) if is_preceding else self.of(edge)


def _interval_of(node: Any) -> Constant:
    """`INTERVAL 2 DAYS`, `INTERVAL '2 days'`, or `INTERVAL '1 02:30' DAY TO MINUTE`."""
    if not isinstance(node.this, exp.Literal):
        raise refused(node)
    if not isinstance(node.unit, exp.IntervalSpan):
        return parse_interval(f"{node.name} {node.text('unit')}")
    first, last = node.unit.name.lower(), node.unit.expression.name.lower()
    units = t.YearMonthIntervalType.units if first == "year" else t.DayTimeIntervalType.units
    spanned_units = units[units.index(first) : units.index(last) + 1]
    counts = re.findall(r"[\d.]+", node.name)
    if len(counts) != len(spanned_units):
        return parse_interval(node.name)
    sign = "-" if node.name.startswith("-") else ""
    return parse_interval(" ".join(f"{sign}{count} {unit}" for count, unit in zip(counts, spanned_units)))
