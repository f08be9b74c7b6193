"""Where a stream's rows come from."""
