"""What a run leaves in its result directory. docs/formats.md describes the files."""
