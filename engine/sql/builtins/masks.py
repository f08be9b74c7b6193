"""`mask`, which hides a text and keeps its shape."""

from __future__ import annotations

import unicodedata
from functools import partial

from engine.sql.builtins import text_kernels
from engine.sql.builtins.kernels import NOT_ASCII, kernel, with_odd_rows
from engine.sql.builtins.registry import builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.types import STRING

Masks = tuple[str | None, ...]  # for capitals, small letters, digits and the rest. None leaves them as they are


def plain_mask(masks: Masks, value: str) -> str:
    by_category = dict(zip(("Lu", "Ll", "Nd"), masks))
    return "".join(by_category.get(unicodedata.category(character), masks[-1]) or character for character in value)


@builtin("mask", STRING, defaults=["X", "x", "n", None])
def mask(value: Expr, upper: Expr, lower: Expr, digit: Expr, other: Expr) -> Expr:
    masks = tuple(b.value_of(each, "A mask") for each in (upper, lower, digit, other))
    if any(each is not None and len(each) != 1 for each in masks):
        raise AnalysisException("[DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE] Each mask is one character.")
    masked_ascii = plain_mask(masks, bytes(range(128)).decode())
    if not masked_ascii.isascii():
        return b.in_python(plain_mask, STRING, value, fixed=(masks,)).changed(nullable=True)
    table = masked_ascii.encode() + bytes(range(128, 256))
    fast = partial(kernel, text_kernels.translate_bytes, STRING, fixed=(table,))
    masked = with_odd_rows(fast, NOT_ASCII, plain_mask, STRING, value, fixed=(masks,), may_raise=False)
    return masked.changed(nullable=True)
