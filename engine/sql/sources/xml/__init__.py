"""XML, in files and within a column."""
