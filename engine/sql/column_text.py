"""A column's syntax as text, for `repr`. It reads like SQL, but is only for people."""

from __future__ import annotations

from engine.sql.expressions import syntax as s
from engine.sql.types import sql_name


def to_text(syntax: s.Syntax) -> str:
    match syntax:
        case s.Name(parts):
            return ".".join(parts)
        case s.Star():
            return "*"
        case s.Reference(attribute):
            return attribute.name
        case s.Literal(value):
            return _literal_text(value)
        case s.Call("item", (container, key)):
            return f"{to_text(container)}[{to_text(key)}]"
        case s.Call(name, arguments) | s.Apply(name, _, arguments):
            return f"{name}({', '.join(map(to_text, arguments))})"
        case s.Alias(operand, names):
            return f"{to_text(operand)} AS {', '.join(names)}"
        case s.Cast(operand, data_type, is_try):
            keyword = "TRY_CAST" if is_try else "CAST"
            return f"{keyword}({to_text(operand)} AS {sql_name(data_type)})"
        case s.Order(operand, descending, nulls_first):
            direction = "DESC" if descending else "ASC"
            nulls = "FIRST" if nulls_first else "LAST"
            return f"{to_text(operand)} {direction} NULLS {nulls}"
        case s.Named(name, operand):
            return f"{name} => {to_text(operand)}"
        case s.MayBeOuter(operand):
            return f"lazy({to_text(operand)})"
        case s.Over(operand):
            return f"{to_text(operand)} OVER (…)"
    return "…"


def _literal_text(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return repr(value)
    return str(value)
