"""`pyspark.sql.udf`, as Kindling provides it."""

from engine.sql.udf import PandasUDFType, UDFRegistration, UserDefinedFunction

__all__ = ["PandasUDFType", "UDFRegistration", "UserDefinedFunction"]
