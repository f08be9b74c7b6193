"""The logical plan: its operators, how each is built from resolved expressions, and the optimiser."""
