"""The parameters of the stages that make words from text."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.feature.stop_words import ENGLISH
from mllib.ml.settings import flag, integer, text, texts
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import ManyColumnParams, OneColumnParams


class RegexTokenizerParams(OneColumnParams):
    """The parameters of `RegexTokenizer`."""

    pattern = text("the regular expression", default=r"\s+")
    gaps = flag("whether the pattern matches the gaps between words, rather than the words", default=True)
    minTokenLength = integer("the length of the shortest word that is kept", default=1, at_least=0)
    toLowercase = flag("whether to lower-case the text first", default=True)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        pattern: str = r"\s+",
        gaps: bool = True,
        minTokenLength: int = 1,
        toLowercase: bool = True,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        pattern: str = r"\s+",
        gaps: bool = True,
        minTokenLength: int = 1,
        toLowercase: bool = True,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getPattern(self) -> str:
        """The regular expression."""
        return self.getOrDefault(self.pattern)

    def setPattern(self, value: str) -> Self:
        """Set the regular expression."""
        return self._set(pattern=value)

    def getGaps(self) -> bool:
        """Whether the pattern matches the gaps between words, rather than the words."""
        return self.getOrDefault(self.gaps)

    def setGaps(self, value: bool) -> Self:
        """Set whether the pattern matches the gaps between words, rather than the words."""
        return self._set(gaps=value)

    def getMinTokenLength(self) -> int:
        """The length of the shortest word that is kept."""
        return self.getOrDefault(self.minTokenLength)

    def setMinTokenLength(self, value: int) -> Self:
        """Set the length of the shortest word that is kept: at least 0."""
        return self._set(minTokenLength=value)

    def getToLowercase(self) -> bool:
        """Whether to lower-case the text first."""
        return self.getOrDefault(self.toLowercase)

    def setToLowercase(self, value: bool) -> Self:
        """Set whether to lower-case the text first."""
        return self._set(toLowercase=value)


class NGramParams(OneColumnParams):
    """The parameters of `NGram`."""

    n = integer("the number of words in a run", default=2, at_least=1)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None, n: int = 2) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None, n: int = 2) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getN(self) -> int:
        """The number of words in a run."""
        return self.getOrDefault(self.n)

    def setN(self, value: int) -> Self:
        """Set the number of words in a run: at least 1."""
        return self._set(n=value)


class StopWordsRemoverParams(ManyColumnParams):
    """The parameters of `StopWordsRemover`."""

    stopWords = texts("the words to remove", default=lambda stage: list(ENGLISH))
    caseSensitive = flag("whether letter case matters", default=False)
    locale = text("the language by whose rules letters are lower-cased", default="en", rule=rules.LOCALE)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        stopWords: list[str] | None = None,
        caseSensitive: bool = False,
        locale: str = "en",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        stopWords: list[str] | None = None,
        caseSensitive: bool = False,
        locale: str = "en",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getStopWords(self) -> list[str]:
        """The words to remove."""
        return self.getOrDefault(self.stopWords)

    def setStopWords(self, value: list[str]) -> Self:
        """Set the words to remove."""
        return self._set(stopWords=value)

    def getCaseSensitive(self) -> bool:
        """Whether letter case matters."""
        return self.getOrDefault(self.caseSensitive)

    def setCaseSensitive(self, value: bool) -> Self:
        """Set whether letter case matters."""
        return self._set(caseSensitive=value)

    def getLocale(self) -> str:
        """The language by whose rules letters are lower-cased."""
        return self.getOrDefault(self.locale)

    def setLocale(self, value: str) -> Self:
        """Set the language by whose rules letters are lower-cased: a language's code, such as en or en_US."""
        return self._set(locale=value)
