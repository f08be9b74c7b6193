"""Reading a formula such as  y ~ a * b - a + 0,  as R writes a model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.core.errors import InputError, require

Term = tuple[str, ...]  # the columns that are multiplied together. With none, it is the intercept
_TOKEN = r"`[^`]+`|[^\W\d][\w.]*|\.[^\W\d][\w.]*|\d+|\S"
_MOST_TERMS = 10_000
_MOST_BRACKETS = 50


class Formula(NamedTuple):
    label: str
    terms: list[Term]
    has_intercept: bool


def parse(text: str, columns: Sequence[str]) -> Formula:
    """`.` stands for all the columns but the label."""
    label, tilde, right = text.partition("~")
    require(tilde and text.count("(") <= _MOST_BRACKETS, f"{text!r:.200} is no formula, as 'y ~ a + b' is.")
    label = label.strip().strip("`")
    parser = _Parser(text, re.findall(_TOKEN, right), [name for name in columns if name != label])
    terms = parser.sum()
    parser.expect("")
    return Formula(label, terms, parser.has_intercept)


def _distinct(terms: Sequence[Term]) -> list[Term]:
    require(len(terms) <= _MOST_TERMS, f"A formula may have at most {_MOST_TERMS:,} terms.")
    first_of_each: dict[frozenset[str], Term] = {}
    for term in terms:
        first_of_each.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return list(first_of_each.values())


def _interactions(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct([(*one, *other) for one in left for other in right])


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct([*left, *right, *_interactions(left, right)])


class _Parser:
    """From the loosest to the tightest, the operators are + and -, then *, then :, and then ^."""

    def __init__(self, text: str, tokens: list[str], others: list[str]) -> None:
        self._text = text
        self._tokens = ["", *reversed(tokens)]
        self._others = others
        self.has_intercept = True

    def _takes(self, token: str) -> bool:
        is_next = self._tokens[-1] == token
        if is_next and token:
            self._tokens.pop()
        return is_next

    def expect(self, token: str) -> None:
        if not self._takes(token):
            raise self._unexpected()

    def _unexpected(self) -> InputError:
        return InputError(f"The formula {self._text!r:.200} cannot be read at {self._tokens[-1] or 'its end'!r}.")

    def sum(self) -> list[Term]:
        terms: list[Term] = []
        is_added = not self._takes("-")
        while True:
            if self._tokens[-1] in ("0", "1"):
                self.has_intercept = is_added == (self._tokens.pop() == "1")
            elif is_added:
                terms = _distinct([*terms, *self._product()])
            else:
                removed = list(map(set, self._product()))
                terms = [term for term in terms if set(term) not in removed]
            if self._tokens[-1] not in ("+", "-"):
                return terms
            is_added = self._tokens.pop() == "+"

    def _product(self) -> list[Term]:
        terms = self._interaction()
        while self._takes("*"):
            terms = _crossed(terms, self._interaction())
        return terms

    def _interaction(self) -> list[Term]:
        terms = self._power()
        while self._takes(":"):
            terms = _interactions(terms, self._power())
        return terms

    def _power(self) -> list[Term]:
        terms = base = self._atom()
        if self._takes("^"):
            if not self._tokens[-1].isdecimal():
                raise self._unexpected()
            for _ in range(min(int(self._tokens.pop()), len(base)) - 1):
                terms = _crossed(terms, base)
        return terms

    def _atom(self) -> list[Term]:
        if self._takes("("):
            terms = self.sum()
            self.expect(")")
            return terms
        if self._takes("."):
            return [(name,) for name in self._others]
        if not re.match(r"`|\.?[^\W\d]", self._tokens[-1]):
            raise self._unexpected()
        return [(self._tokens.pop().strip("`"),)]
