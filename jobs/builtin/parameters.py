"""The parameters of each built-in application. The forms, the API's schemas and the checks are all made from these.

The first classes say how a file is read, with the fields of `ReadOptions` that apply to text, to cells of text, to
tables of numbers, and to edges with weights. Each application extends one of them with its own.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.tables.options import ENCODINGS

MOST_ROUNDS = 10_000
Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS, title="Round limit", description="Stop after this many rounds.")]
ColumnNames = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]
Missing = Annotated[
    Literal["refuse", "leave out"], Field(title="Missing values", description="What to do with a row that has one.")
]
Source = Annotated[ColumnNames, Field(description="The column that links start from, by name or number.")]
Target = Annotated[ColumnNames, Field(description="The column that they lead to. Empty for the usual one.")]
Partitions = Annotated[int, Field(ge=0, le=64, description="Over how many the graph is spread. 0 to go by its size.")]
Decimal = Annotated[
    Literal["detect", "point", "comma"], Field(title="Decimal mark", description="The other one may group thousands.")
]
Rows = Annotated[
    Literal["write", "skip"], Field(title="rows.csv", description="Whether to write each row again, with its answer.")
]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class TextParameters(Parameters):
    encoding: Literal[("detect", *ENCODINGS)] = Field(  # type: ignore[valid-type]
        "detect", description="How its letters are stored."
    )
    sheet: ColumnNames = Field("", description="Of a workbook. Empty for the first.")


class CellParameters(TextParameters):
    separator: Literal["detect", "comma", "semicolon", "tab", "bar", "space", "arrow"] = Field(
        "detect", description="What stands between the values."
    )
    header: Literal["detect", "yes", "no"] = Field(
        "detect", title="Header row", description="Whether the file names its columns."
    )
    header_line: int = Field(
        0, ge=0, le=100_000, title="Header line", description="Lines above it are skipped. 0 to detect it."
    )
    comment: str = Field(
        "detect",
        pattern=r"^(detect|none|[!#$%&*/;<>@~'|:-]{1,3})$",
        title="Comment mark",
        description="Lines that start with it are skipped: a mark such as # or //, or none.",
    )


class TableParameters(CellParameters):
    decimal: Decimal = "detect"
    totals: Literal["detect", "keep", "leave out"] = Field(
        "detect", title="Row of totals", description="What to do with a row that sums the others."
    )


class WeightedEdgeParameters(CellParameters):
    decimal: Decimal = "detect"


class PageRankParameters(WeightedEdgeParameters):
    damping: float = Field(0.85, ge=0, le=1, description="The chance of following a link rather than jumping.")
    dead_ends: Literal["share", "leak"] = Field(
        "share",
        title="Dead ends",
        description="Whether a vertex with no link out shares its rank, or loses it.",
    )
    tolerance: float = Field(1e-7, ge=0, description="Stop when the ranks move less than this, in total.")
    max_rounds: Rounds = 1000
    repeated_edges: Literal["count", "ignore"] = Field(
        "count", title="Repeated edges", description="Whether an edge listed twice carries twice the rank."
    )
    source: Source = ""
    target: Target = ""
    weight: ColumnNames = Field("", description="A column of numbers, by which a vertex divides its rank.")
    start: ColumnNames = Field("", title="Personalised for", description="A vertex, to which every jump then leads.")
    partitions: Partitions = 0
    missing: Missing = "refuse"


class ComponentsParameters(CellParameters):
    links: Literal["both ways", "one way"] = Field(
        "both ways", description="With one way, each of a component's vertices must reach the others along the arrows."
    )
    source: Source = ""
    target: Target = ""
    partitions: Partitions = 0
    missing: Missing = "refuse"


class TrianglesParameters(CellParameters):
    source: Source = ""
    target: Target = ""
    partitions: Partitions = 0
    missing: Missing = "refuse"


class ShortestPathsParameters(WeightedEdgeParameters):
    start: ColumnNames = Field("", title="From", description="A vertex. Empty for the first in the file.")
    links: Literal["one way", "both ways"] = Field("one way", description="Whether a path may go against an arrow.")
    max_rounds: Rounds = 1000
    source: Source = ""
    target: Target = ""
    weight: ColumnNames = Field("", description="A column with the edges' lengths. Empty to count the edges.")
    partitions: Partitions = 0
    missing: Missing = "refuse"


class KMeansParameters(TableParameters):
    k: int = Field(3, ge=1, le=1000, title="Clusters (k)", description="How many centres to find.")
    columns: ColumnNames = Field("", description="Names or numbers, with commas between. Empty for all numeric ones.")
    scale: bool = Field(False, title="Standardise", description="Give each feature the same say, whatever its units.")
    seeding: Literal["k-means||", "random", "first"] = Field(
        "k-means||", description="Start from spread-out points, random ones, or the first k rows."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same start.")
    tolerance: float = Field(1e-4, ge=0, description="Stop when no centre moves further than this.")
    max_rounds: Rounds = 300
    rows: Rows = "write"
    missing: Missing = "refuse"


class LogisticRegressionParameters(TableParameters):
    label: ColumnNames = Field("", description="The column to predict, by name or number. Empty for the last.")
    columns: ColumnNames = Field("", description="The features, with commas between. Empty for all other numeric ones.")
    regularization: float = Field(0.0, ge=0, le=1e12, description="λ, the strength of the L2 penalty.")
    held_out: float = Field(0.2, ge=0, le=0.9, title="Held out", description="The share of rows kept back to test on.")
    tolerance: float = Field(1e-7, ge=0, description="Stop when every slope of the loss is less than this.")
    max_rounds: Rounds = 500
    rows: Rows = "write"
    missing: Missing = "refuse"


class WordCountParameters(TextParameters):
    letter_case: Literal["ignore", "keep"] = Field(
        "ignore", title="Letter case", description="Whether The and the are one word, or two."
    )
    shortest: int = Field(1, ge=1, le=100, title="Shortest word", description="Shorter words are not counted.")


class StreamingParameters(TextParameters):
    window: int = Field(5, ge=1, le=60, description="How many seconds of lines are counted.")
    slide: int = Field(1, ge=1, le=60, description="How many seconds pass between counts.")
    rate: int = Field(2, ge=1, le=20_000, title="Lines a second", description="How fast the file is played.")
    duration: int = Field(30, ge=1, le=600, description="For how many seconds. The file repeats if need be.")


class LateEventsParameters(Parameters):
    window: int = Field(10, ge=5, le=30, description="How many seconds of events are counted together.")
    delay: int = Field(5, ge=0, le=60, description="By how many seconds the watermark trails the latest event.")


class PickModelParameters(TableParameters):
    label: ColumnNames = Field("", description="The column to predict, by name or number. Empty for the last.")
    columns: ColumnNames = Field("", description="The features, with commas between. Empty for all the others.")
    predict: Literal["detect", "a class", "a number"] = Field("detect", description="What kind of thing the label is.")
    folds: int = Field(3, ge=2, le=10, description="Into how many parts the rows are cut. Each is held out once.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same folds and forests.")
    rows: Rows = "write"


class PredictParameters(TableParameters):
    model: int = Field(0, ge=0, lt=2**31, description="The run that trained it, by its submission's number.")


class LineageParameters(TextParameters):
    partitions: int = Field(6, ge=1, le=12, description="Into how many the text is cut.")


class FairPoolsParameters(Parameters):
    long_job: int = Field(12, ge=4, le=40, title="Long job", description="Its tasks for each slot.")
    short_job: int = Field(2, ge=1, le=10, title="Short job", description="Its tasks for each slot.")


class SkewParameters(CellParameters):
    partitions: int = Field(4, ge=2, le=12, description="How many tasks the join has.")
    source: Source = ""
    target: ColumnNames = Field("", description="The column to join on. Empty for the second.")
    missing: Missing = "refuse"


class WhySparkParameters(CellParameters):
    rounds: int = Field(6, ge=1, le=100, description="How many rounds of PageRank each way runs.")
    source: Source = ""
    target: Target = ""
    missing: Missing = "refuse"


class SqlParameters(TableParameters):
    query: str = Field("", max_length=100_000, description="One SELECT, in Spark's SQL. Shift-Enter runs it.")
    dates: Literal["detect", "day first", "month first"] = Field(
        "detect", description="How to read a date such as 03/04/2025."
    )
