"""Reduces a trace of any length to the fixed number of points that the figure draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from launchplot.timeline.account.attribution import Account
from launchplot.timeline.account.findings import Findings
from launchplot.timeline.formats.trace import NONE, Flags, Ints
from launchplot.timeline.intervals import Intervals, equal_parts, union
from launchplot.timeline.summary.breakdown import gpu_labels, stream_labels

POINTS = 500
MAX_STREAMS = 6
MAX_LANES = 4  # for threads, and for devices
MIN_RANGE_SHARE = 0.02
MAX_RANGE_LEVELS = 3

LAUNCHING = "queuing work"
BLOCKED = "blocked by a full queue"
SYNCHRONISING = "synchronising"
OTHER_CALLS = "other CUDA calls"


@dataclass(frozen=True)
class Lane:
    label: str
    shares: dict[str, NDArray[np.float64]]  # for each state, its share of each part of the span


@dataclass(frozen=True)
class Curve:
    """A stream's outstanding operations in each part of the span."""

    label: str
    peaks: Ints
    means: NDArray[np.float64]


@dataclass(frozen=True)
class Bar:
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Lanes:
    """Times count from the start of the whole span, as --from-ms does."""

    edges: Ints
    curves: list[Curve]
    ranges: list[list[Bar]]  # by level
    lanes: list[Lane]
    hidden: int  # streams, threads and devices that did not fit


def lay_out(findings: Findings, accounts: list[Account], shown: int) -> Lanes:
    timeline, time = findings.timeline, findings.window.time
    start, end = int(time.start[0]), int(time.end[-1])
    edges = equal_parts(start, end, min(POINTS, end - start))
    labels, gpus = stream_labels(timeline.trace), gpu_labels(timeline.trace.gpus)
    queues = sorted(findings.queues.items(), key=lambda item: -item[1].peak)
    queued = np.bincount(timeline.calls.thread[timeline.operations.call])
    threads = np.argsort(-queued, kind="stable")[: np.count_nonzero(queued)]
    devices = sorted(range(len(accounts)), key=lambda index: index != shown)
    return Lanes(
        edges=edges - timeline.start,
        curves=[
            Curve(labels[stream], queue.peaks(edges), queue.means(edges))
            for stream, queue in queues[:MAX_STREAMS]
        ],
        ranges=_ranges(findings, start, end),
        lanes=_threads(findings, threads, edges)
        + [
            _lane(gpus[findings.devices[index].gpu], edges, accounts[index].time)
            for index in devices[:MAX_LANES]
        ],
        hidden=len(queues[MAX_STREAMS:]) + len(threads[MAX_LANES:]) + len(devices[MAX_LANES:]),
    )


def _lane(label: str, edges: Ints, states: Mapping[Any, Intervals]) -> Lane:
    widths = np.diff(edges)
    return Lane(
        label, {str(name): np.diff(time.before(edges)) / widths for name, time in states.items()}
    )


def _threads(findings: Findings, feeding: Ints, edges: Ints) -> list[Lane]:
    """Lanes for the first few of the threads that queue work."""
    timeline = findings.timeline
    calls, threads = timeline.calls, timeline.trace.threads
    blocked, waiting = findings.blocking.blocked, findings.synchronising.calls
    queuing: Flags = (findings.blocking.stream != NONE) & ~blocked & ~waiting
    other = ~(queuing | blocked | waiting)
    states = {LAUNCHING: queuing, BLOCKED: blocked, SYNCHRONISING: waiting, OTHER_CALLS: other}
    several = len({threads[index].process for index in feeding}) > 1
    lanes = []
    for index in feeding[:MAX_LANES]:
        thread, rows = threads[index], np.flatnonzero(calls.thread == index)
        label = (f"pid {thread.pid}\n" if several else "host\n") + f"thread {thread.id}"
        chosen = {name: rows[flags[rows]] for name, flags in states.items()}
        spans = {name: union(calls.start[own], calls.end[own]) for name, own in chosen.items()}
        spans[OTHER_CALLS] -= spans[SYNCHRONISING]  # Polling is one wait made of many calls.
        lanes.append(_lane(label, edges, spans))
    return lanes


def _ranges(findings: Findings, first: int, last: int) -> list[list[Bar]]:
    """The ranges that are wide enough to see, each on the first level with room for it."""
    timeline, ranges = findings.timeline, findings.timeline.trace.ranges
    start, end = (
        np.clip(edge, first, last) - timeline.start for edge in (ranges.start, ranges.end)
    )
    wide = np.flatnonzero(end - start >= MIN_RANGE_SHARE * (last - first))
    levels: list[list[Bar]] = [[] for _ in range(MAX_RANGE_LEVELS)]
    for row in wide[np.lexsort((-ranges.end[wide], ranges.start[wide]))]:
        bar = Bar(timeline.trace.names[ranges.name[row]], int(start[row]), int(end[row]))
        for level in levels:
            if not level or level[-1].end <= bar.start:
                level.append(bar)
                break
    return [level for level in levels if level]
