"""`pyspark.sql.functions`. Each only writes down a call: `engine.sql.builtins` says what the calls mean."""

from typing import TYPE_CHECKING, Any

from engine.sql.functions import special, table
from engine.sql.udf import PandasUDFType, UserDefinedFunction, pandas_udf, udf

_OFFERED = {
    **table.functions(),
    **{name: getattr(special, name) for name in special.__all__},
    **{it.__name__: it for it in (PandasUDFType, UserDefinedFunction, pandas_udf, udf)},
}
globals().update(_OFFERED)
__all__ = sorted(_OFFERED)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
