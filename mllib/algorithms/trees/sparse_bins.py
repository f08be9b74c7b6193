"""The bins of sparse points, such as hashed words. Only the values that are stored are binned and counted."""

from __future__ import annotations

from typing import Any

import numpy as np


class SparseBins:
    """It stands in for an array with a row for each feature and a column for each point."""

    def __init__(self, rows: Any, thresholds: np.ndarray) -> None:
        """`rows` is a sparse matrix by rows. `thresholds` has a row for each of those, filled out with infinity."""
        rows.sort_indices()
        self.shape: tuple[int, int] = rows.shape
        self.zero_bins = (thresholds < 0).sum(axis=1)
        self._starts, self._points = rows.indptr, rows.indices
        row_of_entry = np.repeat(np.arange(self.shape[0]), np.diff(rows.indptr))
        self._bins = np.zeros(
            rows.nnz + 1, np.min_scalar_type(thresholds.shape[1])
        )  # one more, for a search that fails
        for column in thresholds.T:
            self._bins[:-1] += rows.data > column[row_of_entry]
        self._places = np.append(row_of_entry * self.shape[1] + rows.indices, np.iinfo(np.int64).max)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows_and_points: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        rows, points = rows_and_points
        places = rows * self.shape[1] + points
        found = np.searchsorted(self._places, places)
        return np.where(self._places[found] == places, self._bins[found], self.zero_bins[rows])

    def stored_in(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each value that these rows store: which of them it is in, its point, and its bin."""
        lengths = self._starts[rows + 1] - self._starts[rows]
        entries = np.arange(lengths.sum()) + np.repeat(self._starts[rows] - (lengths.cumsum() - lengths), lengths)
        return np.repeat(np.arange(len(rows)), lengths), self._points[entries], self._bins[entries]
