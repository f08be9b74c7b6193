"""A feature's values, from the cells of a table that is read as text."""

import math
from contextlib import suppress

import numpy as np
import pyarrow as pa

from engine.tables.numbers import NumberFormat

_BOOLEANS = {"true": 1.0, "false": 0.0}


def numbers_in(cells: pa.Array, number_format: NumberFormat) -> np.ndarray:
    """With NaN for each cell that holds no finite number."""
    numbers = None
    if number_format == NumberFormat():
        with suppress(pa.ArrowInvalid):
            numbers = cells.cast(pa.float64()).to_numpy()
    if numbers is None:
        encoded = cells.dictionary_encode()
        different = [_number(cell, number_format) for cell in encoded.dictionary.to_pylist()]
        numbers = np.array(different, float)[encoded.indices.to_numpy()]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _number(cell: str, number_format: NumberFormat) -> float:
    number = number_format.value_of(cell)
    return _BOOLEANS.get(cell.lower(), math.nan) if number is None else number
