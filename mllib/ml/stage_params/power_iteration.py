"""The parameters of power iteration clustering."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, integer, text


class PowerIterationClusteringParams(BuiltInStage):
    """The parameters of `PowerIterationClustering`."""

    srcCol = text("the column of each edge's first vertex", default="src")
    dstCol = text("the column of each edge's second vertex", default="dst")
    weightCol = text("the column of the rows' weights")
    k = integer("the number of clusters", default=2, at_least=2)
    maxIter = integer("the largest number of iterations", default=20, at_least=0)
    initMode = choice("what each vertex's value starts as", ["random", "degree"], default="random")

    @sets_params
    def __init__(
        self,
        *,
        srcCol: str = "src",
        dstCol: str = "dst",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 20,
        initMode: str = "random",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        srcCol: str = "src",
        dstCol: str = "dst",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 20,
        initMode: str = "random",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getSrcCol(self) -> str:
        """The column of each edge's first vertex."""
        return self.getOrDefault(self.srcCol)

    def setSrcCol(self, value: str) -> Self:
        """Set the column of each edge's first vertex."""
        return self._set(srcCol=value)

    def getDstCol(self) -> str:
        """The column of each edge's second vertex."""
        return self.getOrDefault(self.dstCol)

    def setDstCol(self, value: str) -> Self:
        """Set the column of each edge's second vertex."""
        return self._set(dstCol=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getK(self) -> int:
        """The number of clusters."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set the number of clusters."""
        return self._set(k=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getInitMode(self) -> str:
        """What each vertex's value starts as."""
        return self.getOrDefault(self.initMode)

    def setInitMode(self, value: str) -> Self:
        """Set what each vertex's value starts as."""
        return self._set(initMode=value)
