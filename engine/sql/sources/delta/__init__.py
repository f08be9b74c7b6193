"""Delta tables: Parquet files, and a log of which of them make up each version."""
