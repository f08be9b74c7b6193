"""A submission's life, from being checked and queued to its end, and the cells of consoles."""
