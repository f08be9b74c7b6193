"""What the lessons draw: the small part of a job's data that goes into its frames."""
