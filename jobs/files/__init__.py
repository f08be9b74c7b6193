"""What people upload and download: datasets, logs, and the files that scripts write."""
