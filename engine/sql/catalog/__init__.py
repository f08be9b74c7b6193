"""What has a name, and what is cached."""

from engine.sql.catalog.api import Catalog

__all__ = ["Catalog"]
