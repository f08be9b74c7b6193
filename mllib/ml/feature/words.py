"""From text to words."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.builtins import patterns
from engine.sql.dataframe import DataFrame
from engine.sql.errors import not_supported
from engine.sql.expressions.typed import Expr
from mllib.ml import columns
from mllib.ml.base import Transformer
from mllib.ml.feature.stages import OneColumn, SomeColumns
from mllib.ml.feature.stop_words import ENGLISH
from mllib.ml.settings import flag, text, texts, whole

__all__ = ["NGram", "RegexTokenizer", "StopWordsRemover", "Tokenizer"]


def rows_of(column: pa.Array) -> list[Any]:
    require(not column.null_count, "A text or a list of words is NULL. Drop or fill in such rows first.")
    return column.to_pylist()


def _with_words(
    frame: DataFrame, stage: object, name: str, function: Callable[[Any], list[str]], source: Expr
) -> DataFrame:
    def each(column: pa.Array) -> pa.Array:
        return pa.array(list(map(function, rows_of(column))), pa.list_(pa.string()))

    return columns.with_column(frame, stage, t.StructField(name, columns.WORDS), each, source)


def _split(pattern: str, line: str) -> list[str]:
    """As in Java, empty words at the end are dropped."""
    words = patterns.split_at(line, pattern, -1)
    while line and words and not words[-1]:
        words.pop()
    return words


class Tokenizer(OneColumn, Transformer):
    """Lower-cases text, and cuts it at each white space."""

    def _words(self) -> Callable[[str], list[str]]:
        return lambda line: _split(r"\s", line.lower())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = columns.typed(dataset, self._needed("inputCol"), t.StringType, "text")
        return _with_words(dataset, self, self._given.outputCol, self._words(), source)


class RegexTokenizer(Tokenizer):
    pattern = text("a regular expression", r"\s+")
    gaps = flag("whether the pattern matches the gaps between words, rather than the words", True)
    minTokenLength = whole("the length of the shortest word that is kept", 1, 0)
    toLowercase = flag("whether to lower-case the text first", True)

    def _words(self) -> Callable[[str], list[str]]:
        given = self._given
        matches = patterns.compiled(given.pattern).finditer
        cut = partial(_split, given.pattern) if given.gaps else lambda line: [found[0] for found in matches(line)]
        return lambda line: [
            it for it in cut(line.lower() if given.toLowercase else line) if len(it) >= given.minTokenLength
        ]


class NGram(OneColumn, Transformer):
    """Each run of n words, joined by spaces."""

    n = whole("the number of words in a run", 2, 1)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        n = self._given.n

        def runs(words: list[str]) -> list[str]:
            present = [word for word in words if word is not None]
            return [" ".join(present[start : start + n]) for start in range(len(present) - n + 1)]

        return _with_words(
            dataset, self, self._given.outputCol, runs, columns.word_column(dataset, self._needed("inputCol"))
        )


class StopWordsRemover(SomeColumns, Transformer):
    stopWords = texts("the words to remove", lambda stage: list(ENGLISH))
    caseSensitive = flag("whether letter case matters", False)
    locale = text("the language by whose rules letters are lower-cased", "en")

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        if language != "english":
            raise not_supported(f"A list of stop words for {language!r}", "Give your own as stopWords.")
        return list(ENGLISH)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if self._given.locale[:2] in ("az", "lt", "tr") and not self._given.caseSensitive:
            raise not_supported(f"Lower-casing by the rules of {self._given.locale!r}")
        folded: Callable[[str], str] = str if self._given.caseSensitive else str.lower
        unwanted = set(map(folded, self._given.stopWords))

        def rest(words: list[str]) -> list[str]:
            return [word for word in words if word is None or folded(word) not in unwanted]

        for source, output in self._pairs():
            dataset = _with_words(dataset, self, output, rest, columns.word_column(dataset, source))
        return dataset
