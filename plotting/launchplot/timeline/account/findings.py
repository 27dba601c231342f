"""Runs each search over a trace, and holds the results for every call, stream and device."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from launchplot.errors import InputError
from launchplot.text import counted
from launchplot.timeline.account.devices import Device, find_devices
from launchplot.timeline.calls.blocked import Blocking, find_blocking
from launchplot.timeline.calls.correlation import QUEUES_WORK, Timeline, join
from launchplot.timeline.calls.lost_records import Lost, find_lost
from launchplot.timeline.calls.queue_depth import Queue, stream_queues
from launchplot.timeline.calls.scopes import Program, find_program, with_threads_matched
from launchplot.timeline.calls.waits import Synchronising, find_synchronising
from launchplot.timeline.calls.window import Selection, Window, find_window
from launchplot.timeline.formats.trace import JAX, NSIGHT, PYTORCH, Ints, NoGpuTraceError, Trace
from launchplot.timeline.intervals import groups


@dataclass(frozen=True)
class Findings:
    timeline: Timeline
    window: Window
    queues: dict[int, Queue]  # by stream
    outstanding: Ints  # for each operation: the count on its stream as its call returned
    synchronising: Synchronising
    blocking: Blocking
    lost: Lost
    program: Program
    devices: list[Device]


def joined(trace: Trace, path: Path) -> Timeline:
    """Refuses a trace in which no call can be joined to work."""
    if not len(trace.work.start):
        raise _without_work(trace, path)
    timeline = join(trace)
    if not len(timeline.operations.call):
        table = ", so keep the table CUPTI_ACTIVITY_KIND_RUNTIME" * (trace.format == NSIGHT)
        cause = (
            "none of the calls has the correlation id of any of them"
            if len(trace.calls.start)
            else f"the analysis needs the host's CUDA calls as well{table}"
        )
        raise InputError(
            f"{path}: no call was captured for any of the {len(trace.work.start):,} records of "
            f"GPU activity; {cause}"
        )
    if timeline.end <= timeline.start:
        raise InputError(f"{path}: all work ends before the first call: the clocks disagree")
    return with_threads_matched(timeline)


def examine(
    timeline: Timeline, path: Path, selection: Selection, known_limit: int | None
) -> Findings:
    """Queues are followed through the whole trace, since what fills one may precede the window."""
    timeline, synchronising = find_synchronising(timeline)
    operations, lost = timeline.operations, find_lost(timeline)
    if (lost.in_graphs.end > timeline.end).any():
        timeline = replace(timeline, end=int(lost.in_graphs.end[-1]))
    window = find_window(timeline, selection, path)
    blocking = find_blocking(timeline, synchronising.calls, lost.calls, known_limit)
    program = find_program(timeline)
    devices = find_devices(timeline, lost, window.time)
    queues = stream_queues(operations)
    outstanding = np.zeros_like(operations.call)
    for stream, rows in groups(operations.stream):
        outstanding[rows] = queues[stream].outstanding(operations.returned[rows])
    return Findings(
        timeline, window, queues, outstanding, synchronising, blocking, lost, program, devices
    )


def _without_work(trace: Trace, path: Path) -> InputError:
    lead = f"{path}: no GPU activity in this trace: no kernel, copy, memset or graph"
    if unusable := trace.damage.without_times + trace.damage.passed_over:
        lead += f" ({counted(unusable, 'record')} could not be used)"
    queuing = trace.matching(trace.calls.name, QUEUES_WORK)
    if launches := len(np.unique(trace.calls.correlation[queuing])):
        return InputError(
            f"{lead}; {launches:,} {'launch has' if launches == 1 else 'launches have'} no work, "
            "so the tracer lost the GPU's records, or stopped before the work ran; look for its "
            "warnings in the program's output"
        )
    if unusable:
        return InputError(lead)
    if len(trace.calls.start):
        return NoGpuTraceError(f"{lead}; CUDA calls were traced, but none of them queued work")
    switch = {
        NSIGHT: "`nsys profile --trace=cuda,nvtx`",
        PYTORCH: "ProfilerActivity.CUDA among the profiler's activities",
        JAX: "JAX's CUDA plugin, and look for a warning about CUPTI in the program's output",
    }[trace.format]
    return NoGpuTraceError(
        f"{lead}, and no CUDA call; if the program uses a GPU, record with {switch}"
    )
