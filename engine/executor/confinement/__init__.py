"""Keeping a submission's processes to their own files. docs/security.md says what that does and does not cover."""
