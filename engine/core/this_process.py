"""What is true of this process as a whole, whether it is a driver or a runner."""

is_runner = False
files_directory: str | None = None  # where the application's added files are; `SparkFiles` gives it to programs
