"""Finds the calls in which the host waited for the device."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.calls.correlation import Timeline
from launchplot.timeline.calls.queue_depth import Queue
from launchplot.timeline.formats.trace import Flags, Kind
from launchplot.timeline.intervals import groups

EXPLICIT = r"(Device|Thread|Ctx|Stream|Event)Synchronize"
FREES = r"^(cudaFree|cuMemFree|hipFree)(Host|Array)?(_|$)"
SERIALISED_SHARE = 0.99
SERIALISED_LAUNCHES = 8


@dataclass(frozen=True)
class Synchronising:
    calls: Flags
    serialised: bool  # a process's launches return only when their kernels have ended


def find_synchronising(timeline: Timeline) -> Synchronising:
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
    return Synchronising(waits, serialised)
