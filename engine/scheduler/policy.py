"""The numbers that the DAG scheduler decides by. An application's SparkConf sets them."""

from dataclasses import dataclass

from engine.core.units import GB


@dataclass(frozen=True)
class Policy:
    max_failures: int = 4  # of one task
    max_losses: int = 20  # losses are not the task's fault, unless it is what keeps killing its runner
    max_fetch_failures: int = 4  # attempts at one stage that find some of their shuffle input gone
    max_result_size: int = 1 * GB  # 0 for no limit
    # Once this part of a task set has finished, a task is copied if it has run for so many times their median,
    # and for at least so many seconds.
    speculation_quantile: float = 0.9
    speculation_multiplier: float = 3
    speculation_minimum: float = 0.1
