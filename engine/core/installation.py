"""Where Kindling's own files are, in a clone or in an installed wheel."""

from os.path import abspath, dirname, isdir, join

ROOT = dirname(dirname(dirname(abspath(__file__))))
OWN_PACKAGES = ("engine", "graphx", "jobs", "mllib", "sparkui")
# A program cannot have modules of these names. It may have its own `jobs`, since only the service needs ours.
RESERVED_NAMES = ("engine", "graphx", "mllib", "sparkui")

# A wheel keeps it inside `engine`, so that installing Kindling does not take the name `pyspark` from anybody.
_COMPAT_IN_WHEEL = join(ROOT, "engine", "compat")
COMPAT_DIRECTORY = _COMPAT_IN_WHEEL if isdir(_COMPAT_IN_WHEEL) else join(ROOT, "compat")
COMPAT_PACKAGES = ("delta", "findspark", "graphframes", "py4j", "pyspark")
