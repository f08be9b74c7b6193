"""Whose turn it is: admitting submissions, and sharing the slots among pools."""
