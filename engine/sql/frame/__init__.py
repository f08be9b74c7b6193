"""The methods of DataFrame, by what they do."""
