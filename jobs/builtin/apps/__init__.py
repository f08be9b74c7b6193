"""The applications. Each module is named as in the catalog, and has `run(sc, frames, file, **parameters) -> Result`."""
