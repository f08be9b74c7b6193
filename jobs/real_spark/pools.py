"""The pools that the operator has given to real Spark, in the file that KINDLING_SPARK_POOLS names."""

import os
import shutil
import tomllib
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path

from engine.core.errors import SetupError


@dataclass(frozen=True)
class SparkPool:
    spark_submit: str
    master: str
    conf: dict[str, str] = field(default_factory=dict)  # these outrank a submission's own
    environment: dict[str, str] = field(default_factory=dict)
    readable: list[str] = field(default_factory=list)  # such as Hadoop's settings, or a kubeconfig

    def needed_paths(self) -> list[str]:
        """What `spark-submit` reads: Spark, the Python beside it, and Java."""
        programs = Path(self.spark_submit).parent
        paths = [str(programs.parent), *self.readable, *glob("/etc/java*")]
        for program in (self.spark_submit, programs / "python", shutil.which("java")):
            if program and os.path.exists(program):
                paths.append(str(Path(program).resolve().parent.parent))
        return paths + [self.environment[name] for name in ("JAVA_HOME", "SPARK_HOME") if name in self.environment]


def spark_pools() -> dict[str, SparkPool]:
    """By name. The file is read each time, so a change needs no restart."""
    path = os.environ.get("KINDLING_SPARK_POOLS")
    if not path:
        return {}
    try:
        tables = tomllib.loads(Path(path).read_text())
        return {name: _checked(SparkPool(**table)) for name, table in tables.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise SetupError(f"KINDLING_SPARK_POOLS: {error}") from None


def _checked(pool: SparkPool) -> SparkPool:
    if not isinstance(pool.readable, list) or not all(map(os.path.isabs, [pool.spark_submit, *pool.readable])):
        raise ValueError("`spark_submit` must be a full path, and `readable` a list of them")
    for name, value in {"master": pool.master, **pool.conf, **pool.environment}.items():
        if not isinstance(value, str):
            raise ValueError(f'{name} must be text. Put a name that has dots in quotes too: "spark.cores.max" = "4"')
    return pool
