"""XML's text as elements, and the options that say which fields their parts stand for.

A name keeps its prefix, as in `dc:title`. Nothing outside a document is ever loaded for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from engine.sql.errors import AnalysisException
from engine.sql.sources.csv_values import ValueParser
from engine.sql.sources.formats import CORRUPT_COLUMN, MODES
from engine.sql.sources.options import Options

MAX_NESTING = 100


class XmlOptions:
    def __init__(self, options: Options) -> None:
        self.row_tag = options.text("rowTag")
        self.attribute_prefix = options.text("attributePrefix", "_")
        self.value_tag = options.text("valueTag", "_VALUE")  # the field for an element's own text
        self.excludes_attributes = options.flag("excludeAttribute")
        self.ignores_prefixes = options.flag("ignoreNamespace")
        self.trims = options.flag("ignoreSurroundingSpaces", True)
        self.infers_types = options.flag("inferSchema", True)
        self.null = options.text("nullValue")
        self.mode = options.choice("mode", MODES, "permissive")
        self.corrupt_column = options.text("columnNameOfCorruptRecord", CORRUPT_COLUMN)
        self.item_tag = options.text("arrayElementName", "item")
        self.values = ValueParser(options)
        self._given = options.given()

    def __repr__(self) -> str:
        return f"XmlOptions({self._given}, {self.values.times})"

    def required_row_tag(self) -> str:
        if not self.row_tag:
            raise AnalysisException('[XML_ROW_TAG_MISSING] Say which element is a row, as in option("rowTag", "book").')
        return self.row_tag

    def name_of(self, tag: str) -> str:
        return tag.rpartition(":")[2] if self.ignores_prefixes else tag

    def attributes_of(self, element: Element) -> list[tuple[str, str]]:
        """Each with the name of its field."""
        if self.excludes_attributes:
            return []
        return [(self.attribute_prefix + self.name_of(name), text) for name, text in element.items()]

    def cleaned(self, text: str | None) -> str | None:
        text = (text or "").strip() if self.trims else text or ""
        return None if text == self.null else text


def own_texts(element: Element) -> list[str]:
    """The texts between its children, apart from those that are only white space."""
    texts = [element.text, *(child.tail for child in element)]
    return [text for text in texts if text and text.strip()]


def parse(text: str) -> Element:
    """It raises ValueError if the text is not XML."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return builder.close()


def rows_in(pieces: Iterable[bytes], row_tag: str, encoding: str | None) -> Iterator[Element]:
    """The outermost elements with this tag, in a document that comes in pieces. Only one piece's are held at a time."""
    rows = _RowBuilder(row_tag)
    parser = expat.ParserCreate(encoding)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = rows.start, rows.end, rows.data
    try:
        for piece in pieces:
            parser.Parse(piece)
            yield from rows.take()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        yield from rows.take()
        raise ValueError(str(error)) from None
    yield from rows.take()


class _RowBuilder:
    def __init__(self, row_tag: str) -> None:
        self._row_tag = row_tag
        self._depth = 0  # within a row
        self._builder = TreeBuilder()
        self._finished: list[Element] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._depth or tag == self._row_tag:
            self._depth += 1
            self._builder.start(tag, attributes)

    def data(self, text: str) -> None:
        if self._depth:
            self._builder.data(text)

    def end(self, tag: str) -> None:
        if self._depth:
            self._depth -= 1
            self._builder.end(tag)
            if not self._depth:
                self._finished.append(self._builder.close())
                self._builder = TreeBuilder()

    def take(self) -> list[Element]:
        finished, self._finished = self._finished, []
        return finished
