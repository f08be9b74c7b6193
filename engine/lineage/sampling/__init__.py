"""Show the data: what a task notes of the records that pass through it. Nothing here is imported while that is off."""
