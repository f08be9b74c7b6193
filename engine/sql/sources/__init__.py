"""Where rows come from and go to: Python, files of each format, and databases."""
