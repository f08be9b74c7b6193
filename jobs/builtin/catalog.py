"""The built-in applications and their parameters, from which both the forms and the API's schemas are made."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Header = Annotated[
    Literal["detect", "yes", "no"], Field(title="Header row", description="Whether the file names its columns.")
]
Rounds = Annotated[int, Field(ge=1, le=10_000, title="Round limit", description="Stop after this many rounds.")]
ColumnNames = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class PageRankParameters(Parameters):
    damping: float = Field(0.85, ge=0, le=1, description="The chance of following a link rather than jumping.")
    tolerance: float = Field(1e-7, ge=0, description="Stop when the ranks move less than this, in total.")
    max_rounds: Rounds = 1000
    repeated_edges: Literal["count", "ignore"] = Field(
        "count", title="Repeated edges", description="Whether an edge listed twice carries twice the rank."
    )
    header: Header = "detect"


class KMeansParameters(Parameters):
    k: int = Field(3, ge=1, le=1000, title="Clusters (k)", description="How many centres to find.")
    columns: ColumnNames = Field("", description="Names or numbers, with commas between. Empty for all numeric ones.")
    seeding: Literal["k-means||", "random", "first"] = Field(
        "k-means||", description="Start from spread-out points, random ones, or the first k rows."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same start.")
    tolerance: float = Field(1e-4, ge=0, description="Stop when no centre moves further than this.")
    max_rounds: Rounds = 300
    header: Header = "detect"


class LogisticRegressionParameters(Parameters):
    label: ColumnNames = Field("", description="The column to predict, by name or number. Empty for the last.")
    columns: ColumnNames = Field("", description="The features, with commas between. Empty for all other numeric ones.")
    regularization: float = Field(0.0, ge=0, le=1e12, description="λ, the strength of the L2 penalty.")
    tolerance: float = Field(1e-7, ge=0, description="Stop when every slope of the loss is less than this.")
    max_rounds: Rounds = 500
    header: Header = "detect"


@dataclass(frozen=True)
class BuiltIn:
    name: str
    title: str
    description: str
    takes: str
    example: str
    parameters: type[Parameters]


CATALOG = {
    application.name: application
    for application in (
        BuiltIn(
            "pagerank",
            "PageRank",
            "Rank a graph's vertices by the links that lead to them.",
            "An edge list: a source and a target on each line, as numbers or names.",
            "home about\nhome blog\nblog home",
            PageRankParameters,
        ),
        BuiltIn(
            "kmeans",
            "k-means",
            "Find k clusters in a table of points.",
            "A CSV file with one point on each row.",
            "height,weight\n1.62,54\n1.85,91",
            KMeansParameters,
        ),
        BuiltIn(
            "logistic_regression",
            "Logistic regression",
            "Learn to predict a label from numbers.",
            "A CSV file with features and a label, which may be text.",
            "hours,sleep,result\n2.5,6,fail\n8,7.5,pass",
            LogisticRegressionParameters,
        ),
    )
}
