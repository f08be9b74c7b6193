"""`pyspark.sql`, as Kindling provides it."""

from typing import TYPE_CHECKING

from engine.core import compat
from engine.sql.context import HiveContext, SQLContext
from engine.sql.row import Row
from engine.sql.session import SparkSession

if TYPE_CHECKING:
    from engine.sql.catalog import Catalog
    from engine.sql.column import Column
    from engine.sql.dataframe import DataFrame, DataFrameNaFunctions, DataFrameStatFunctions
    from engine.sql.group import GroupedData, PandasCogroupedOps
    from engine.sql.observation import Observation
    from engine.sql.readwriter import DataFrameReader, DataFrameWriter
    from engine.sql.udf import UDFRegistration
    from engine.sql.udtf import UDTFRegistration
    from engine.sql.window import Window, WindowSpec

__all__ = [
    "Catalog",
    "Column",
    "DataFrame",
    "DataFrameNaFunctions",
    "DataFrameReader",
    "DataFrameStatFunctions",
    "DataFrameWriter",
    "GroupedData",
    "HiveContext",
    "Observation",
    "PandasCogroupedOps",
    "Row",
    "SQLContext",
    "SparkSession",
    "UDFRegistration",
    "UDTFRegistration",
    "Window",
    "WindowSpec",
]
__all__ += compat.refused_names(__name__)

# These are slow to import, so that waits until a program asks for one.
_ON_FIRST_USE = {
    "DataFrame": "engine.sql.dataframe",
    "DataFrameNaFunctions": "engine.sql.dataframe",
    "DataFrameStatFunctions": "engine.sql.dataframe",
    "DataFrameReader": "engine.sql.readwriter",
    "DataFrameWriter": "engine.sql.readwriter",
    "Window": "engine.sql.window",
    "WindowSpec": "engine.sql.window",
    "Catalog": "engine.sql.catalog",
    "Column": "engine.sql.column",
    "GroupedData": "engine.sql.group",
    "UDFRegistration": "engine.sql.udf",
    "UDTFRegistration": "engine.sql.udtf",
    "Observation": "engine.sql.observation",
    "PandasCogroupedOps": "engine.sql.group",
}
__getattr__ = compat.other_names(__name__, _ON_FIRST_USE)
