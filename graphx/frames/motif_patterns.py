"""A motif's pattern, as the ways in which it can match. In each way, every edge has one direction and one hop."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from itertools import pairwise, product
from typing import NamedTuple

from engine.core.errors import InputError, require

MOST_TERMS = 50
MOST_WAYS = 64
_TERM = re.compile(
    r"""
    (?P<negation>!?) \( (?P<left>\w*) \)
    (?:
        (?P<backwards><?) -\[ (?P<edge>\w*) (?: \* (?P<fewest>\d{1,9}) (?: \.\. (?P<most>\d{1,9}) )? )? \]-
        (?P<forwards>>?) \( (?P<right>\w*) \)
    )?
    """,
    re.VERBOSE,
)


class Term(NamedTuple):
    """One part of a pattern. A vertex or an edge that is anonymous has an empty name."""

    is_negated: bool
    source: str
    edge: str | None  # None for a vertex on its own
    target: str


class Choice(NamedTuple):
    """How a term was read that leaves its direction or its length open."""

    pattern: str
    direction: str  # "out" or "in"
    hops: int | None  # None unless the term repeats its edge


class Way(NamedTuple):
    terms: list[Term]
    choices: list[Choice]


def parse(pattern: str) -> list[Way]:
    texts = ["".join(text.split()) for text in pattern.split(";") if text.strip()]
    require(0 < len(texts) <= MOST_TERMS, f"A pattern has from 1 to {MOST_TERMS} terms.")
    ways_of_terms = [_ways_of_term(text) for text in texts]
    require(math.prod(map(len, ways_of_terms)) <= MOST_WAYS, f"A pattern may match in at most {MOST_WAYS} ways.")
    return [_together(parts) for parts in product(*ways_of_terms)]


def _together(parts: tuple[Way, ...]) -> Way:
    terms = [term for part in parts for term in part.terms]
    require(len(terms) <= MOST_TERMS, f"A pattern has at most {MOST_TERMS} edges.")
    names = [term.edge for term in terms if term.edge] + vertex_names(terms)
    are_distinct = len({name.lower() for name in names}) == len(names)
    require(are_distinct, "An edge's name is used twice, or two names differ only in case.")
    return Way(terms, [choice for part in parts for choice in part.choices])


def _ways_of_term(text: str) -> list[Way]:
    match = _TERM.fullmatch(text)
    if not match:
        raise InputError(
            f"{text!r:.80} is not (a), (a)-[e]->(b), (a)-[e*1..3]-(b) or !(a)-[]->(b). Put a semicolon between terms."
        )
    is_negated = bool(match["negation"])
    left, edge, right = match.group("left", "edge", "right")
    if edge is None:
        require(left and not is_negated, f"A vertex on its own must have a name, and cannot be negated: {text}")
        return [Way([Term(False, left, None, "")], [])]
    require(not (is_negated and edge), f"A negated edge cannot have a name: {text}")
    require(left or edge or right, f"Something in each term must have a name: {text}")

    directions = [name for name, arrow in (("out", match["forwards"]), ("in", match["backwards"])) if arrow]
    if match["fewest"]:
        require(left and right, f"Both ends of a repeated edge must have names: {text}")
        require(not is_negated and len(directions) < 2, f"A repeated edge cannot be negated or have two arrows: {text}")
        return _paths(left, edge, right, directions, int(match["fewest"]), match["most"])
    terms = {"out": Term(is_negated, left, edge, right), "in": Term(is_negated, right, edge, left)}
    if len(directions) == 1:
        return [Way([terms[directions[0]]], [])]
    if directions:
        require(left and right and not is_negated, f"An edge with two arrows joins two names, and has no `!`: {text}")
        return [Way([Term(False, left, edge and f"{edge}1", right), Term(False, right, edge and f"{edge}2", left)], [])]
    if is_negated:  # there is no edge either way
        return [Way(list(terms.values()), [])]
    return [Way([terms[way]], [Choice(_written(left, edge, right, way), way, None)]) for way in terms]


def _paths(left: str, edge: str, right: str, directions: list[str], fewest: int, most: str | None) -> list[Way]:
    lengths = range(int(most or fewest), fewest - 1, -1)  # the longest is first, since it has all the columns
    require(lengths and fewest >= 1 and lengths[0] <= MOST_TERMS, f"An edge is repeated from 1 to {MOST_TERMS} times.")
    leaves_a_choice = bool(most) or not directions
    ways = []
    for direction, hops in product(directions or ["out", "in"], lengths):
        stops = [left, *(f"_{left}{right}{number}" for number in range(1, hops)), right]
        terms = []
        for number, (nearer, further) in enumerate(pairwise(stops), start=1):
            source, target = (nearer, further) if direction == "out" else (further, nearer)
            terms.append(Term(False, source, edge and f"_{edge}{number}", target))
        choice = Choice(_written(left, f"{edge}*{hops}", right, direction), direction, hops)
        ways.append(Way(terms, [choice] if leaves_a_choice else []))
    return ways


def _written(left: str, edge: str, right: str, direction: str) -> str:
    return f"({left})-[{edge}]->({right})" if direction == "out" else f"({left})<-[{edge}]-({right})"


def vertex_names(terms: list[Term]) -> list[str]:
    return distinct_names(name for term in terms for name in (term.source, term.target))


def distinct_names(names: Iterable[str | None]) -> list[str]:
    """Each name once, in the order of first use."""
    return list(dict.fromkeys(name for name in names if name))
