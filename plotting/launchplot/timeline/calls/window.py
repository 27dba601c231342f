"""Chooses the part of a trace that is analysed, and finds the steps in it."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from launchplot.errors import InputError
from launchplot.text import printable, shorten
from launchplot.timeline.calls.correlation import Timeline
from launchplot.timeline.formats.trace import NONE, PROFILER_STEP, Flags, Ints, Trace
from launchplot.timeline.intervals import Intervals, between, groups, outermost, union
from launchplot.units import format_time

LISTED_NAMES = 6

STEP = re.compile(
    rf"({PROFILER_STEP}|(?i:(?:train(?:ing)?[ _-]?)?(?:step|iter(?:ation)?|batch)))[ _#:=-]*\d*"
)
WHOLE_SHARE, SMALLEST_PART = 0.95, 0.01  # of a step


@dataclass(frozen=True)
class Selection:
    """Times count from the start of the whole span, or if negative, back from its end."""

    range: str | None = None
    from_ns: int | None = None
    to_ns: int | None = None

    @property
    def is_all(self) -> bool:
        return self == Selection()


@dataclass(frozen=True)
class Window:
    selection: Selection
    time: Intervals
    calls: Flags
    work: Flags

    def host_start(self, timeline: Timeline) -> int:
        """The span begins at the first launch, but the step that makes it began earlier."""
        if self.time.start[0] > timeline.start:
            return timeline.start
        ranges = timeline.trace.ranges
        rows = np.flatnonzero((ranges.start < timeline.start) & (ranges.end > timeline.start))
        steps = rows[timeline.trace.matching(ranges.name[rows], f"^{STEP.pattern}$")]
        return int(ranges.start[steps].min(initial=timeline.start))


def folded(name: str) -> str:
    """The name that all of the profiler's steps share."""
    return PROFILER_STEP if name.startswith(f"{PROFILER_STEP}#") else name


def ranges_named(trace: Trace, name: str) -> Ints:
    pattern = rf"^{re.escape(name)}{'(#.*)?' * (name == PROFILER_STEP)}$"
    return np.flatnonzero(trace.matching(trace.ranges.name, pattern))


def find_window(timeline: Timeline, selection: Selection, path: Path) -> Window:
    calls, work = timeline.calls, timeline.trace.work
    time = between(timeline.start, timeline.end)
    in_calls, in_work = np.ones(len(calls.start), np.bool_), np.ones(len(work.start), np.bool_)
    if selection.range is not None:
        stretches, in_calls = _range(timeline, printable(selection.range), path)
        time &= stretches
        in_work = np.append(in_calls[timeline.operations.call], False)[timeline.operation_of_work]
        in_work |= (timeline.operation_of_work == NONE) & time.holds(work.start)
    if selection.from_ns is not None or selection.to_ns is not None:
        span = timeline.end - timeline.start
        start, end = (
            timeline.start + min(max(offset + span * (offset < 0), 0), span)
            for offset in (
                selection.from_ns or 0,
                span if selection.to_ns is None else selection.to_ns,
            )
        )
        time &= between(start, end)
        in_calls &= (calls.start >= start) & (calls.start < end)
        in_work &= (work.end > start) & (work.start < end)
    if not time.total or not in_work.any():
        raise InputError(
            f"{path}: no GPU work in the part that --range, --from-ms and --to-ms leave; "
            f"the whole span is {format_time(timeline.end - timeline.start)}"
        )
    return Window(selection, time, in_calls, in_work)


def on_device(timeline: Timeline, operations: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Moves stretches of the host's time to where the device worked on what they queued.

    A host that runs ahead opens a range while the device is still at work on the one before.
    """
    queued = timeline.calls.start[timeline.operations.call[operations]]
    order = np.argsort(queued, kind="stable")
    queued, operations = queued[order], operations[order]
    earliest, latest = np.iinfo(np.int64).min, np.iinfo(np.int64).max
    done = np.append(earliest, np.maximum.accumulate(timeline.operations.end[operations]))
    begins = np.append(timeline.operations.start[operations], latest)
    first, last = np.searchsorted(queued, start), np.searchsorted(queued, end)
    since = np.maximum(start, np.minimum(done[first], begins[first]))
    return since, np.maximum(since, np.maximum(end, done[last]))


def _range(timeline: Timeline, name: str, path: Path) -> tuple[Intervals, Flags]:
    """The range's time, and all that its process called while it was open."""
    trace, calls = timeline.trace, timeline.calls
    ranges, rows = trace.ranges, ranges_named(trace, name)
    if not len(rows):
        raise InputError(f"{path}: no range is named {name!r}; {_names_on_offer(trace, name)}")
    calls_by_process = dict(groups(timeline.process_of_call))
    inside = np.zeros(len(calls.start), dtype=np.bool_)
    edges = [np.empty((2, 0), dtype=np.int64)]
    for process, own in groups(trace.process_of_threads()[ranges.thread[rows]]):
        if process in calls_by_process:
            start, end = ranges.start[rows[own]], ranges.end[rows[own]]
            made = calls_by_process[process]
            inside[made] = union(start, end).holds(calls.start[made])
            operations = timeline.operation_of_call[made]
            edges.append(np.array(on_device(timeline, operations[operations != NONE], start, end)))
    return union(*np.concatenate(edges, axis=1)), inside


def _names_on_offer(trace: Trace, wanted: str) -> str:
    names = list(dict.fromkeys(folded(trace.names[each]) for each in np.unique(trace.ranges.name)))
    if not names:
        return "the trace has no ranges, but --from-ms and --to-ms choose a part by time"
    offered = difflib.get_close_matches(wanted, names[:10_000]) or names[:LISTED_NAMES]
    listed = ", ".join(repr(shorten(name, 40)) for name in offered)
    return f"the trace has {listed}" + " and others" * (len(names) > len(offered))


@dataclass(frozen=True)
class Steps:
    name: str
    count: float  # a step that the window cuts counts in part
    time: Intervals  # of the steps that are whole, or of all where none is
    steps_in_time: float


def find_steps(timeline: Timeline, window: Window, operations: Ints) -> Steps | None:
    """The profiler's steps, or else ranges named like steps, or else the repeats of --range."""
    trace, ranges = timeline.trace, timeline.trace.ranges
    if not len(operations):
        return None
    # Ranks that share a GPU take their steps together, so one of them stands for all.
    process_of_thread = trace.process_of_threads()
    process = process_of_thread[timeline.calls.thread[timeline.operations.call[operations]]]
    main, own = max(groups(process), key=lambda group: len(group[1]))
    operations = operations[own]

    families: dict[str, list[Ints]] = {PROFILER_STEP: []}
    named = np.flatnonzero(trace.matching(ranges.name, f"^{STEP.pattern}$"))
    for name, rows in groups(ranges.name[named]):
        families.setdefault(STEP.sub(r"\1", trace.names[name]), []).append(named[rows])
    if window.selection.range is not None:
        chosen = printable(window.selection.range)
        families.setdefault(chosen, [ranges_named(trace, chosen)])
    for family, parts in families.items():
        if parts:
            rows = np.concatenate(parts)
            rows = rows[process_of_thread[ranges.thread[rows]] == main]
            if steps := _as_steps(timeline, window, operations, family, rows):
                return steps
    return None


def _as_steps(
    timeline: Timeline, window: Window, operations: Ints, name: str, rows: Ints
) -> Steps | None:
    """None unless the ranges queue most of the work: an optimiser's "step" is not the loop's."""
    ranges = timeline.trace.ranges
    rows = rows[np.lexsort((-ranges.end[rows], ranges.start[rows]))]
    rows = rows[outermost(ranges.end[rows])]
    start, end = ranges.start[rows], ranges.end[rows]
    calls = timeline.operations.call[operations]
    queued = np.sort(timeline.calls.start[calls[window.calls[calls]]])
    most = 2 * union(start, end).holds(queued).sum() > len(queued)
    if name != PROFILER_STEP and (len(rows) < 2 or not most):
        return None
    every = np.sort(timeline.calls.start[calls])
    has_work = np.searchsorted(every, start) < np.searchsorted(every, end)
    start, end = start[has_work], end[has_work]
    since, until = on_device(timeline, operations, start, end)
    length = np.maximum(until - since, 1)
    in_span = np.minimum(until, timeline.end) - np.maximum(since, timeline.start)
    if window.selection.range is None:
        part = window.time.within(since, until) / np.maximum(in_span, 1)
    else:
        part = 1.0 * (np.searchsorted(queued, start) < np.searchsorted(queued, end))
    # The span begins at the first launch, and so can lack the first step's wait for its input.
    whole = part * in_span >= WHOLE_SHARE * length
    if not whole.any():
        whole = part > 0
    if part.sum() < SMALLEST_PART:
        return None
    time = union(since[whole], until[whole]) & window.time
    return Steps(name, round(float(part.sum()), 3), time, float(part[whole].sum()))
