"""The `kindling` command."""
