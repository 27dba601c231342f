"""Finds the calls in which the host waited for the device."""

from dataclasses import dataclass, replace

import numpy as np

from launchplot.timeline.calls.correlation import Timeline
from launchplot.timeline.calls.queues import Queue
from launchplot.timeline.formats.trace import JAX, NONE, Flags, Ints, Kind
from launchplot.timeline.intervals import groups

EXPLICIT = r"(Device|Thread|Ctx|Stream|Event)Synchronize|^jax\."
QUERIES = r"(Stream|Event)Query"
FREES = r"^(cudaFree|cuMemFree|hipFree)(Host|Array)?(_|$)"
ALLOCATES = (
    r"^(cuda|hip)(Malloc|Free|Host(Alloc|Malloc|Free|Register|Unregister))"
    r"|^cuMem(Alloc|Free|Host(Alloc|Register|Unregister)|Create|Release|Map|Unmap|SetAccess"
    r"|Address(Reserve|Free))|^cuArray(3D)?(Create|Destroy)|MemPoolTrimTo"
)
SERIALISED_SHARE = 0.99
SERIALISED_LAUNCHES = 8
LEAST_QUERIES = 3  # An allocator also asks about events, but once about each.


@dataclass(frozen=True)
class Synchronising:
    calls: Flags
    serialised: bool  # a process's launches return only when their kernels have ended


def find_synchronising(timeline: Timeline) -> tuple[Timeline, Synchronising]:
    """A wait can outlast the call that begins it. In the timeline that is returned, it does not."""
    calls, operations = timeline.calls, timeline.operations
    waits = timeline.named(EXPLICIT)

    # "Async" makes no promise for pageable memory, so the times decide.
    plain = (operations.kind == Kind.COPY) & ~timeline.named("Async")[operations.call]
    may_wait = plain | (operations.kind == Kind.PAGEABLE_COPY)
    waits[operations.call[may_wait & (operations.start < operations.returned)]] = True

    frees = np.flatnonzero(timeline.named(FREES))
    process_of_call = timeline.process_of_call
    frees_by_process = dict(groups(process_of_call[frees]))
    serialised = False
    for process, rows in groups(process_of_call[operations.call]):
        if process in frees_by_process:
            own, queue = frees[frees_by_process[process]], Queue.of(operations, rows)
            pending = queue.outstanding(calls.start[own]) > queue.outstanding(calls.end[own])
            waits[own[pending]] = True

        kernels = rows[operations.kind[rows] == Kind.KERNEL]
        outlasted = kernels[operations.end[kernels] <= operations.returned[kernels]]
        # A device clock that runs behind the host's also ends kernels early, but starts them
        # before their calls.
        outlasted = outlasted[
            operations.start[outlasted] >= calls.start[operations.call[outlasted]]
        ]
        if len(outlasted) >= max(SERIALISED_SHARE * len(kernels), SERIALISED_LAUNCHES):
            waits[operations.call[outlasted]] = serialised = True

    longer = [*_polling(timeline, waits), *_read_backs(timeline, waits)]
    if longer:
        end = calls.end.copy()
        for rows, until in longer:
            waits[rows], end[rows] = True, np.maximum(end[rows], until)
        timeline = replace(timeline, trace=replace(timeline.trace, calls=replace(calls, end=end)))
    return timeline, Synchronising(waits, serialised)


def _polling(timeline: Timeline, waits: Flags) -> list[tuple[Ints, Ints]]:
    """The first query and the end of each run of queries that went on until some work ended."""
    calls, operations = timeline.calls, timeline.operations
    queries = np.flatnonzero(timeline.named(QUERIES))
    if len(queries) < LEAST_QUERIES:
        return []
    others = np.cumsum(waits | (timeline.operation_of_call != NONE))[queries]
    is_head = np.append(True, (np.diff(others) != 0) | (np.diff(calls.thread[queries]) != 0))
    run, heads = np.cumsum(is_head) - 1, np.flatnonzero(is_head)
    tails = np.append(heads[1:], len(queries)) - 1
    start, end = calls.start[queries], calls.end[queries]

    # The last completion in each run, or so soon after it that the clocks may disagree.
    slack = (end[tails] - start[heads]) // (tails - heads + 1)
    done, process = np.zeros_like(slack), timeline.trace.process_of_threads()
    by_process = dict(groups(process[calls.thread[operations.call]]))
    for owner, own in groups(process[calls.thread[queries[heads]]]):
        ends = np.append(0, np.sort(operations.end[by_process.get(owner, own[:0])]))
        done[own] = ends[np.searchsorted(ends[1:], (end[tails] + slack)[own], side="right")]

    early = np.bincount(run[start < done[run]], minlength=len(heads))
    last = heads + np.maximum(early - 1, 0)
    # A long silence after the last query that came too early is other work, not more polling.
    patience = end[last] + (start[last] - start[heads])
    polled = (early > 1) & (tails - heads + 1 >= LEAST_QUERIES) & (done <= patience)
    until = np.minimum(end[np.minimum(last + 1, tails)], patience)
    return [(queries[heads[polled]], until[polled])] if polled.any() else []


def _read_backs(timeline: Timeline, waits: Flags) -> list[tuple[Ints, Ints]]:
    """XLA copies the condition of a loop to the host, and waits in a call that JAX leaves out."""
    if timeline.trace.format != JAX:
        return []
    calls, operations = timeline.calls, timeline.operations
    copies = np.flatnonzero((timeline.named("DtoH") & ~waits)[operations.call][:-1])
    own, following = operations.call[copies], operations.call[copies + 1]
    held = (calls.thread[own] == calls.thread[following]) & (
        calls.start[following] >= operations.end[copies]
    )
    return [(own[held], operations.end[copies[held]])]
