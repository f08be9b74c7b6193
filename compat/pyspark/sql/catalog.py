"""`pyspark.sql.catalog`, as Kindling provides it."""

from engine.sql.catalog import Catalog
from engine.sql.catalog.descriptions import CatalogMetadata, Column, Database, Function, Table, TablePartition

__all__ = ["Catalog", "CatalogMetadata", "Column", "Database", "Function", "Table", "TablePartition"]
