"""SQL text. sqlglot parses it, and these modules turn its tree into the plans that DataFrames make too."""
