"""Where a streaming query's rows go."""
