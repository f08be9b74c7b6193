"""What a dataset is called in SQL."""

import re
from pathlib import PurePath

from engine.io.filesystem import COMPRESSIONS


def uncompressed_name(file: str) -> PurePath:
    """In lower case: `Sales.csv.gz` gives `sales.csv`."""
    path = PurePath(file.lower())
    return path.with_suffix("") if path.suffix in COMPRESSIONS else path


def table_name(file: str) -> str:
    """`Sales 2024.csv.gz` is `sales_2024`."""
    name = re.sub(r"\W+", "_", uncompressed_name(file).stem).strip("_")
    return name if name[:1].isalpha() else f"table_{name}"


def words_in(query: str) -> set[str]:
    """The words of a query, in lower case. The names of the tables that it uses are among them."""
    return set(re.findall(r"\w+", query.lower()))
