"""XPath 1.0 on a column of documents, which libxml2 evaluates.

The usual documents are parsed together, as the parts of one, and an XSLT stylesheet asks each part for its value.
"""

from __future__ import annotations

import math
from functools import lru_cache, partial
from typing import Any
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException, SparkRuntimeException
from engine.sql.sources.text_columns import (
    by_cases,
    bytes_of,
    concatenated,
    constant,
    elements_of,
    in_row_order,
    lines_of,
    matches,
    null_where,
    other_rows,
    rows_where,
    taken,
    with_elements,
)
from engine.sql.values.layout import arrow_type

TEXTS = t.ArrayType(t.STRING)
_CONVERSIONS = {TEXTS: "", t.STRING: "string", t.BOOLEAN: "boolean"}
_PART = "kindling-part"
_END_OF_ROW, _START_OF_NODE, _NO_VALUE = "\ue000", "\ue001", "\ue002"  # characters that Unicode leaves unused
# What makes a document odd: a declaration, a comment, a namespace, or anything that could be taken for our own marks.
_ODD = f"^$|<[?!]|&#|xmlns|{_PART}|[{_END_OF_ROW}-{_NO_VALUE}]"
_DIGITS_THAT_FIT: dict[t.DataType, int] = {t.SHORT: 4, t.INT: 9, t.LONG: 15}
_STYLESHEET = f"""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common">
  <output method="text" encoding="utf-8"/>
  <template match="/">
    <for-each select="*/*">
      <variable name="document"><copy-of select="*"/></variable>
      <for-each select="exsl:node-set($document)">{{}}<text>{_END_OF_ROW}</text></for-each>
    </for-each>
  </template>
</stylesheet>
"""
_EACH_NODE = f"""
<for-each select={{}}>
  <text>{_START_OF_NODE}</text>
  <choose>
    <when test="self::* or not(..)">{_NO_VALUE}</when>
    <otherwise><value-of select="."/></otherwise>
  </choose>
</for-each>
"""


def evaluated(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array:
    slowly = partial(one_by_one, path, kind)
    if not _selects_nodes(path):  # a stylesheet would round the numbers that it computes
        return slowly(texts)
    is_usual = pc.and_kleene(texts.is_valid(), pc.invert(pc.match_substring_regex(texts, _ODD)))
    return by_cases(texts, is_usual, partial(_together, path, kind), slowly)


@lru_cache(100)
def _selects_nodes(path: str) -> bool:
    try:
        return isinstance(etree.XPath(path)(etree.Element("any")), list)
    except etree.XPathError:
        return False


@lru_cache(100)
def _stylesheet(path: str, kind: t.DataType) -> etree.XSLT:
    if kind == TEXTS:
        body = _EACH_NODE.format(quoteattr(path))
    else:
        body = f"<value-of select={quoteattr(f'boolean({path})' if kind == t.BOOLEAN else path)}/>"
    return etree.XSLT(etree.XML(_STYLESHEET.format(body)), access_control=etree.XSLTAccessControl.DENY_ALL)


def _together(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array:
    found = _answers_as_texts(path, kind, texts)
    if found is None:
        return one_by_one(path, kind, texts)  # which says what is wrong
    if kind == t.STRING:
        return found
    if kind == t.BOOLEAN:
        return found.cast(pa.bool_())
    if kind == TEXTS:
        lists = pc.list_slice(pc.split_pattern(found, _START_OF_NODE), 1)
        nodes = elements_of(lists)
        return with_elements(lists, null_where(pc.equal(nodes, constant(_NO_VALUE)), nodes)).cast(arrow_type(kind))
    is_whole = isinstance(kind, t.IntegralType)
    usual = rows_where(matches(found, rf"-?\d{{1,{_DIGITS_THAT_FIT[kind]}}}" if is_whole else r"-?\d+(?:\.\d+)?"))
    odd = other_rows(usual, len(texts))
    numbers = taken(found, usual).cast(pa.float64()).cast(arrow_type(kind))
    return in_row_order((usual, numbers), (odd, one_by_one(path, kind, taken(texts, odd))))


def _answers_as_texts(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array | None:
    """None if any of the texts is not a document."""
    parts = bytes_of(concatenated(f"<{_PART}>", texts, f"</{_PART}>")).to_pybytes()
    try:
        whole = etree.fromstring(b"<all>" + parts + b"</all>")
        if not len(whole) or whole.xpath("*[count(*) != 1 or text()[normalize-space()]][1]"):
            return None
        return lines_of(bytes(_stylesheet(path, kind)(whole)), _END_OF_ROW)
    except etree.LxmlError:
        return None


def one_by_one(path: str, kind: t.DataType, texts: pa.Array) -> pa.Array:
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
    if kind == TEXTS:
        if not isinstance(value, list):
            raise IllegalArgumentException("[INVALID_PARAMETER_VALUE] xpath takes a path that selects nodes.")
        return [node if isinstance(node, str) else None for node in value]  # an element has no value of its own
    if not isinstance(kind, t.IntegralType):
        return value
    # Java's way: NaN is 0, what is too large is the largest, and a short is the low bits of an int.
    limit = 2 ** (63 if kind == t.LONG else 31)
    whole = 0 if math.isnan(value) else int(max(-limit, min(limit - 1, value)))
    return (whole + 2**15) % 2**16 - 2**15 if kind == t.SHORT else whole
