"""The operators that remember rows from one batch to the next, and the store in which they keep them."""
