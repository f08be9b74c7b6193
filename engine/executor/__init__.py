"""Running tasks. A slot (trusted) claims them and supervises; a runner (not trusted) runs users' code."""
