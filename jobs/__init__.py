"""The service: accounts, datasets, submissions, their history, and the REST API."""
