"""The RDD that programs see: a thin face on a node of the lineage, with its methods in the modules beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NoReturn

from engine.api.hadoop import output_formats
from engine.api.rdd import (
    actions,
    by_key,
    checkpoints,
    debugging,
    joins,
    persistence,
    piping,
    reshaping,
    sampling,
    sorting,
    summaries,
    transformations,
    trees,
    writing,
)
from engine.core.unsupported import unsupported

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.lineage.node import LineageNode
    from engine.lineage.partitioner import Partitioner
    from engine.sql.dataframe import DataFrame
    from engine.sql.types import DataType

__all__ = ["RDD"]


class RDD:
    """A collection split into partitions. Transformations only describe it; an action computes it.

    >>> lines = sc.parallelize(["to burn or", "not to burn"])
    >>> counts = lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    >>> sorted(counts.collect())
    [('burn', 2), ('not', 1), ('or', 1), ('to', 2)]
    """

    driver_only = True  # an error about pickling stops at this object, and does not look inside it
    is_checkpointed = False  # whether it has been marked for a checkpoint, which may not be saved yet
    is_locally_checkpointed = False
    # For annotations such as `RDD[str]`.
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, context: SparkContext, node: LineageNode) -> None:
        self.context = self.ctx = context
        self.node = node
        self._snapshot: LineageNode | None = None

    def derive(self, node: LineageNode) -> RDD:
        """The RDD for a new node of the lineage, in the same context."""
        return RDD(self.context, node)

    def snapshot_node(self) -> LineageNode:
        """The node that anything but a map builds on. `MapPartitionsRDD.snapshot` says why it differs from `node`."""
        self._snapshot = self._snapshot or self.node.snapshot()
        return self._snapshot

    def run(self, function: Callable[[Iterator[Any]], Any]) -> list[Any]:
        """Run a job, which gives `function(records)` for each partition."""
        return self.context.run(self.node, function)

    @property
    def partitioner(self) -> Partitioner | None:
        """What tells which partition each key is in, or None if that is not known."""
        return self.node.partitioner

    @property
    def is_cached(self) -> bool:
        """Whether `cache` or `persist` is in force."""
        return self.node.persistence is not None

    def id(self) -> int:
        """The number by which the dashboard and `toDebugString` know this RDD."""
        return self.node.id

    def name(self) -> str | None:
        """The name that `setName` gave it, or None. An RDD of files is named by their path."""
        return self.node.name

    def setName(self, name: str) -> RDD:
        """Name it, for the dashboard and `toDebugString`, and return it."""
        self.node.name = name
        if self._snapshot:
            self._snapshot.name = name
        return self

    def getNumPartitions(self) -> int:
        """The number of partitions, which is also the number of tasks that compute it.

        >>> sc.range(1000, numSlices=8).getNumPartitions()
        8
        """
        return self.node.num_partitions

    def getResourceProfile(self) -> None:
        """Always None, since every task has one slot."""

    def toDF(self, schema: DataType | Sequence[str] | str | None = None, sampleRatio: float | None = None) -> DataFrame:
        """A DataFrame with its records as rows. `schema` is as for `SparkSession.createDataFrame`."""
        # SQL is built on RDDs, so this is the one import that goes up a level. It is also slow.
        from engine.sql.session import SparkSession

        session = SparkSession.getActiveSession() or SparkSession(self.context)
        return session.createDataFrame(self, schema, sampleRatio)

    def __repr__(self) -> str:
        return str(self.node)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "an RDD can be used only on the driver, not inside another RDD's function. "
            "Join the two, or collect this one first and broadcast the result."
        )

    # Transformations, which each return a new RDD

    filter = transformations.filter
    flatMap = transformations.flatMap
    flatMapValues = transformations.flatMapValues
    glom = transformations.glom
    keyBy = transformations.keyBy
    keys = transformations.keys
    map = transformations.map
    mapPartitions = transformations.mapPartitions
    mapPartitionsWithIndex = mapPartitionsWithSplit = transformations.mapPartitionsWithIndex
    mapValues = transformations.mapValues
    values = transformations.values

    aggregateByKey = by_key.aggregateByKey
    combineByKey = by_key.combineByKey
    distinct = by_key.distinct
    foldByKey = by_key.foldByKey
    groupBy = by_key.groupBy
    groupByKey = by_key.groupByKey
    partitionBy = by_key.partitionBy
    reduceByKey = by_key.reduceByKey

    cogroup = joins.cogroup
    fullOuterJoin = joins.fullOuterJoin
    groupWith = joins.groupWith
    intersection = joins.intersection
    join = joins.join
    leftOuterJoin = joins.leftOuterJoin
    rightOuterJoin = joins.rightOuterJoin
    subtract = joins.subtract
    subtractByKey = joins.subtractByKey

    __add__ = union = reshaping.union
    cartesian = reshaping.cartesian
    coalesce = reshaping.coalesce
    repartition = reshaping.repartition
    zipWithIndex = reshaping.zipWithIndex
    zipWithUniqueId = reshaping.zipWithUniqueId
    zip = reshaping.zip_records

    repartitionAndSortWithinPartitions = sorting.repartitionAndSortWithinPartitions
    sortBy = sorting.sortBy
    sortByKey = sorting.sortByKey

    randomSplit = sampling.randomSplit
    sample = sampling.sample
    sampleByKey = sampling.sampleByKey
    takeSample = sampling.takeSample

    pipe = piping.pipe

    # Actions, which run jobs

    aggregate = actions.aggregate
    collect = actions.collect
    collectAsMap = actions.collectAsMap
    collectWithJobGroup = actions.collectWithJobGroup
    count = actions.count
    countByKey = actions.countByKey
    countByValue = actions.countByValue
    first = actions.first
    fold = actions.fold
    foreach = actions.foreach
    foreachPartition = actions.foreachPartition
    isEmpty = actions.isEmpty
    lookup = actions.lookup
    max = actions.max
    min = actions.min
    reduce = actions.reduce
    reduceByKeyLocally = actions.reduceByKeyLocally
    sum = actions.sum
    take = actions.take
    takeOrdered = actions.takeOrdered
    toLocalIterator = actions.toLocalIterator
    top = actions.top

    treeAggregate = trees.treeAggregate
    treeReduce = trees.treeReduce

    countApprox = summaries.countApprox
    countApproxDistinct = summaries.countApproxDistinct
    histogram = summaries.histogram
    mean = summaries.mean
    meanApprox = summaries.meanApprox
    sampleStdev = summaries.sampleStdev
    sampleVariance = summaries.sampleVariance
    stats = summaries.stats
    stdev = summaries.stdev
    sumApprox = summaries.sumApprox
    variance = summaries.variance

    saveAsPickleFile = writing.saveAsPickleFile
    saveAsSequenceFile = writing.saveAsSequenceFile
    saveAsTextFile = writing.saveAsTextFile
    saveAsNewAPIHadoopDataset = saveAsHadoopDataset = output_formats.saveAsHadoopDataset
    saveAsNewAPIHadoopFile = saveAsHadoopFile = output_formats.saveAsHadoopFile

    # Keeping partitions, and looking at the lineage

    cache = persistence.cache
    cleanShuffleDependencies = persistence.cleanShuffleDependencies
    getStorageLevel = persistence.getStorageLevel
    persist = persistence.persist
    unpersist = persistence.unpersist

    checkpoint = checkpoints.checkpoint
    getCheckpointFile = checkpoints.getCheckpointFile
    isCheckpointed = checkpoints.isCheckpointed
    isLocallyCheckpointed = checkpoints.isLocallyCheckpointed
    localCheckpoint = checkpoints.localCheckpoint

    toDebugString = debugging.toDebugString

    barrier = unsupported("Barrier execution")
    withResources = unsupported("Choosing resources for a stage")
