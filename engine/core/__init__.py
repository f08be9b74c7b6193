"""What every other level uses: settings, errors, call sites, closures and the messages between processes."""
