"""Joins each call to its work on the device, by process and correlation id."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from launchplot.timeline.formats.trace import NONE, Calls, Flags, Ints, Kind, Trace, take
from launchplot.timeline.intervals import groups

GRAPH_LAUNCH = "GraphLaunch"
LAUNCHES = rf"Launch(Cooperative)?Kernel|{GRAPH_LAUNCH}"
QUEUES_WORK = rf"{LAUNCHES}|Memcpy|Memset"


@dataclass(frozen=True)
class Operations:
    """One row for each call that queued work. A graph's nodes make one operation together."""

    call: Ints  # index into Timeline.calls, ascending
    work: Ints  # index into Trace.work: its first piece
    returned: Ints  # when that call returned
    start: Ints
    end: Ints
    stream: Ints
    kind: Ints


@dataclass(frozen=True)
class Timeline:
    trace: Trace  # with only the outermost calls, sorted by thread and then by start
    operations: Operations
    operation_of_call: Ints  # NONE for a call that queued nothing
    operation_of_work: Ints  # NONE for work whose call was not captured
    end: int  # the last completion
    has_graph_loops: bool  # some work was joined to a graph's launch by its time alone

    @property
    def calls(self) -> Calls:
        return self.trace.calls

    @property
    def process_of_call(self) -> Ints:
        return self.trace.process_of_threads()[self.calls.thread]

    @cached_property
    def start(self) -> int:
        """When the first call that queues work began."""
        return int(self.calls.start[self.operations.call].min())

    @property
    def lacks_call(self) -> Flags:
        """The work whose call is missing. A page migration has none to miss."""
        lacks: Flags = (self.operation_of_work == NONE) & (self.trace.work.kind != Kind.MIGRATION)
        return lacks

    @cached_property
    def latest_operation(self) -> Ints:
        """For each call, its own operation or else the last that its thread queued, or NONE."""
        latest = np.maximum.accumulate(self.operation_of_call)
        thread = self.calls.thread
        return np.where(thread[self.operations.call[latest]] == thread, latest, NONE)

    @cached_property
    def gpu_of_operation(self) -> Ints:
        return self.trace.gpu_of_streams()[self.operations.stream]

    def named(self, pattern: str) -> Flags:
        """The calls whose API name contains a match of the pattern."""
        return self.trace.matching(self.calls.name, pattern)


def join(trace: Trace) -> Timeline:
    raw, work = trace.calls, trace.work
    # Of calls that start together, the longest comes first, so that it can enclose the others.
    order = np.lexsort((raw.driver, -raw.end, raw.start, raw.thread))
    outermost = _outermost(raw, order)
    calls = take(raw, order[outermost])
    outer_of = np.empty_like(order)
    outer_of[order] = np.cumsum(outermost) - 1

    thread_process = trace.process_of_threads()
    stream_process = np.array([stream.process for stream in trace.streams], dtype=np.int64)
    call_of_work = np.full(len(work.start), NONE, dtype=np.int32)
    calls_by_process, has_loops = dict(groups(thread_process[raw.thread])), False
    for process, rows in groups(stream_process[work.stream]):
        if process in calls_by_process:
            found = _look_up(raw, calls_by_process[process], work.correlation[rows])
            has_loops |= _join_graph_loops(trace, calls_by_process[process], rows, found)
            call_of_work[rows] = np.where(found == NONE, NONE, outer_of[found])

    operations = _operations(trace, calls, call_of_work)
    operation_of_call = np.full(len(calls.start) + 1, NONE, dtype=np.int32)
    operation_of_call[operations.call] = np.arange(len(operations.call))
    joined, end = replace(trace, calls=calls), int(work.end.max())
    operation_of_work = operation_of_call[call_of_work]
    return Timeline(joined, operations, operation_of_call[:-1], operation_of_work, end, has_loops)


def _join_graph_loops(trace: Trace, calls: Ints, work: Ints, found: Ints) -> bool:
    """Fills `found` in for the body of a WHILE or IF node, whose records have no correlation id.

    Each goes to the last graph that its process launched. With several GPUs that could be wrong.
    """
    bare = np.flatnonzero(trace.work.correlation[work] <= 0)
    bare = bare[trace.work.kind[work[bare]] != Kind.MIGRATION]
    if not len(bare) or len(np.unique(trace.gpu_of_streams()[trace.work.stream[work]])) > 1:
        return False
    graphs = calls[trace.matching(trace.calls.name[calls], GRAPH_LAUNCH)]
    graphs = graphs[np.argsort(trace.calls.start[graphs], kind="stable")]
    launched = np.searchsorted(trace.calls.start[graphs], trace.work.start[work[bare]], "right")
    found[bare] = np.append(NONE, graphs)[launched]
    return bool(launched.any())


def _outermost(calls: Calls, order: Ints) -> Flags:
    """False for a driver call inside another call, and for a second record of the same call."""
    outermost = np.ones(len(order), dtype=np.bool_)
    for _, positions in groups(calls.thread[order]):
        rows = order[positions]
        end, correlation = calls.end[rows], calls.correlation[rows]
        reach = np.maximum.accumulate(end)[:-1]
        enclosed = (end[1:] <= reach) & (calls.start[rows[1:]] < reach)
        repeated = (correlation[1:] == correlation[:-1]) & (correlation[1:] > 0)
        outermost[positions[1:]] = ~(enclosed & (repeated | (calls.driver[rows[1:]] == 1)))
    return outermost


def _look_up(calls: Calls, rows: Ints, correlations: Ints) -> Ints:
    """The call among `rows` that carries each correlation id; the longest, if several do."""
    rows = rows[np.lexsort((calls.start[rows] - calls.end[rows], calls.correlation[rows]))]
    ids = calls.correlation[rows]
    position = np.minimum(np.searchsorted(ids, correlations), len(ids) - 1)
    return np.where((ids[position] == correlations) & (correlations > 0), rows[position], NONE)


def _operations(trace: Trace, calls: Calls, call_of_work: Ints) -> Operations:
    work = trace.work
    rows = np.flatnonzero(call_of_work != NONE)
    rows = rows[np.lexsort((work.start[rows], call_of_work[rows]))]
    heads = np.flatnonzero(np.diff(call_of_work[rows], prepend=NONE))
    first = rows[heads]
    call = call_of_work[first]
    graph = trace.matching(calls.name[call], GRAPH_LAUNCH)
    return Operations(
        call=call,
        work=first.astype(np.int32),
        returned=calls.end[call],
        start=work.start[first],
        end=np.maximum.reduceat(work.end[rows], heads),
        stream=work.stream[first],
        kind=np.where(graph, Kind.GRAPH, work.kind[first]).astype(np.int8),
    )
