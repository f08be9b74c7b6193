"""`pyspark.sql.catalog`, as Kindling provides it."""

from engine.sql.catalog import Catalog

__all__ = ["Catalog"]
