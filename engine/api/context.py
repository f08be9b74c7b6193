"""SparkContext: a program's way in to the cluster."""

from __future__ import annotations

import atexit
import builtins
import getpass
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from engine.api import files, jvm, local_properties, reading
from engine.api.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam
from engine.api.broadcast import Broadcast
from engine.api.hadoop import input_formats
from engine.api.rdd import checkpoints, reshaping
from engine.api.rdd.rdd import RDD
from engine.cluster import startup
from engine.cluster.status import StatusTracker
from engine.core import this_process, version
from engine.core.callsite import call_site
from engine.core.conf import SparkConf, launch_settings
from engine.core.unsupported import AbsentMemberError, not_supported, unsupported
from engine.lineage.node import LineageNode
from engine.lineage.sources import EmptyRDD, ParallelCollectionRDD, RangeRDD

__all__ = ["SparkContext"]

T = TypeVar("T")

MAX_PARTITIONS = 1_000_000


class SparkContext(local_properties.LocalProperties):
    """One application. A process has one at a time; `stop()` it before making another."""

    driver_only = True  # an error about pickling stops at this object, and does not look inside it
    version = version.__version__
    uiWebUrl = None
    PACKAGE_EXTENSIONS = (".zip", ".egg", ".jar")
    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock = threading.RLock()

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: object = None,
        conf: SparkConf | None = None,
    ) -> None:
        """`batchSize` and `serializer` only tune PySpark's link to its JVM, so they change nothing here."""
        if this_process.is_runner:
            raise RuntimeError("A SparkContext can be made only on the driver, not in a task.")
        self.conf = _merge_settings(conf, master, appName, sparkHome, environment)
        self._conf = self.conf  # PySpark's name for it, which programs use
        self.master = self.conf.parsed("spark.master", str)
        self.appName = self.conf.parsed("spark.app.name", str)
        self.checkpoints = checkpoints.Checkpoints()
        self.listFiles: list[str] = []
        self.listArchives: list[str] = []
        self.resources: dict[str, Any] = {}
        self.startTime = int(time.time() * 1000)
        self._made_at = call_site()
        self._pid = os.getpid()  # a forked child must not stop its parent's application
        with SparkContext._lock:
            if active := SparkContext._active_spark_context:
                raise ValueError(
                    f"Cannot run multiple SparkContexts at once; {active!r} was made at {active._made_at.file}:"
                    f"{active._made_at.line}. Use SparkContext.getOrCreate(), or stop() that one first."
                )
            self.runtime, self.defaultParallelism = startup.start(self.conf)
            SparkContext._active_spark_context = self
        atexit.register(self.stop)
        try:
            self._set_up(pyFiles or ())
        except BaseException:
            self.stop()
            raise

    def _set_up(self, py_files: Sequence[str]) -> None:
        self.applicationId = self.runtime.store.access.application
        self.conf.setMaster(self.master).setAppName(self.appName).set("spark.app.id", self.applicationId)
        this_process.files_directory = self.runtime.store.path("files")
        local_properties.current().clear()
        if unused := self.conf.unused():
            print(f"Kindling has no use for these settings: {', '.join(unused)}", file=sys.stderr)
        if directory := self.conf.get("spark.checkpoint.dir"):
            self.setCheckpointDir(directory)
        for path in py_files:
            self.addPyFile(path)
        adders = {
            "spark.submit.pyFiles": self.addPyFile,
            "spark.files": self.addFile,
            "spark.archives": self.addArchive,
        }
        for key, add in adders.items():
            for path in self.conf.parsed(key, str).split(","):
                if path:
                    add(path)

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        """The context that is running, or else a new one with these settings."""
        with SparkContext._lock:
            return SparkContext._active_spark_context or cls(conf=conf)

    def stop(self) -> None:
        """End the application, and free all that it holds."""
        with SparkContext._lock:
            if SparkContext._active_spark_context is self and os.getpid() == self._pid:
                SparkContext._active_spark_context = None
                this_process.files_directory = None
                atexit.unregister(self.stop)
                self.runtime.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("the SparkContext can be used only on the driver, not inside a function that tasks run.")

    # Settings

    @property
    def defaultMinPartitions(self) -> int:
        """The fewest partitions that a file is read in, unless a program asks for another number."""
        return min(self.defaultParallelism, 2)

    def getConf(self) -> SparkConf:
        """A copy of this application's settings. Changing it does not change the application."""
        return SparkConf(loadDefaults=False).setAll(self.conf.getAll())

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """A setting for the contexts that are made after this."""
        launch_settings[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        """A setting that `setSystemProperty` or `kindling submit` gave, or None."""
        return launch_settings.get(key)

    def setLogLevel(self, logLevel: str) -> None:
        """Set the level of the loggers in `sc._jvm`. Kindling writes no log of its own into a program's output."""
        if logLevel.upper() not in jvm.LEVELS:
            raise ValueError(f"The log level must be one of {', '.join(jvm.LEVELS)}, not {logLevel!r}")
        self._log_manager.getRootLogger().setLevel(logLevel.upper())

    @cached_property
    def _log_manager(self) -> jvm.LogManager:
        return jvm.LogManager()

    @property
    def _jvm(self) -> jvm.JavaName:
        return jvm.JavaName(self._log_manager)

    @property
    def _jsc(self) -> NoReturn:
        raise AbsentMemberError(str(not_supported("Anything in the JVM but log4j's loggers", "sc._jsc")))

    def sparkUser(self) -> str:
        """The operating system's name for the user who runs the driver."""
        return getpass.getuser()

    # Making RDDs and shared variables

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        """Spread the driver's own collection over `numSlices` partitions.

        >>> sc.parallelize(["ash", "elm", "oak", "yew"], 2).glom().collect()
        [['ash', 'elm'], ['oak', 'yew']]
        """
        slices = self.defaultParallelism if numSlices is None else int(numSlices)
        if not 1 <= slices <= MAX_PARTITIONS:
            raise ValueError(f"numSlices must be from 1 to {MAX_PARTITIONS:,}, not {slices}")
        if isinstance(c, builtins.range):
            return RDD(self, RangeRDD(c, slices))
        node = ParallelCollectionRDD(list(c), slices, self.runtime.store)
        if node.is_stored:
            self.runtime.cleaner.watch(node, node.group)
        return RDD(self, node)

    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        """An RDD of whole numbers, with the same arguments as Python's `range`.

        >>> sc.range(1990, 2030, 10).collect()
        [1990, 2000, 2010, 2020]
        """
        if end is None:
            start, end = 0, start
        return self.parallelize(builtins.range(start, end, step), numSlices)

    def emptyRDD(self) -> RDD:
        """An RDD with no partitions."""
        return RDD(self, EmptyRDD())

    def union(self, rdds: Iterable[RDD]) -> RDD:
        """The records of all of them, in one step of the lineage."""
        return reshaping.concatenate(list(rdds) or [self.emptyRDD()])

    def broadcast(self, value: T) -> Broadcast[T]:
        """Share a value that tasks only read. Each runner fetches it once, however many tasks use it.

        >>> coasts = sc.broadcast({"Ayr": "west", "Wick": "east"})
        >>> sc.parallelize(["Wick", "Ayr"]).map(lambda town: coasts.value[town]).collect()
        ['east', 'west']
        """
        return Broadcast(self.runtime, value)

    def accumulator(self, value: Any, accum_param: AccumulatorParam | None = None) -> Accumulator:
        """A total that starts at `value`, and that tasks can add to. Anything but a number needs an `accum_param`.

        >>> letters = sc.accumulator(0)
        >>> sc.parallelize(["ash", "birch"]).foreach(lambda word: letters.add(len(word)))
        >>> letters.value
        8
        """
        if accum_param is None:
            accum_param = _default_accumulator_param(value)
        return Accumulator(value, accum_param)

    binaryFiles = reading.binaryFiles
    binaryRecords = reading.binaryRecords
    pickleFile = reading.pickleFile
    sequenceFile = reading.sequenceFile
    textFile = reading.textFile
    wholeTextFiles = reading.wholeTextFiles
    newAPIHadoopFile = hadoopFile = input_formats.hadoopFile
    newAPIHadoopRDD = hadoopRDD = input_formats.hadoopRDD

    getCheckpointDir = checkpoints.getCheckpointDir
    setCheckpointDir = checkpoints.setCheckpointDir

    dump_profiles = show_profiles = unsupported("Profiling tasks")

    addArchive = files.addArchive
    addFile = files.addFile
    addPyFile = files.addPyFile

    # Jobs

    def run(
        self, node: LineageNode, function: Callable[[Iterator[Any]], Any], partitions: Sequence[int] | None = None
    ) -> list[Any]:
        """Run a job, which gives `function(records)` for each of the partitions. Every action comes here."""
        all_partitions = builtins.range(node.num_partitions)
        if partitions is None:
            partitions = all_partitions
        else:
            for partition in partitions:
                if partition not in all_partitions:
                    raise ValueError(f"There is no partition {partition}: this RDD has {len(all_partitions)}.")
        startup.follow_import_paths(self.runtime.environment)
        results = self.runtime.run_job(node, function, partitions, dict(local_properties.current()))
        self.checkpoints.save_marked(self, node)
        return results

    def runJob(
        self,
        rdd: RDD,
        partitionFunc: Callable[[Iterator[Any]], Iterable[Any]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[Any]:
        """The items of `partitionFunc(records)` for each of the partitions, as one list."""
        items_by_partition = self.run(rdd.node, partial(_listed, partitionFunc), partitions)
        return list(chain.from_iterable(items_by_partition))

    def cancelAllJobs(self) -> None:
        """Cancel every job that is running. The actions that wait for them raise `JobCancelled`."""
        self.runtime.cancel_jobs(lambda job: True, "with all the others")

    def cancelJobGroup(self, groupId: str) -> None:
        """Cancel the running jobs that were started under `setJobGroup(groupId, …)`."""
        self.runtime.cancel_jobs(lambda job: job.group == groupId, f"with its group, {groupId!r}")

    def cancelJobsWithTag(self, tag: str) -> None:
        """Cancel the running jobs that were started under `addJobTag(tag)`."""
        self.runtime.cancel_jobs(lambda job: tag in job.tags, f"by its tag, {tag!r}")

    def statusTracker(self) -> StatusTracker:
        """An object that tells how far this application's jobs and stages have come."""
        return self.runtime.status


def _merge_settings(
    conf: SparkConf | None,
    master: str | None,
    app_name: str | None,
    spark_home: str | None,
    environment: dict[str, Any] | None,
) -> SparkConf:
    """The constructor's arguments override `conf`, which overrides what `kindling submit` was given."""
    merged = SparkConf()
    if conf:
        merged.setAll(conf.getAll())
    if master:
        merged.setMaster(master)
    if app_name:
        merged.setAppName(app_name)
    if spark_home:
        merged.setSparkHome(spark_home)
    if environment:
        merged.setExecutorEnv(pairs=environment.items())
    return merged


def _default_accumulator_param(value: object) -> AccumulatorParam:
    for number_type in (int, float, complex):
        if isinstance(value, number_type):
            return AddingAccumulatorParam(number_type(0))
    raise TypeError(f"No default accumulator param for type {type(value)}. Pass an AccumulatorParam.")


def _listed(function: Callable[[Iterator[Any]], Iterable[Any]], records: Iterator[Any]) -> list[Any]:
    return list(function(records))
