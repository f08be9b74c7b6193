"""Reading and writing files, on any filesystem that fsspec knows."""
