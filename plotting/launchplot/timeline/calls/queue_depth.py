"""Counts outstanding operations: each counts from the return of its call to its end."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from launchplot.timeline.calls.correlation import Operations
from launchplot.timeline.formats.trace import Ints
from launchplot.timeline.intervals import groups


@dataclass(frozen=True)
class Queue:
    """When operations entered and left a stream, or a set of streams. Both columns are sorted."""

    entered: Ints
    left: Ints

    @classmethod
    def of(cls, operations: Operations, rows: Ints) -> "Queue":
        entered = operations.returned[rows]
        # Work that ends before its call returns is never outstanding.
        left = np.maximum(operations.end[rows], entered)
        entered.sort()
        left.sort()
        return cls(entered, left)

    def outstanding(self, times: Ints) -> Ints:
        entered = np.searchsorted(self.entered, times, side="right")
        return entered - np.searchsorted(self.left, times, side="right")

    @property
    def peak(self) -> int:
        return int(self.outstanding(self.entered).max())

    def peaks(self, edges: Ints) -> Ints:
        """The highest count between each edge and the next."""
        peaks = self.outstanding(edges[:-1])
        inside = self.entered[(self.entered >= edges[0]) & (self.entered < edges[-1])]
        bins = np.searchsorted(edges, inside, side="right") - 1
        np.maximum.at(peaks, bins, self.outstanding(inside))
        return peaks

    def means(self, edges: Ints) -> NDArray[np.float64]:
        """The count's mean over time between each edge and the next."""
        area = _time_since(self.entered, edges) - _time_since(self.left, edges)
        return np.maximum(np.diff(area), 0) / np.diff(edges)


def _time_since(events: Ints, edges: Ints) -> NDArray[np.float64]:
    """At each edge, the sum of the ages of the events before it."""
    before = np.searchsorted(events, edges)
    sums = np.append(0.0, np.cumsum(events - edges[0], dtype=np.float64))
    ages: NDArray[np.float64] = before * (edges - edges[0]).astype(np.float64) - sums[before]
    return ages


def stream_queues(operations: Operations) -> dict[int, Queue]:
    return {stream: Queue.of(operations, rows) for stream, rows in groups(operations.stream)}
