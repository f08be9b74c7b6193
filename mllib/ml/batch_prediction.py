"""Calling a model of another library, such as PyTorch, on NumPy arrays of many rows."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.udf import PandasUDFType, UserDefinedFunction, pandas_udf

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["predict_batch_udf"]

Shapes = Sequence[Sequence[int] | None] | Mapping[int, Sequence[int]]
_MODELS_KEPT = 3
_loaded: dict[str, Callable[..., Any]] = {}  # in this runner


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]],
    *,
    return_type: t.DataType,
    batch_size: int,
    input_tensor_shapes: Shapes | None = None,
) -> UserDefinedFunction:
    """A function of columns. Each runner calls `make_predict_fn` once, to load the model and return a function.

    That function takes an array for each column or, if it has one parameter, one array of them all. A column of arrays
    is given the shape in `input_tensor_shapes`. For a struct, it returns a dictionary of arrays or a list of those.
    """
    token = uuid.uuid4().hex
    shapes = (
        input_tensor_shapes if isinstance(input_tensor_shapes, Mapping) else dict(enumerate(input_tensor_shapes or ()))
    )

    def predict(*given: Any) -> Any:
        import pandas as pd

        if token not in _loaded:
            _loaded[token] = make_predict_fn()
            for old in list(_loaded)[:-_MODELS_KEPT]:
                del _loaded[old]
        table = given[0] if isinstance(given[0], pd.DataFrame) else pd.concat(given, axis=1, ignore_index=True)
        batches = (table[start : start + batch_size] for start in range(0, len(table), batch_size))
        results = [_as_pandas(_loaded[token](*_arguments(_loaded[token], batch, shapes))) for batch in batches]
        return pd.concat(results, ignore_index=True)

    return pandas_udf(predict, return_type, PandasUDFType.SCALAR)


def _arguments(function: Callable[..., Any], rows: pd.DataFrame, shapes: Mapping[int, Any]) -> list[np.ndarray]:
    arrays = []
    for place, (_, column) in enumerate(rows.items()):
        holds_arrays = isinstance(column.iloc[0], list | np.ndarray)
        require(shapes.get(place) or not holds_arrays, f"Column {place} holds arrays, so give its input_tensor_shapes.")
        arrays.append(
            np.stack(column.tolist()).reshape(len(rows), *shapes[place]) if holds_arrays else column.to_numpy()
        )
    parameter_count = len(inspect.signature(function).parameters)
    if parameter_count == 1 < len(arrays):
        return [np.column_stack(arrays)]
    require(parameter_count == len(arrays), f"The function takes {parameter_count} arrays, not {len(arrays)}.")
    return arrays


def _as_pandas(result: Any) -> pd.Series | pd.DataFrame:
    import pandas as pd

    if isinstance(result, Mapping):
        return pd.DataFrame({name: list(values) for name, values in result.items()})
    return pd.DataFrame(result) if isinstance(result, list) else pd.Series(list(result))
