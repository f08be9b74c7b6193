"""The list of built-in applications, with what the pages and the API say about each."""

from dataclasses import dataclass
from typing import Literal

from engine.tables.options import ReadOptions
from jobs.builtin.examples import EXAMPLES, Example
from jobs.builtin.inputs.file_kinds import may_hold_a_table, may_hold_text
from jobs.builtin.parameters import (
    ComponentsParameters,
    FairPoolsParameters,
    KMeansParameters,
    LateEventsParameters,
    LineageParameters,
    LogisticRegressionParameters,
    PageRankParameters,
    Parameters,
    PickModelParameters,
    PredictParameters,
    ShortestPathsParameters,
    SkewParameters,
    SqlParameters,
    StreamingParameters,
    TrianglesParameters,
    WhySparkParameters,
    WordCountParameters,
)

Shelf = Literal["Graphs", "Tables and text", "Streams", "How the cluster works"]
_EDGE_LIST = "An edge list: a source and a target on each line, as numbers or names."
_LINKS = "home about\nhome blog\nblog home"
_WORDS = "a spark lights the kindling\nthe kindling lights the log"


@dataclass(frozen=True)
class BuiltIn:
    name: str  # also the name of its module in `jobs.builtin.apps`, but for `event_log`
    title: str
    description: str
    shelf: Shelf | None  # its place on the home page
    takes: str  # what kind of file it reads, or empty if it reads none
    example: str  # a few lines of such a file
    parameters: type[Parameters]
    knobs: tuple[str, ...]  # the parameters that its lesson offers to vary
    takes_words: bool = False  # whether a column of text may be a feature
    reads_lines: bool = False  # whether it takes any text, and not a table
    has_preview: bool = True  # whether the form shows the start of its file

    @property
    def reading_parameters(self) -> list[str]:
        """The names of the parameters that say how its file is read."""
        return [name for name in ReadOptions._fields if name in self.parameters.model_fields]

    @property
    def own_parameters(self) -> list[str]:
        """The names of the other parameters, which its algorithm takes."""
        return [name for name in self.parameters.model_fields if name not in ReadOptions._fields]

    def may_read(self, name: str) -> bool:
        """Whether a file of that name, in a directory or in a list of files, is one for it."""
        if not self.has_preview:  # Spark's logs have no extension
            return True
        return may_hold_text(name) if self.reads_lines else may_hold_a_table(name)

    @property
    def examples(self) -> dict[str, Example]:
        return EXAMPLES.get(self.name, {})


_APPLICATIONS = (
    BuiltIn(
        name="pagerank",
        title="PageRank",
        description="Rank a graph's vertices by the links that lead to them.",
        shelf="Graphs",
        takes=_EDGE_LIST,
        example=_LINKS,
        parameters=PageRankParameters,
        knobs=("damping", "dead_ends", "partitions"),
    ),
    BuiltIn(
        name="components",
        title="Components",
        description="Find the parts into which a graph falls.",
        shelf="Graphs",
        takes=_EDGE_LIST,
        example=_LINKS,
        parameters=ComponentsParameters,
        knobs=("links",),
    ),
    BuiltIn(
        name="triangles",
        title="Triangles",
        description="Count the friends of friends who are friends too.",
        shelf="Graphs",
        takes=_EDGE_LIST,
        example=_LINKS,
        parameters=TrianglesParameters,
        knobs=("partitions",),
    ),
    BuiltIn(
        name="shortest_paths",
        title="Shortest paths",
        description="Find how far each vertex is from one of them.",
        shelf="Graphs",
        takes="An edge list: a source, a target and perhaps a length on each line.",
        example="from,to,miles\nLeeds,York,24\nYork,Hull,38",
        parameters=ShortestPathsParameters,
        knobs=("start", "links"),
    ),
    BuiltIn(
        name="kmeans",
        title="k-means",
        description="Find k clusters in a table of points.",
        shelf="Tables and text",
        takes="A table (CSV, Excel, Parquet or JSON) with one point on each row.",
        example="height,weight\n1.62,54\n1.85,91",
        parameters=KMeansParameters,
        knobs=("k", "seeding", "seed", "scale"),
    ),
    BuiltIn(
        name="logistic_regression",
        title="Logistic regression",
        description="Learn to predict a label from numbers.",
        shelf="Tables and text",
        takes="A table (CSV, Excel, Parquet or JSON) with features and a label, which may be text.",
        example="hours,sleep,result\n2.5,6,fail\n8,7.5,pass",
        parameters=LogisticRegressionParameters,
        knobs=("regularization", "held_out"),
    ),
    BuiltIn(
        name="pick_model",
        title="Pick a model",
        description="Cross-validate several models, and rank them.",
        shelf="Tables and text",
        takes="A table (CSV, Excel, Parquet or JSON) with a label. Features may be words, and may have gaps.",
        example="hours,course,result\n2.5,maths,fail\n8,art,pass",
        parameters=PickModelParameters,
        knobs=("folds", "seed"),
        takes_words=True,
    ),
    BuiltIn(
        name="wordcount",
        title="Word count",
        description="Follow words through map, shuffle and reduce.",
        shelf="Tables and text",
        takes="Any text.",
        example=_WORDS,
        parameters=WordCountParameters,
        knobs=("letter_case", "shortest"),
        reads_lines=True,
    ),
    BuiltIn(
        name="streaming_wordcount",
        title="Streaming word count",
        description="Count the words in a sliding window, live.",
        shelf="Streams",
        takes="Any text. Its lines are played as a stream.",
        example=_WORDS,
        parameters=StreamingParameters,
        knobs=("window", "slide", "rate"),
        reads_lines=True,
    ),
    BuiltIn(
        name="late_events",
        title="Late events",
        description="See a watermark close a window, and an event come too late.",
        shelf="Streams",
        takes="",
        example="",
        parameters=LateEventsParameters,
        knobs=("delay", "window"),
    ),
    BuiltIn(
        name="why_spark",
        title="Why Spark exists",
        description="Race one job with and without caching and co-partitioning.",
        shelf="How the cluster works",
        takes=_EDGE_LIST,
        example=_LINKS,
        parameters=WhySparkParameters,
        knobs=("rounds",),
    ),
    BuiltIn(
        name="sql",
        title="SQL",
        description="Ask a question of your files, and see its plan.",
        shelf="Tables and text",
        takes="CSV, Excel, JSON or Parquet. Each file is a table of the same name.",
        example="SELECT town, sum(price)\nFROM sales\nGROUP BY town",
        parameters=SqlParameters,
        knobs=(),
    ),
    BuiltIn(
        name="lineage",
        title="Lose an executor",
        description="Kill a process, and see the lineage rebuild its partitions.",
        shelf="How the cluster works",
        takes="Any text.",
        example=_WORDS,
        parameters=LineageParameters,
        knobs=("partitions",),
        reads_lines=True,
    ),
    BuiltIn(
        name="fair_pools",
        title="Fair pools",
        description="See a short job wait behind a long one, and then not.",
        shelf="How the cluster works",
        takes="",
        example="",
        parameters=FairPoolsParameters,
        knobs=("long_job", "short_job"),
    ),
    BuiltIn(
        name="skew",
        title="Skew",
        description="Join on an uneven key, by a shuffle and by a broadcast.",
        shelf="How the cluster works",
        takes="A table of two columns. The second is the key, of which some values are far commoner than others.",
        example="from,to\nbuyer 1,tea\nbuyer 2,tea\nbuyer 3,soup",
        parameters=SkewParameters,
        knobs=("partitions",),
    ),
    BuiltIn(
        name="predict",
        title="Apply a model",
        description="Give each row of another file its cluster or its prediction.",
        shelf=None,
        takes="A table with the columns that the model was trained on, under the same names. It may have others too.",
        example="hours,sleep\n4,6.5\n7,8",
        parameters=PredictParameters,
        knobs=(),
    ),
    BuiltIn(
        name="event_log",
        title="Read a Spark event log",
        description="See the DAG, stages and tasks of a run on real Spark.",
        shelf=None,
        takes="An event log: plain, in zstd, or as the zip that a history server gives. A path may name its directory.",
        example="# in spark-defaults.conf\nspark.eventLog.enabled true\nspark.eventLog.dir     logs",
        parameters=Parameters,
        knobs=(),
        has_preview=False,
    ),
)
CATALOG = {application.name: application for application in _APPLICATIONS}


def by_shelf() -> dict[Shelf, list[BuiltIn]]:
    shelves: dict[Shelf, list[BuiltIn]] = {}
    for application in _APPLICATIONS:
        if application.shelf:
            shelves.setdefault(application.shelf, []).append(application)
    return shelves
