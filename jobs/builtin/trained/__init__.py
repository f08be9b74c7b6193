"""The models that the applications train: answering for each row of a table, and being kept for another file."""
