"""Spark's grammar, with every function left as it was called: sqlglot would rewrite them for other engines."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark

from engine.core.units import MB
from engine.sql.errors import ParseException, not_supported

MAX_LENGTH = 1 * MB
MAX_NESTING, MAX_CHAIN = 200, 1500
_WITH_KEYWORDS = ("TRY_CAST", "EXTRACT", "SUBSTRING", "TRIM", "POSITION", "OVERLAY")
logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of what it cannot parse, which here is an error anyway
_SparkParser: Any = Spark.parser_class
_SparkTokenizer: Any = Spark.tokenizer_class


def _written_cast(parser: Any) -> Any:
    """sqlglot makes a cast of `DATE '2024-01-31'` and of `1L` too, and Spark names those as literals."""
    node = _SparkParser.FUNCTION_PARSERS["CAST"](parser)
    node.meta["is_written"] = True
    return node


def _struct(parser: Any) -> Any:
    """Its fields may be named without AS."""
    return exp.Anonymous(this="struct", expressions=parser._parse_csv(parser._parse_expression))


class Verbatim(Spark):
    class Tokenizer(_SparkTokenizer):
        STRING_ESCAPES = ["\\", "'", '"']

    class Parser(_SparkParser):
        STRICT_CAST = True
        FUNCTIONS: dict[str, Any] = {}
        FUNCTION_PARSERS = {name: _SparkParser.FUNCTION_PARSERS[name] for name in _WITH_KEYWORDS}
        FUNCTION_PARSERS |= {"CAST": _written_cast, "STRUCT": _struct}
        ARRAY_CONSTRUCTORS: dict[str, Any] = {}
        NO_PAREN_FUNCTION_PARSERS = {
            name: _SparkParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("ANY", "CASE", "IF")
        }

        def _parse_cube_or_rollup(self, with_prefix: bool = False) -> Any:
            """Their keys may be conditions."""
            if not with_prefix and self._match_set([TokenType.CUBE, TokenType.ROLLUP]):
                kind = exp.Cube if self._prev.token_type == TokenType.CUBE else exp.Rollup
                return kind(expressions=self._parse_wrapped_csv(self._parse_disjunction))
            return super()._parse_cube_or_rollup(with_prefix)


def parse(text: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise ParseException(f"A statement may have at most {MAX_LENGTH:,} characters.")
    try:
        tokens, depth = Verbatim().tokenize(text), 0
        for token, following in pairwise(tokens):
            depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
            if (token.token_type, following.token_type) == (TokenType.WINDOW, TokenType.L_PAREN):
                token.token_type = TokenType.VAR  # the function, and not the clause
            if depth > MAX_NESTING:
                raise RecursionError
        trees = [
            tree for tree in Verbatim().parser().parse(tokens, text) if tree and not isinstance(tree, exp.Semicolon)
        ]
    except sqlglot.ParseError as error:
        place: Any = error.errors[0] if error.errors else {"line": 1, "start_context": "", "highlight": text[:40]}
        before = place["start_context"].rpartition("\n")[2][-40:]
        raise ParseException(
            f"[PARSE_SYNTAX_ERROR] Syntax error at or near {place['highlight']!r}, "
            f"on line {place['line']}: {before}{place['highlight']}"
        ) from None
    except sqlglot.TokenError:
        raise ParseException("[PARSE_SYNTAX_ERROR] A quote or a comment is not closed.") from None
    except RecursionError:
        raise ParseException(f"A statement may be nested at most {MAX_NESTING} deep.") from None
    if len(trees) != 1:
        raise ParseException(f"[PARSE_SYNTAX_ERROR] Give one statement, not {len(trees)}.")
    depths = {id(None): 0}
    for node in trees[0].dfs():
        depths[id(node)] = depths[id(node.parent)] + 1
    if max(depths.values()) > MAX_CHAIN:
        raise ParseException(f"A statement may chain at most {MAX_CHAIN:,} operators. For a list of values, use IN.")
    for position, mark in enumerate(it for it in trees[0].dfs() if isinstance(it, exp.Placeholder) and not it.this):
        mark.meta["position"] = position
    return trees[0]


def refused(node: Any) -> NotImplementedError:
    return not_supported(f"This SQL, `{re.sub(r'[ ]+', ' ', node.sql(Verbatim))[:200]}`,")


def require_only(node: Any, known: Iterable[str]) -> None:
    """sqlglot takes other dialects' clauses too, and none may be passed over."""
    for name in node.args.keys() - set(known):
        if part := node.args[name]:
            part = part[0] if isinstance(part, list) else part
            raise refused(part if isinstance(part, exp.Expression) else node)
