"""The DataFrame that programs see: a thin face on a logical plan, with its methods in `frame`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, cast, overload

from engine.api.rdd.rdd import RDD
from engine.core.unsupported import absent_member_message, absent_members, unsupported
from engine.sql import group, observation, table_argument
from engine.sql.column import Column
from engine.sql.conf import NOT_GIVEN
from engine.sql.errors import (
    AbsentDataFrameMemberError,
    AnalysisException,
    PySparkAttributeError,
    PySparkTypeError,
    nearest,
)
from engine.sql.execution.query import Query
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute
from engine.sql.frame import (
    actions,
    display,
    explaining,
    joins,
    missing,
    python,
    rows,
    sampling,
    statistics,
    storage,
    streaming,
)
from engine.sql.frame import columns as selecting
from engine.sql.frame.arguments import ColumnOrName, Names
from engine.sql.frame.missing import NewValues, OldValues, Value
from engine.sql.plan.nodes import Plan
from engine.sql.readwriter import DataFrameWriter
from engine.sql.types import StructType
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.session import SparkSession
    from engine.sql.streaming.writer import DataStreamWriter

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]


class DataFrame:
    """A table split into partitions. Its methods only add to a plan, and an action such as `show` runs that.

    In the examples, `spark` is a SparkSession and `F` is `pyspark.sql.functions`.
    """

    driver_only = True

    def __init__(self, plan: Plan, session: SparkSession, text: str = "") -> None:
        self.sparkSession = session
        self._plan = plan
        self._text = text  # the SQL that it was made from, for the dashboard
        self._rdd: RDD | None = None
        self._outer: Scope | None = None  # of the query that it is a subquery of

    def _derive(self, plan: Plan) -> DataFrame:
        derived = DataFrame(plan, self.sparkSession)
        derived._outer = self._outer
        return derived

    def _scope(self, reaches_back: bool = False) -> Scope:
        return Scope(self.sparkSession, self._plan, self._outer, reaches_back)

    def _query(self) -> Query:
        return Query(self.sparkSession, self._plan, self._text)

    def _attribute(self, name: str) -> Attribute:
        """A column by its plain name, in which a dot does not mean a field."""
        parts = s.name_parts(name) if name.startswith("`") else (name,)
        found = resolve(s.Name(parts), self._scope())
        if not isinstance(found, Attribute):
            raise AnalysisException(f"`{name}` is a field of a column, where a whole column is needed.")
        return next(column for column in self._plan.output if column.id == found.id)

    def _column(self, attribute: Attribute) -> Column:
        return Column(s.Reference(attribute, self._plan))

    def _ordinal(self, position: int) -> Column:
        if not 1 <= position <= len(self.columns):
            raise IndexError(f"Columns count from 1 to {len(self.columns)} here, so there is no column {position}.")
        return self[position - 1]

    def _column_named(self, name: str) -> Column:
        """In this name a dot does mean a field, as in "address.town"."""
        if name == "*":
            return self.colRegex("`.*`")
        syntax = s.named(name)
        if not isinstance(syntax, s.Name):
            return Column(syntax)
        found = self._scope().find(syntax.parts)
        if not found:
            raise self._scope().missing(syntax.parts)
        attribute, field_names = found
        column = self._column(attribute) if isinstance(attribute, Attribute) else Column(s.Resolved(attribute))
        for field_name in field_names:
            column = column.getField(field_name)
        return column.alias(field_names[-1]) if field_names else column

    @property
    def schema(self) -> StructType:
        """The names and types of the columns."""
        return self._plan.schema

    @property
    def columns(self) -> list[str]:
        """The names of the columns, in order."""
        return [column.name for column in self._plan.visible]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        """Each column's name, with its type as SQL writes it.

        >>> spark.createDataFrame([("oak", 20.5)], ["kind", "height"]).dtypes
        [('kind', 'string'), ('height', 'double')]
        """
        return [(column.name, column.type.simpleString()) for column in self._plan.visible]

    @property
    def rdd(self) -> RDD:
        """The rows as an RDD of `Row`. It is the same RDD each time.

        >>> spark.range(3).rdd.map(lambda row: row.id * 10).collect()
        [0, 10, 20]
        """
        if self._rdd is None:
            self._rdd = python.rdd_of_rows(self)
        return self._rdd

    @property
    def write(self) -> DataFrameWriter:
        """A new writer, which saves the rows in files, in a table or in a database."""
        if self.isStreaming:
            raise AnalysisException("[CALL_ON_STREAMING_DATASET_UNSUPPORTED] A stream is written with writeStream.")
        return DataFrameWriter(self)

    @property
    def isStreaming(self) -> bool:
        """Whether it reads a stream, from `spark.readStream`. If so, only `writeStream` can run it."""
        return self._plan.is_streaming

    @property
    def writeStream(self) -> DataStreamWriter:
        """A new writer, whose `start` runs the query on each new batch of the stream."""
        from engine.sql.streaming.writer import DataStreamWriter  # kept out of every program's start-up

        return DataStreamWriter(self)

    @property
    def na(self) -> DataFrameNaFunctions:
        """The methods for missing values: `drop`, `fill` and `replace`."""
        return DataFrameNaFunctions(self)

    @property
    def stat(self) -> DataFrameStatFunctions:
        """The methods for statistics, such as `corr` and `crosstab`."""
        return DataFrameStatFunctions(self)

    @property
    def storageLevel(self) -> StorageLevel:
        """The level at which it is persisted, or `StorageLevel.NONE`."""
        return self.sparkSession.catalog.cache.level_of(self._plan)

    @property
    def is_cached(self) -> bool:
        """Whether `cache` or `persist` is in force. The partitions may not have been computed yet."""
        return self.storageLevel != StorageLevel.NONE

    @overload
    def __getitem__(self, item: str | int) -> Column: ...
    @overload
    def __getitem__(self, item: Column | list[Any] | tuple[Any, ...]) -> DataFrame: ...
    def __getitem__(self, item: str | int | Column | Sequence[Column | str]) -> Column | DataFrame:
        """A name or a position gives a column, a list selects, and a condition filters."""
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        if isinstance(item, int):
            return self._column(self._plan.visible[item])
        if isinstance(item, str):
            return self._column_named(item)
        raise PySparkTypeError(f"A DataFrame is indexed by a name, a list or a condition, not a {type(item).__name__}.")

    def __getattr__(self, name: str) -> Column:
        """`df.age` is the column of that name."""
        if name.startswith("__") or "_plan" not in vars(self):
            raise AttributeError(name)
        if name not in self.columns:
            if name == "zip":  # a column comes first, since a zip code often has this name
                return cast(Column, partial(joins.zip_columns, self))
            if name == "_metadata":
                return self.metadataColumn(name)
            if name in absent_members("pyspark.sql.DataFrame"):
                message = absent_member_message("pyspark.sql.DataFrame", name)
                raise AbsentDataFrameMemberError(f"[ATTRIBUTE_NOT_SUPPORTED] {message}")
            methods = [method for method in dir(type(self)) if not method.startswith("_")]
            raise PySparkAttributeError(
                f"[ATTRIBUTE_NOT_SUPPORTED] This DataFrame has no column or method `{name}`. "
                f"{nearest(name, [*self.columns, *methods])}"
            )
        return self._column(self._attribute(name))

    def __dir__(self) -> list[str]:
        column_names = [name for name in self.columns if name.isidentifier()]
        return sorted({*super().__dir__(), *column_names})

    def colRegex(self, colName: str) -> Column:
        """Stand for all the columns whose names match a regular expression, which is written between backticks."""
        quoted = re.fullmatch("`(.*)`", colName)
        if not quoted:
            return self[colName]
        pattern = re.compile(quoted[1], re.IGNORECASE | re.DOTALL)
        matching = [s.Reference(column, self._plan) for column in self._plan.visible if pattern.fullmatch(column.name)]
        return Column(s.Star(among=tuple(matching)))

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        """Return `func(self, *args, **kwargs)`, so that a function of your own can be a link in a chain of methods."""
        result = func(self, *args, **kwargs)
        if not isinstance(result, DataFrame):
            raise PySparkTypeError(f"The function must return a DataFrame, not a {type(result).__name__}.")
        return result

    def __repr__(self) -> str:
        return display.as_repr(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a DataFrame can be used only on the driver, not inside a function that tasks run. Join the two instead."
        )

    # Each of these is a function that takes the DataFrame first, and so is a method here.

    alias = selecting.alias
    drop = selecting.drop
    melt = unpivot = selecting.unpivot
    metadataColumn = selecting.metadataColumn
    select = selecting.select
    selectExpr = selecting.selectExpr
    to = selecting.to
    toDF = selecting.toDF
    transpose = selecting.transpose
    withColumn = selecting.withColumn
    withColumnRenamed = selecting.withColumnRenamed
    withColumns = selecting.withColumns
    withColumnsRenamed = selecting.withColumnsRenamed
    withMetadata = selecting.withMetadata

    coalesce = rows.coalesce
    distinct = rows.distinct
    drop_duplicates = dropDuplicates = rows.dropDuplicates
    filter = where = rows.where
    limit = rows.limit
    offset = rows.offset
    orderBy = sort = rows.sort
    repartition = rows.repartition
    repartitionById = rows.repartitionById
    repartitionByRange = rows.repartitionByRange
    sortWithinPartitions = rows.sortWithinPartitions
    zipWithIndex = rows.zipWithIndex

    randomSplit = sampling.randomSplit
    sample = sampling.sample
    sampleBy = sampling.sampleBy

    crossJoin = joins.crossJoin
    exceptAll = joins.exceptAll
    exists = joins.exists
    hint = joins.hint
    intersect = joins.intersect
    intersectAll = joins.intersectAll
    join = joins.join
    lateralJoin = joins.lateralJoin
    nearestByJoin = joins.nearestByJoin
    scalar = joins.scalar
    subtract = joins.subtract
    union = unionAll = joins.union
    unionByName = joins.unionByName

    agg = group.agg
    cube = group.cube
    groupby = groupBy = group.groupBy
    groupingSets = group.groupingSets
    rollup = group.rollup

    dropna = missing.dropna
    fillna = missing.fillna
    replace = missing.replace

    approxQuantile = statistics.approxQuantile
    corr = statistics.corr
    cov = statistics.cov
    crosstab = statistics.crosstab
    describe = statistics.describe
    freqItems = statistics.freqItems
    summary = statistics.summary

    collect = actions.collect
    count = actions.count
    first = actions.first
    head = actions.head
    isEmpty = actions.isEmpty
    tail = actions.tail
    take = actions.take
    toArrow = actions.toArrow
    toLocalIterator = actions.toLocalIterator
    toPandas = actions.toPandas

    asTable = table_argument.asTable
    observe = observation.observe

    foreach = python.foreach
    foreachPartition = python.foreachPartition
    mapInArrow = python.mapInArrow
    mapInPandas = python.mapInPandas
    toJSON = python.toJSON

    _explained = explaining.explained
    _repr_html_ = display.as_html
    explain = explaining.explain
    isLocal = explaining.isLocal
    sameSemantics = explaining.sameSemantics
    semanticHash = explaining.semanticHash
    printSchema = display.printSchema
    show = display.show

    cache = storage.cache
    checkpoint = storage.checkpoint
    createGlobalTempView = storage.createGlobalTempView
    createOrReplaceGlobalTempView = storage.createOrReplaceGlobalTempView
    createOrReplaceTempView = registerTempTable = storage.createOrReplaceTempView
    createTempView = storage.createTempView
    inputFiles = storage.inputFiles
    localCheckpoint = storage.localCheckpoint
    persist = storage.persist
    unpersist = storage.unpersist

    dropDuplicatesWithinWatermark = streaming.dropDuplicatesWithinWatermark
    withWatermark = streaming.withWatermark

    pandas_api = unsupported("The pandas API on Spark")
    writeTo = mergeInto = unsupported("The second version of the writer")


class DataFrameNaFunctions:
    """`df.na`: the methods for missing values, under shorter names."""

    def __init__(self, df: DataFrame) -> None:
        self._frame = df

    def drop(self, how: str = "any", thresh: int | None = None, subset: Names | None = None) -> DataFrame:
        """Leave out the rows that miss values, as `DataFrame.dropna` does."""
        return self._frame.dropna(how, thresh, subset)

    def fill(self, value: Value | Mapping[str, Value], subset: Names | None = None) -> DataFrame:
        """Put a value in place of the missing ones, as `DataFrame.fillna` does."""
        return self._frame.fillna(value, subset)

    def replace(self, to_replace: OldValues, value: NewValues = NOT_GIVEN, subset: Names | None = None) -> DataFrame:
        """Replace some values with others, as `DataFrame.replace` does."""
        return self._frame.replace(to_replace, value, subset)


class DataFrameStatFunctions:
    """`df.stat`: the methods for statistics, which DataFrame also has itself."""

    def __init__(self, df: DataFrame) -> None:
        self._frame = df

    def approxQuantile(
        self, col: Names, probabilities: Sequence[float], relativeError: float
    ) -> list[float] | list[list[float]]:
        """Return a column's quantiles, or a list of them for each of several columns."""
        return self._frame.approxQuantile(col, probabilities, relativeError)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """Return Pearson's correlation of two columns."""
        return self._frame.corr(col1, col2, method)

    def cov(self, col1: str, col2: str) -> float:
        """Return the sample covariance of two columns."""
        return self._frame.cov(col1, col2)

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        """Count the rows that have each pair of values, as `DataFrame.crosstab` does."""
        return self._frame.crosstab(col1, col2)

    def freqItems(self, cols: Sequence[str], support: float | None = None) -> DataFrame:
        """For each column, list the values that are in at least the share `support` of the rows, by default 1%."""
        return self._frame.freqItems(cols, support)

    def sampleBy(self, col: ColumnOrName, fractions: Mapping[Any, float], seed: int | None = None) -> DataFrame:
        """Take a stratified sample, with a fraction for each value of the column."""
        return self._frame.sampleBy(col, fractions, seed)
