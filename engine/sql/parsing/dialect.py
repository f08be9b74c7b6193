"""Spark's grammar, with every function left as it was called: sqlglot would rewrite them for other engines."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice, pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark
from sqlglot.tokens import Token

from engine.core.units import MB
from engine.core.unsupported import not_supported
from engine.sql.errors import ParseException

MAX_LENGTH = 1 * MB
MAX_NESTING = 200  # of brackets
MAX_CHAIN = 1500  # the depth of the tree, which `a OR b OR c` adds to without any brackets
_WITH_KEYWORDS = ("TRY_CAST", "EXTRACT", "TRIM")
_WITH_KEYWORDS_OR_COMMAS = ("SUBSTRING", "POSITION", "OVERLAY")
_BEFORE_A_VALUE = (TokenType.SELECT, TokenType.WHERE, TokenType.COMMA, TokenType.L_PAREN, TokenType.AND, TokenType.OR)
_ALSO_FUNCTIONS = (TokenType.IN, TokenType.BETWEEN, TokenType.WHEN)
logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of what it cannot parse, which here is an error anyway
_SparkParser: Any = Spark.parser_class
_SparkTokenizer: Any = Spark.tokenizer_class


def _written_cast(parser: Any) -> Any:
    """Mark a cast that is written as CAST. sqlglot also parses the literals `DATE '2024-01-31'` and `1L` as casts."""
    node = _SparkParser.FUNCTION_PARSERS["CAST"](parser)
    node.meta["is_written"] = True
    return node


def _struct(parser: Any) -> Any:
    """Parse `struct(…)`, whose fields may be named without AS."""
    return exp.Anonymous(this="struct", expressions=parser._parse_csv(parser._parse_expression))


def _keywords_or_commas(parser: Any, name: str) -> Any:
    """Parse `position(a IN b)` or `position(a, b)`. Only the second may have conditions for its arguments."""
    depth = 0
    for token in islice(parser._tokens, parser._index, None):
        if token.token_type in (TokenType.L_PAREN, TokenType.L_BRACKET):
            depth += 1
        elif token.token_type in (TokenType.R_PAREN, TokenType.R_BRACKET):
            depth -= 1
        if depth < 0:
            break
        if depth == 0 and token.token_type == TokenType.COMMA:
            return exp.Anonymous(this=name.lower(), expressions=parser._parse_csv(parser._parse_disjunction))
    return _SparkParser.FUNCTION_PARSERS[name](parser)


class TableArgument(exp.Expression):
    """`TABLE(…)`, with how it is to be partitioned and ordered."""

    arg_types = {"this": True, "is_single": False, "partition": False, "order": False}


class Verbatim(Spark):
    """The dialect that keeps a call as `exp.Anonymous`, unless the call has keywords in it."""

    class Tokenizer(_SparkTokenizer):
        STRING_ESCAPES = ["\\", "'", '"']

    class Parser(_SparkParser):
        STRICT_CAST = True
        FUNCTIONS: dict[str, Any] = {}
        FUNCTION_PARSERS = {name: _SparkParser.FUNCTION_PARSERS[name] for name in _WITH_KEYWORDS}
        FUNCTION_PARSERS |= {name: partial(_keywords_or_commas, name=name) for name in _WITH_KEYWORDS_OR_COMMAS}
        FUNCTION_PARSERS |= {"CAST": _written_cast, "STRUCT": _struct}
        ARRAY_CONSTRUCTORS: dict[str, Any] = {}
        NO_PAREN_FUNCTION_PARSERS = {
            name: _SparkParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("ANY", "CASE", "IF")
        }

        def _parse_lambda(self, *arguments: Any, **keywords: Any) -> Any:
            """Each argument of a call is parsed here, and that of a table function may be a table."""
            name = None
            if self._next and self._next.token_type == TokenType.FARROW and self._is_table_at(self._index + 2):
                name = exp.var(self._curr.text)
                self._advance(2)
            if not self._is_table_at(self._index):
                return super()._parse_lambda(*arguments, **keywords)
            table = self._parse_table_argument()
            return exp.Kwarg(this=name, expression=table) if name else table

        def _is_table_at(self, index: int) -> bool:
            kinds = [token.token_type for token in self._tokens[index : index + 2]]
            return kinds in ([TokenType.TABLE, TokenType.L_PAREN], [TokenType.TABLE, TokenType.VAR])

        def _parse_table_argument(self) -> TableArgument:
            self._advance()
            rows = self._parse_wrapped(lambda: self._parse_select() or self._parse_table_parts(), optional=True)
            is_single = self._match_text_seq("WITH", "SINGLE", "PARTITION")
            has_keys = self._match_set([TokenType.PARTITION_BY, TokenType.DISTRIBUTE_BY])
            keys = self._parse_keys(self._parse_disjunction) if has_keys else []
            is_ordered = self._match_set([TokenType.ORDER_BY, TokenType.SORT_BY])
            order = self._parse_keys(self._parse_ordered) if is_ordered else []
            return TableArgument(this=rows, is_single=is_single, partition=keys, order=order)

        def _parse_keys(self, parse_one: Any) -> list[Any]:
            """Several must be in brackets, since a comma would end the argument."""
            return (
                self._parse_wrapped_csv(parse_one) if self._match(TokenType.L_PAREN, advance=False) else [parse_one()]
            )

        def _parse_table_alias(self, *arguments: Any, **keywords: Any) -> Any:
            alias = super()._parse_table_alias(*arguments, **keywords)
            if alias and self._match_text_seq("MAX", "RECURSION", "LEVEL"):
                alias.meta["most_levels"] = int(self._parse_number().name)
            return alias

        def _parse_cube_or_rollup(self, with_prefix: bool = False) -> Any:
            """Allow conditions as the keys of CUBE and ROLLUP."""
            if not with_prefix and self._match_set([TokenType.CUBE, TokenType.ROLLUP]):
                kind = exp.Cube if self._prev.token_type == TokenType.CUBE else exp.Rollup
                return kind(expressions=self._parse_wrapped_csv(self._parse_disjunction))
            return super()._parse_cube_or_rollup(with_prefix)


def parse(text: str) -> Any:
    """The syntax tree of one statement."""
    if len(text) > MAX_LENGTH:
        raise ParseException(f"A statement may have at most {MAX_LENGTH:,} characters.")
    try:
        parsed = Verbatim().parser().parse(_tokens(text), text)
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
    trees = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise ParseException(f"[PARSE_SYNTAX_ERROR] Give one statement, not {len(trees)}.")
    (tree,) = trees
    if _depth(tree) > MAX_CHAIN:
        raise ParseException(f"A statement may chain at most {MAX_CHAIN:,} operators. For a list of values, use IN.")
    question_marks = (node for node in tree.dfs() if isinstance(node, exp.Placeholder) and not node.this)
    for position, mark in enumerate(question_marks):
        mark.meta["position"] = position
    return tree


def _tokens(text: str) -> list[Token]:
    tokens = Verbatim().tokenize(text)
    open_brackets = 0
    for token, following in pairwise(tokens):
        if token.token_type in _BEFORE_A_VALUE and following.token_type in _ALSO_FUNCTIONS:
            following.token_type = TokenType.VAR  # the function, and not the operator
        if token.token_type == TokenType.L_PAREN:
            open_brackets += 1
        elif token.token_type == TokenType.R_PAREN:
            open_brackets -= 1
        elif token.token_type == TokenType.WINDOW and following.token_type == TokenType.L_PAREN:
            token.token_type = TokenType.VAR  # the function, and not the clause
        if open_brackets > MAX_NESTING:
            raise RecursionError  # as the parser would
    return tokens


def _depth(tree: Any) -> int:
    depths = {id(None): 0}  # None is the root's parent
    for node in tree.dfs():
        depths[id(node)] = depths[id(node.parent)] + 1
    return max(depths.values())


def refused(node: Any) -> NotImplementedError:
    sql = re.sub(" +", " ", node.sql(Verbatim))
    return not_supported("Other SQL, such as GRANT, variables and scripts", f"This SQL, `{sql[:200]}`,")


def require_only(node: Any, known: Iterable[str]) -> None:
    """Refuse a node with any part but those. sqlglot accepts other dialects' clauses, which must not be ignored."""
    for name in node.args.keys() - set(known):
        if part := node.args[name]:
            part = part[0] if isinstance(part, list) else part
            raise refused(part if isinstance(part, exp.Expression) else node)


def statements_of(text: str) -> list[str]:
    """The statements between semicolons. If the text cannot be read it comes back whole, for `parse` to say why."""
    try:
        tokens = Verbatim().tokenize(text)
    except sqlglot.TokenError:
        return [text]
    statements = []
    start = 0
    has_words = False
    for token in tokens:
        if token.token_type != TokenType.SEMICOLON:
            has_words = True
            continue
        if has_words:
            statements.append(text[start : token.start].strip())
        start = token.end + 1
        has_words = False
    return [*statements, text[start:].strip()] if has_words else statements
