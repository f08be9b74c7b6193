"""The Django project: settings, pages, and the `kindling` command."""
