"""The catalog: databases, tables and views by name, and the cached DataFrames."""

from engine.sql.catalog.api import Catalog

__all__ = ["Catalog"]
