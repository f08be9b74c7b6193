"""The built-in applications. catalog.py declares them; each has a module of its name, with a `run` function."""
