"""The DataFrame that programs see: a thin face on a logical plan, with its methods in `frame`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NoReturn

from engine.core.unsupported import unsupported
from engine.sql import group
from engine.sql.column import Column
from engine.sql.errors import (
    AnalysisException,
    PySparkAttributeError,
    PySparkTypeError,
    nearest,
    no_structured_streaming,
)
from engine.sql.execution.query import Query
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute
from engine.sql.frame import actions, display, joins, missing, python, rows, statistics, storage
from engine.sql.frame import columns as selecting
from engine.sql.plan.nodes import Plan
from engine.sql.types import StructType

if TYPE_CHECKING:
    from engine.sql.readwriter import DataFrameWriter
    from engine.sql.session import SparkSession

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]


class DataFrameNaFunctions:
    def __init__(self, df: DataFrame) -> None:
        self.drop, self.fill, self.replace = df.dropna, df.fillna, df.replace


class DataFrameStatFunctions:
    def __init__(self, df: DataFrame) -> None:
        self.approxQuantile, self.corr, self.cov = df.approxQuantile, df.corr, df.cov
        self.crosstab, self.freqItems, self.sampleBy = df.crosstab, df.freqItems, df.sampleBy


class DataFrame:
    """A table split into partitions. Its methods only add to a plan, and an action such as `show` runs that."""

    driver_only = True
    isStreaming = False

    def __init__(self, plan: Plan, session: SparkSession, text: str = "") -> None:
        self._plan, self.sparkSession, self._text = plan, session, text

    def _derive(self, plan: Plan) -> DataFrame:
        return DataFrame(plan, self.sparkSession)

    def _scope(self, reaches_back: bool = False) -> Scope:
        return Scope(self.sparkSession, self._plan, reaches_back=reaches_back)

    def _query(self) -> Query:
        return Query(self.sparkSession, self._plan, self._text)

    def _attribute(self, name: str) -> Attribute:
        """A column by its plain name, in which a dot is only a dot."""
        parts = s.name_parts(name) if name.startswith("`") else (name,)
        if not isinstance(found := resolve(s.Name(parts), self._scope()), Attribute):
            raise AnalysisException(f"`{name}` is a field of a column, where a whole column is needed.")
        return next(column for column in self._plan.output if column.id == found.id)

    def _column(self, attribute: Attribute) -> Column:
        return Column(s.Reference(attribute, self._plan))

    def _ordinal(self, position: int) -> Column:
        if not 1 <= position <= len(self.columns):
            raise IndexError(f"Columns count from 1 to {len(self.columns)} here, so there is no column {position}.")
        return self[position - 1]

    @property
    def schema(self) -> StructType:
        return self._plan.schema

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._plan.visible]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(column.name, column.type.simpleString()) for column in self._plan.visible]

    def __getitem__(self, item: Any) -> Any:
        """A name or a position gives a column, a list selects, and a condition filters."""
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        if isinstance(item, int):
            return self._column(self._plan.visible[item])
        if not isinstance(item, str):
            raise PySparkTypeError(
                f"A DataFrame is indexed by a name, a list or a condition, not a {type(item).__name__}."
            )
        if item == "*":
            return self.colRegex("`.*`")
        if not isinstance(syntax := s.named(item), s.Name):
            return Column(syntax)
        if not (found := self._scope().find(syntax.parts)):
            raise self._scope().missing(syntax.parts)
        column = self._column(found[0])  # type: ignore[arg-type]
        for name in found[1]:
            column = column.getField(name)
        return column.alias(found[1][-1]) if found[1] else column

    def __getattr__(self, name: str) -> Column:
        if name.startswith("__") or "_plan" not in vars(self):
            raise AttributeError(name)
        if name not in self.columns:
            methods = [it for it in dir(type(self)) if not it.startswith("_")]
            raise PySparkAttributeError(
                f"[ATTRIBUTE_NOT_SUPPORTED] This DataFrame has no column or method `{name}`. "
                f"{nearest(name, [*self.columns, *methods])}"
            )
        return self._column(self._attribute(name))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def colRegex(self, colName: str) -> Column:
        """All the columns whose names match a pattern, which is written between backticks."""
        if not (pattern := re.fullmatch("`(.*)`", colName)):
            return self[colName]
        chosen = [it for it in self._plan.visible if re.fullmatch(pattern[1], it.name, re.IGNORECASE | re.DOTALL)]
        return Column(s.Star(among=tuple(s.Reference(it, self._plan) for it in chosen)))

    def transform(self, func: Any, *args: Any, **kwargs: Any) -> DataFrame:
        if not isinstance(result := func(self, *args, **kwargs), DataFrame):
            raise PySparkTypeError(f"The function must return a DataFrame, not a {type(result).__name__}.")
        return result

    @property
    def write(self) -> DataFrameWriter:
        from engine.sql.readwriter import DataFrameWriter

        return DataFrameWriter(self)

    def __repr__(self) -> str:
        return display.summary_line(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a DataFrame can be used only on the driver, not inside a function that tasks run. Join the two instead."
        )

    alias = selecting.alias
    drop = selecting.drop
    melt = unpivot = selecting.unpivot
    select = selecting.select
    selectExpr = selecting.selectExpr
    to = selecting.to
    toDF = selecting.toDF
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
    randomSplit = rows.randomSplit
    repartition = rows.repartition
    repartitionByRange = rows.repartitionByRange
    sample = rows.sample
    sampleBy = rows.sampleBy
    sortWithinPartitions = rows.sortWithinPartitions

    crossJoin = joins.crossJoin
    exceptAll = joins.exceptAll
    hint = joins.hint
    intersect = joins.intersect
    intersectAll = joins.intersectAll
    join = joins.join
    subtract = joins.subtract
    union = unionAll = joins.union
    unionByName = joins.unionByName

    agg = group.agg
    cube = group.cube
    groupby = groupBy = group.groupBy
    groupingSets = group.groupingSets
    rollup = group.rollup

    na = property(DataFrameNaFunctions)
    dropna = missing.dropna
    fillna = missing.fillna
    replace = missing.replace

    stat = property(DataFrameStatFunctions)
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

    rdd = property(python.rdd)
    foreach = python.foreach
    foreachPartition = python.foreachPartition
    mapInArrow = python.mapInArrow
    mapInPandas = python.mapInPandas
    toJSON = python.toJSON

    _explained = display.explained
    _repr_html_ = display.as_html
    explain = display.explain
    printSchema = display.printSchema
    show = display.show

    is_cached = property(storage.is_cached)
    storageLevel = property(storage.storageLevel)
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

    writeStream = property(no_structured_streaming)
    withWatermark = dropDuplicatesWithinWatermark = no_structured_streaming
    pandas_api = unsupported("The pandas API on Spark")
    writeTo = mergeInto = unsupported("The second version of the writer")
    lateralJoin = scalar = exists = asTable = unsupported("A DataFrame as a subquery")
    observe = transpose = sameSemantics = semanticHash = unsupported("This method of DataFrame")
