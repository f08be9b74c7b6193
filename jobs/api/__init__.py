"""The REST API under /api/v1, and Livy's routes. docs/api.md describes them."""
