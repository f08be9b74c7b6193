"""Computing a built-in function over a column in DuckDB, with no cluster, to compare it with a plain reference."""

import pyarrow as pa
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st

from engine.core.conf import SparkConf
from engine.sql.builtins import apply
from engine.sql.conf import RuntimeConfig
from engine.sql.execution import database
from engine.sql.execution.expression_sql import to_sql
from engine.sql.expressions.typed import Attribute
from engine.sql.values.layout import arrow_type


@pytest.fixture(scope="module", autouse=True)
def default_settings():
    """A module that imports this has the settings of a new session."""
    RuntimeConfig(SparkConf()).take_effect()


def examples(count):
    """Each example is a whole column, so few are needed. Shrinking one would take a query for each step."""
    phases = [Phase.explicit, Phase.generate]
    return settings(max_examples=count, derandomize=True, deadline=None, database=None, phases=phases)


def columns_of(values):
    return st.lists(values, min_size=8, max_size=25).map(lambda column: [*column[:3], None, *column[3:], None])


class Column(Attribute):
    def __init__(self, values, kind):
        super().__init__("column", kind)
        self.values = values


def computed(name, *arguments):
    """The function's value in each row. An argument is a `Column` or a literal."""
    columns = [argument for argument in arguments if isinstance(argument, Column)]
    table = pa.table({to_sql(column): pa.array(column.values, arrow_type(column.type)) for column in columns})
    call = apply(name, *arguments)
    batches = database.run(f"SELECT {to_sql(call)} FROM given", {"given": table}, database.helpers_in([call]))
    return [value for batch in batches for value in batch.column(0).to_pylist()]


def for_each(reference, *columns):
    """The reference's value in each row. Any NULL gives NULL."""
    return [None if None in row else reference(*row) for row in zip(*columns)]
