"""The names of the files that hold saved tables and models, as docs/formats.md describes them.

They are here so that the web server can recognise such files without importing SQL or NumPy.
"""

CATALOG_DIRECTORY = "_kindling-catalog"  # in the warehouse, where no table's name has a hyphen
DEFAULT_DATABASE = "default"  # the one that is always there
MODEL_DESCRIPTION = "model.json"
MODEL_ARRAYS = "arrays.npz"


def table_path(database: str, table: str) -> str:
    """Where in the warehouse the table keeps its files."""
    return table if database == DEFAULT_DATABASE else f"{database}.db/{table}"
