"""Sets of time intervals, and the grouping of rows that goes with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from launchplot.timeline.formats.trace import NONE, Flags, Ints

BATCHES, SMALLEST_BATCH = 16, 2**14


@dataclass(frozen=True)
class Intervals:
    """Sorted, disjoint, half-open intervals. Build them with `union`."""

    start: Ints
    end: Ints

    @property
    def total(self) -> int:
        return int((self.end - self.start).sum())

    @cached_property
    def _cumulative(self) -> Ints:
        sums = np.zeros(len(self.start) + 1, dtype=np.int64)
        np.subtract(self.end, self.start, out=sums[1:])
        return np.cumsum(sums, out=sums)

    def before(self, times: Ints) -> Ints:
        """How much of the set lies before each time."""
        if not len(self.start):
            return np.zeros_like(times)
        covered = np.empty(len(times), dtype=np.int64)
        for part in batches(len(times)):
            begun = np.searchsorted(self.start, times[part], side="right")
            ahead = np.where(begun > 0, np.maximum(self.end[begun - 1] - times[part], 0), 0)
            covered[part] = self._cumulative[begun] - ahead
        return covered

    def within(self, start: Ints, end: Ints) -> Ints:
        """How much of the set lies in each of the given intervals."""
        covered = self.before(end)
        covered -= self.before(start)
        return covered

    def time_at(self, amounts: Ints) -> Ints:
        """The inverse of `before`: when so much of the set has gone by."""
        if not len(self.start):
            return np.zeros_like(amounts)
        row = np.searchsorted(self._cumulative[:-1], amounts, side="right") - 1
        times: Ints = self.start[row] + amounts - self._cumulative[row]
        return times

    def holds(self, times: Ints) -> Flags:
        return self.within(times, times + 1) > 0

    @property
    def lengths(self) -> Ints:
        return self.end - self.start

    def where(self, chosen: Flags) -> "Intervals":
        return Intervals(self.start[chosen], self.end[chosen])

    def __or__(self, other: "Intervals") -> "Intervals":
        if not len(self.start) or not len(other.start):
            return self if len(self.start) else other
        return union(np.append(self.start, other.start), np.append(self.end, other.end))

    def __and__(self, other: "Intervals") -> "Intervals":
        if len(other.start) < len(self.start):
            return other & self
        if (
            len(self.start) == 1
            and self.start[0] <= other.start[0]
            and other.end[-1] <= self.end[0]
        ):
            return other  # As the whole span does with most sets. This saves a copy.
        first = np.searchsorted(other.end, self.start, side="right")
        last = np.searchsorted(other.start, self.end, side="left")
        rows, counts = expand(first, last), last - first
        return Intervals(
            np.maximum(self.start.repeat(counts), other.start[rows]),
            np.minimum(self.end.repeat(counts), other.end[rows]),
        )

    def __sub__(self, other: "Intervals") -> "Intervals":
        if not len(self.start) or not len(other.start):
            return self
        return self & other.gaps(int(self.start[0]), int(self.end[-1]))

    def overlap(self, other: "Intervals") -> int:
        return int(self.within(other.start, other.end).sum())

    def gaps(self, start: int, end: int) -> "Intervals":
        """What the set leaves free of one interval."""
        free = Intervals(
            np.clip(np.concatenate(([start], self.end)), start, end),
            np.clip(np.concatenate((self.start, [end])), start, end),
        )
        return free.where(free.end > free.start)


NEVER = Intervals(np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64))


def between(start: int, end: int) -> Intervals:
    return union(np.array([start], dtype=np.int64), np.array([end], dtype=np.int64))


def union(start: Ints, end: Ints) -> Intervals:
    real = end > start
    start, end = np.sort(start[real], kind="stable"), np.sort(end[real], kind="stable")
    if not len(start):
        return Intervals(start, end)
    # With both edges sorted, a gap opens wherever as many intervals have ended as have begun.
    gap = start[1:] > end[:-1]
    return Intervals(start[np.append(True, gap)], end[np.append(gap, True)])


def groups(labels: Ints) -> Iterator[tuple[int, Ints]]:
    """Each label in ascending order, with the rows that carry it in their own order."""
    if not len(labels):
        return
    order = np.argsort(labels, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        yield int(labels[rows[0]]), rows


def expand(first: Ints, last: Ints) -> Ints:
    """The indices of the half-open runs [first, last), one run after another."""
    lengths = last - first
    offsets = np.repeat(first - (np.cumsum(lengths) - lengths), lengths)
    indices: Ints = offsets + np.arange(len(offsets))
    return indices


def equal_parts(start: int, end: int, parts: int) -> Ints:
    """The edges of so many parts. Integers, since a float cannot hold nanoseconds since 1970."""
    edges = [start + (end - start) * part // parts for part in range(parts + 1)]
    return np.array(edges, dtype=np.int64)


def batches(rows: int) -> Iterator[slice]:
    """Cuts a long column into a few parts, so that what is computed from each stays small."""
    size = max(-(-rows // BATCHES), SMALLEST_BATCH)
    return (slice(first, first + size) for first in range(0, rows, size))


def outermost(end: Ints) -> Flags:
    """Of intervals sorted by start, the longest of equals first: those inside no other."""
    flags = np.ones(len(end), dtype=np.bool_)
    flags[1:] = end[1:] > np.maximum.accumulate(end)[:-1]
    return flags


def last_open(start: Ints, end: Ints, times: Ints) -> Ints:
    """Of intervals sorted by start, the last to start that is open at each time, or NONE."""
    found = np.empty(len(times), dtype=np.int32)
    for part in batches(len(times)):
        last = np.searchsorted(start, times[part], side="right") - 1
        found[part] = _last_to_outlast(end, last, times[part])
    return found


def _last_to_outlast(end: Ints, last: Ints, times: Ints) -> Ints:
    """Looks in the pair of rows that holds `last`, then among the earlier pairs in the same way.

    Each level has half the rows, so deep nesting costs no more than shallow.
    """
    found = np.full(len(times), NONE)
    rest = np.flatnonzero(last >= 0)
    for candidate in (last, last & ~1):
        is_open = end[candidate[rest]] > times[rest]
        found[rest[is_open]] = candidate[rest[is_open]]
        rest = rest[~is_open]
    if len(rest):
        pair_end = np.maximum(end[:-1:2], end[1::2])
        pair = _last_to_outlast(pair_end, last[rest] // 2 - 1, times[rest])
        rest, pair = rest[pair != NONE], pair[pair != NONE]
        found[rest] = 2 * pair + (end[2 * pair + 1] > times[rest])
    return found
