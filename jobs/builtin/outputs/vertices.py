"""A result that has a row for each vertex."""

from typing import Any

import numpy as np
import pyarrow as pa


def in_order_of(keys: np.ndarray, names: pa.Array, values: np.ndarray | pa.Array) -> list[tuple[str | int, Any]]:
    """Each vertex with its value. The lowest key comes first, and equal ones go by name."""
    table = pa.table({"vertex": names, "value": values, "key": keys})
    table = table.sort_by([("key", "ascending"), ("vertex", "ascending")])
    return list(zip(table["vertex"].to_pylist(), table["value"].to_pylist()))
