"""`pyspark.version`, as Kindling provides it."""

from engine.core.version import __version__

__all__ = ["__version__"]
