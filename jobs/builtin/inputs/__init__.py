"""Reading a person's file as edges, points or a table, and noting what they should know about how it was read."""
