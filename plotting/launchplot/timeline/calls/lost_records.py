"""Finds where records are missing from the trace, and when the lost work may have run."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.calls.correlation import GRAPH_LAUNCH, LAUNCHES, QUEUES_WORK, Timeline
from launchplot.timeline.calls.waits import ALLOCATES, EXPLICIT, FREES, LEAST_QUERIES, QUERIES
from launchplot.timeline.formats.trace import NONE, Flags, Ints, Kind
from launchplot.timeline.intervals import Intervals, groups, union

SHORTEST_SILENCE_NS = 2_000_000
MISSING_OPERATIONS = 16
MANY_EMPTY_COPIES = 0.25  # of the operations
SLOWEST = 4  # times the usual interval between operations
SLOWEST_RETURN_NS = 100_000  # of a wait, once its work has ended


@dataclass(frozen=True)
class Lost:
    calls: Flags
    in_graphs: Intervals  # the time in which a graph ran on without records
    freeing: Intervals  # the time in frees that may have waited for such a graph
    # For each stretch of `in_graphs`, and each run of calls that are missing themselves:
    gpu: Ints  # that of the nearest operation, or NONE if there is none
    since: Ints
    until: Ints


def find_lost(timeline: Timeline) -> Lost:
    calls, without_work = _without_work(timeline)
    in_graphs = _unrecorded_turns(timeline)
    rows = np.concatenate((without_work, in_graphs, _missing_calls(timeline)), axis=1)
    frees = _frees_after_graphs(timeline)
    freeing = union(timeline.calls.start[frees], timeline.calls.end[frees])
    return Lost(calls, union(*in_graphs[1:]), freeing, *rows)


def _unrecorded_turns(timeline: Timeline) -> Ints:
    """GPU, start and end of each time that a wait for a graph outlasted all recorded work.

    Some tracers record only one turn of a WHILE node.
    """
    trace, calls, operations = timeline.trace, timeline.calls, timeline.operations
    found = [np.empty((3, 0), dtype=np.int64)]
    if not (operations.kind == Kind.GRAPH).any():
        return found[0]
    waits, ended = np.concatenate([find(timeline) for find in _WAYS_TO_WAIT], axis=1)
    order = np.argsort(waits, kind="stable")
    waits, ended = waits[order], ended[order]
    latest = timeline.latest_operation[waits - 1]
    first = (waits > 0) & (calls.thread[waits] == calls.thread[waits - 1]) & (latest != NONE)
    first &= (np.diff(latest, prepend=NONE) != 0) & (operations.kind[latest] == Kind.GRAPH)
    waits, ended, graphs = waits[first], ended[first], latest[first]
    overhead = union(trace.overhead.start, trace.overhead.end)
    process_of_stream = np.array([stream.process for stream in trace.streams], dtype=np.int64)
    for process, own in groups(trace.process_of_threads()[calls.thread[waits]]):
        work = process_of_stream[trace.work.stream] == process
        busy = union(trace.work.start[work], trace.work.end[work])
        graph, until = graphs[own], ended[own]
        since = np.append(timeline.start, busy.end)[np.searchsorted(busy.start, until)]
        since = np.maximum(since, operations.end[graph])
        waiting = np.minimum(np.maximum(since, calls.start[waits[own]]), until)
        late = until - waiting - overhead.within(waiting, until) > SLOWEST_RETURN_NS
        found.append(np.array((timeline.gpu_of_operation[graph], since, until))[:, late])
    return np.concatenate(found, axis=1)


def _synchronisations(timeline: Timeline) -> Ints:
    rows = np.flatnonzero(timeline.named(EXPLICIT))
    return np.array((rows, timeline.calls.end[rows]))


def _blocking_downloads(timeline: Timeline) -> Ints:
    """An upload can be late because the host first stages it."""
    trace, operations = timeline.trace, timeline.operations
    own = trace.matching(trace.work.name[operations.work], "^Memcpy.*D(to|2)H")
    own &= operations.start < operations.returned
    return np.array((operations.call[own], operations.start[own]))


def _polls(timeline: Timeline) -> Ints:
    """The queries after one operation, if they are spread over their time, and not in bursts."""
    queries = np.flatnonzero(timeline.named(QUERIES) & (timeline.latest_operation != NONE))
    start = timeline.calls.start[queries]
    is_head = np.diff(timeline.latest_operation[queries], prepend=NONE) != 0
    heads = np.flatnonzero(is_head)
    longest = np.maximum.reduceat(np.diff(start, prepend=0) * ~is_head, heads)
    last = np.maximum.reduceat(start, heads)
    spread = last - start[heads] > LEAST_QUERIES * longest
    # The work may have ended at any time after the query before the last.
    return np.array((queries[heads], last - longest))[:, spread]


def _frees_after_graphs(timeline: Timeline) -> Ints:
    """Those that are the first to wait after the launch of a graph."""
    is_free = timeline.named(FREES)
    if not is_free.any():
        return np.flatnonzero(is_free)
    rows = np.flatnonzero(is_free | timeline.named(EXPLICIT))
    latest = timeline.latest_operation[rows]
    first = (np.diff(latest, prepend=NONE) != 0) & (latest != NONE)
    frees: Ints = rows[first & is_free[rows] & (timeline.operations.kind[latest] == Kind.GRAPH)]
    return frees


def _slow_frees(timeline: Timeline) -> Ints:
    """A free also takes time of its own, which is judged by the trace's other allocations."""
    calls, frees = timeline.calls, _frees_after_graphs(timeline)
    others = np.setdiff1d(np.flatnonzero(timeline.named(ALLOCATES)), frees)
    length = calls.end[others] - calls.start[others]
    usual = [SLOWEST * int(np.median(length[own])) for _, own in groups(calls.name[others])]
    until = calls.end[frees] - max(usual, default=SHORTEST_SILENCE_NS)
    return np.array((frees, until))[:, until > calls.start[frees]]


# Each gives the calls that begin a wait, and a time until which the GPU must have been at work.
_WAYS_TO_WAIT = _synchronisations, _blocking_downloads, _polls, _slow_frees


def _missing_calls(timeline: Timeline) -> Ints:
    """GPU, start and end of each long silence in which correlation ids went on at their pace.

    A tracer that drops a buffer loses calls with their work. But each call takes an id, recorded
    or not. Some kinds are never recorded, so a small or slow rise shows nothing.
    """
    calls, operations = timeline.calls, timeline.operations
    found = [np.empty((3, 0), dtype=np.int64)]
    for _, rows in groups(timeline.process_of_call):
        rows = rows[calls.correlation[rows] > 0]
        rows = rows[np.argsort(calls.correlation[rows], kind="stable")]
        queuing = np.flatnonzero(timeline.operation_of_call[rows] != NONE)
        if len(queuing) <= MISSING_OPERATIONS:
            continue
        silence = calls.start[rows[1:]] - calls.end[rows[:-1]]
        long = np.flatnonzero(silence[: queuing[-1]] >= SHORTEST_SILENCE_NS)
        rise = calls.correlation[rows[long + 1]] - calls.correlation[rows[long]]
        missing = rise / max(np.median(np.diff(calls.correlation[rows[queuing]])), 1)
        pace = np.median(np.diff(calls.start[rows[queuing]]))
        long = long[(missing >= MISSING_OPERATIONS) & (silence[long] <= SLOWEST * pace * missing)]
        following = timeline.operation_of_call[rows[queuing[np.searchsorted(queuing, long + 1)]]]
        gpu = timeline.gpu_of_operation[following]
        found.append(np.array((gpu, calls.end[rows[long]], operations.start[following])))
    return np.concatenate(found, axis=1)


def _without_work(timeline: Timeline) -> tuple[Flags, Ints]:
    """The calls whose work is lost; and its GPU, and the times between which it may have run."""
    calls, operations = timeline.calls, timeline.operations
    lost = timeline.named(QUEUES_WORK) & (timeline.operation_of_call == NONE)
    if timeline.has_graph_loops:  # A later launch may have been given this one's work.
        lost &= ~timeline.named(GRAPH_LAUNCH)
    # A copy or memset of no bytes leaves no record, so a few without one show no loss.
    launches, damage = timeline.named(LAUNCHES), timeline.trace.damage
    many = np.count_nonzero(lost & ~launches) > MANY_EMPTY_COPIES * len(operations.call)
    if not (many or damage.without_times or damage.overlapping or damage.passed_over):
        lost &= launches
    rows = np.flatnonzero(lost)
    if not len(rows):
        return lost, np.empty((3, 0), dtype=np.int64)
    lost[rows[_captured(timeline, rows)]] = False
    rows = np.flatnonzero(lost)

    # The work ended before its thread's next operation started, and before a wait for it returned.
    following = _next_on_thread(timeline, operations.call, rows)
    until = np.where(following == NONE, timeline.end, operations.start[following])
    waits = np.flatnonzero(timeline.named(r"(Device|Ctx|Stream)Synchronize"))
    wait = _next_on_thread(timeline, waits, rows)
    until = np.minimum(until, np.append(calls.end[waits], timeline.end)[wait])

    nearest = np.where(following == NONE, timeline.latest_operation[rows], following)
    until = np.minimum(until, _next_in_stream(timeline, rows, nearest))
    gpu = np.where(nearest == NONE, NONE, timeline.gpu_of_operation[nearest])
    return lost, np.array((gpu, calls.end[rows], until))


def _next_in_stream(timeline: Timeline, rows: Ints, nearest: Ints) -> Ints:
    """When the work began that any thread queued next in the stream of the nearest operation."""
    calls, operations = timeline.calls, timeline.operations
    start = np.full(len(rows), timeline.end)
    members = dict(groups(operations.stream))
    for stream, positions in groups(np.where(nearest == NONE, NONE, operations.stream[nearest])):
        if stream != NONE:
            queued = calls.start[operations.call[members[stream]]]
            order = np.argsort(queued, kind="stable")
            following = np.searchsorted(queued[order], calls.end[rows[positions]])
            starts = np.append(operations.start[members[stream][order]], timeline.end)
            start[positions] = starts[following]
    return start


def _next_on_thread(timeline: Timeline, among: Ints, rows: Ints) -> Ints:
    """The position in `among` of the next call of each row's thread, or NONE."""
    thread = timeline.calls.thread
    position = np.searchsorted(among, rows)
    return np.where(np.append(thread[among], NONE)[position] == thread[rows], position, NONE)


def _captured(timeline: Timeline, rows: Ints) -> Flags:
    """The calls made while their process was capturing a graph: their work did not run then."""
    start, process = timeline.calls.start, timeline.process_of_call
    marks = np.flatnonzero(timeline.named("Stream(Begin|End)Capture"))
    marks = marks[np.argsort(start[marks], kind="stable")]
    begins = timeline.named("StreamBeginCapture")
    by_process = dict(groups(process[rows]))
    captured = np.zeros(len(rows), dtype=np.bool_)
    for owner, positions in groups(process[marks]):
        own = marks[positions]
        still_open = np.cumsum(np.where(begins[own], 1, -1))
        still_open -= np.minimum(np.minimum.accumulate(still_open), 0)
        until = np.append(start[own[1:]], start.max() + 1)
        capturing = union(start[own][still_open > 0], until[still_open > 0])
        if owner in by_process:
            captured[by_process[owner]] = capturing.holds(start[rows[by_process[owner]]])
    return captured
