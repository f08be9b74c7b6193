"""Running a submission. Nothing here uses Django: the workers that run users' code never hold the database."""
