"""The functions that take a value from XML by an XPath."""

from __future__ import annotations

from functools import partial

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.registry import builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr

_RESULTS = {
    "xpath": t.ArrayType(t.STRING),
    "xpath_string": t.STRING,
    "xpath_boolean": t.BOOLEAN,
    "xpath_double xpath_number": t.DOUBLE,
    "xpath_float": t.FLOAT,
    "xpath_long": t.LONG,
    "xpath_int": t.INT,
    "xpath_short": t.SHORT,
}


def _evaluated(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array:
    from engine.sql.sources.xml.xpath import evaluated  # slow to import

    return evaluated(path, kind, texts)


def _xpath(text: Expr, path: Expr, *, kind: t.DataType) -> Expr:
    written = b.value_of(path, "The path")
    return b.in_arrow(_evaluated, kind, text, fixed=(written, kind)).changed(nullable=True) if written else b.null(kind)


for _names, _kind in _RESULTS.items():
    builtin(_names, t.STRING)(partial(_xpath, kind=_kind))
