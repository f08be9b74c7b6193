"""XPath 1.0, which libxml2 evaluates."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.registry import builtin
from engine.sql.errors import IllegalArgumentException, SparkRuntimeException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import arrow_type

_TEXTS = t.ArrayType(t.STRING)
_RESULTS = {
    "xpath": _TEXTS,
    "xpath_string": t.STRING,
    "xpath_boolean": t.BOOLEAN,
    "xpath_double xpath_number": t.DOUBLE,
    "xpath_float": t.FLOAT,
    "xpath_long": t.LONG,
    "xpath_int": t.INT,
    "xpath_short": t.SHORT,
}
_CONVERSIONS = {_TEXTS: "", t.STRING: "string", t.BOOLEAN: "boolean"}


def _evaluated(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array:
    from lxml import etree  # slow to import

    found: list[Any] = []
    parser = etree.XMLParser(resolve_entities="internal", encoding="utf-8")
    # lxml starts from the root element, and Spark from the document. Within this predicate, lxml does too.
    in_document = f"/self::node()[keep({_CONVERSIONS.get(kind, 'number')}({path}))]"
    try:
        etree.XPath(path)
        evaluate = etree.XPath(in_document, extensions={(None, "keep"): lambda _, value: found.append(value)})
        for text in texts.to_pylist():
            if text:
                evaluate(_without_namespaces(etree.fromstring(text.encode(), parser), text))
            else:
                found.append(None)
    except etree.XPathError as error:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE] {path!r} is no XPath: {error}.") from None
    except etree.XMLSyntaxError as error:
        raise SparkRuntimeException(f"[MALFORMED_RECORD_IN_PARSING] A value is not XML: {error.msg}.") from None
    return pa.array([None if value is None else _stored(kind, value) for value in found], arrow_type(kind))


def _without_namespaces(root: Any, text: str) -> Any:
    if "xmlns" in text:
        for element in root.iter("{*}*"):
            element.tag = element.tag.rpartition("}")[2]
    return root


def _stored(kind: t.DataType, value: Any) -> Any:
    if kind == _TEXTS:
        if not isinstance(value, list):
            raise IllegalArgumentException("[INVALID_PARAMETER_VALUE] xpath takes a path that selects nodes.")
        return [node if isinstance(node, str) else None for node in value]  # an element has no value of its own
    if not isinstance(kind, t.IntegralType):
        return value
    # Java's way: NaN is 0, what is too large is the largest, and a short is the low bits of an int.
    limit = 2 ** (63 if kind == t.LONG else 31)
    whole = 0 if math.isnan(value) else int(max(-limit, min(limit - 1, value)))
    return (whole + 2**15) % 2**16 - 2**15 if kind == t.SHORT else whole


def _xpath(text: Expr, path: Expr, *, kind: t.DataType) -> Expr:
    written = b.value_of(path, "The path")
    return b.in_arrow(_evaluated, kind, text, fixed=(written, kind)).changed(nullable=True) if written else b.null(kind)


for _names, _kind in _RESULTS.items():
    builtin(_names, t.STRING)(partial(_xpath, kind=_kind))
