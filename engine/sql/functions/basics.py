"""Making a column from a name, a value or SQL text, and asking about a column or a row."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.sql.column import Column, ColumnOrName, ColumnOrValue, column_syntax, value_syntax
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.functions.calls import call

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def col(col: str) -> Column:
    """The column of that name, in whichever DataFrame it is used with. A dot reaches into a struct.

    >>> df = spark.createDataFrame([("oak", 30), ("yew", 15)], "tree string, height int")
    >>> df.where(F.col("height") > 20).collect()
    [Row(tree='oak', height=30)]
    """
    return _named_column(col)


def column(col: str) -> Column:
    """Another name for `col`: the column of that name."""
    return _named_column(col)


def _named_column(name: str) -> Column:
    if not isinstance(name, str):
        raise PySparkTypeError(f"[NOT_STR] col takes a column's name, not a {type(name).__name__}.")
    return Column(s.named(name))


def lit(col: ColumnOrValue) -> Column:
    """A column with the same value in every row. A list becomes an array.

    >>> spark.range(2).withColumn("unit", F.lit("kg")).collect()
    [Row(id=0, unit='kg'), Row(id=1, unit='kg')]
    """
    if isinstance(col, list) and any(isinstance(item, Column) for item in col):
        raise PySparkValueError("[COLUMN_IN_LIST] lit takes values. For an array of columns, use array().")
    return Column(value_syntax(col))


def expr(str: str) -> Column:
    """A column that is written in SQL.

    >>> df = spark.createDataFrame([(3, 4)], "width int, depth int")
    >>> df.select(F.expr("width * depth AS area")).first()
    Row(area=12)
    """
    from engine.sql.parsing.statements import parse_expression  # the SQL parser is slow to import

    return Column(parse_expression(str))


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    """A call of the function that has this name in SQL, whether it is built in or a registered UDF."""
    return Column(s.call(funcName, *map(column_syntax, cols)))


def call_udf(funcName: str, *cols: ColumnOrName) -> Column:
    """A call of a UDF by the name that `spark.udf.register` gave it. Built-in functions are found too."""
    return call_function(funcName, *cols)


def typeof(col: ColumnOrName) -> Column:
    """The name of the column's type, such as "array<int>"."""
    return call("typeof", col)


def monotonically_increasing_id() -> Column:
    """A different number for each row, rising but with gaps: the partition's index times 2**33, plus the row's
    place in the partition.
    """
    return call("monotonically_increasing_id")


def spark_partition_id() -> Column:
    """The index of the partition that the row is in, from 0."""
    return call("spark_partition_id")


def broadcast(df: DataFrame) -> DataFrame:
    """Have a join send this DataFrame whole to every task, rather than shuffle both sides."""
    return df.hint("broadcast")


def current_catalog() -> Column:
    """The name of the session's catalogue, which is always "spark_catalog"."""
    return call("current_catalog")


def current_database() -> Column:
    """The name of the database in which the session looks for tables."""
    return call("current_database")


def current_schema() -> Column:
    """Another name for `current_database`."""
    return call("current_schema")


def unwrap_udt(col: ColumnOrName) -> Column:
    """A value of a user-defined type, such as a vector, as the struct in which it is stored."""
    return call("unwrap_udt", col)


def input_file_name() -> Column:
    """The URL of the file that the row was read from, or an empty string if there is none."""
    return call("input_file_name")


def input_file_block_start() -> Column:
    """Where the split that the row was read from starts in its file, or -1 if there is none."""
    return call("input_file_block_start")


def input_file_block_length() -> Column:
    """The length of the split that the row was read from, or -1 if there is none."""
    return call("input_file_block_length")


def current_user() -> Column:
    """The name of the system's user who runs the driver."""
    return call("current_user")


def user() -> Column:
    """Another name for `current_user`: who runs the driver."""
    return call("user")


def session_user() -> Column:
    """Another name for `current_user`: who runs the driver."""
    return call("session_user")
