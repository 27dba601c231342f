"""Gives every moment of a GPU's time to exactly one cause."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.account.devices import LAUNCH_ALLOWANCE_NS, Device
from launchplot.timeline.account.findings import Findings
from launchplot.timeline.account.host_time import time_loading
from launchplot.timeline.calls.correlation import GRAPH_LAUNCH, QUEUES_WORK, Timeline
from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import NONE, Flags, Ints, Kind, Trace
from launchplot.timeline.intervals import Intervals, union

LONG_PAUSE_NS = 2_000_000  # a framework can take most of this between two launches
LONGEST_GAP_NS = LAUNCH_ALLOWANCE_NS  # what a device can need between two queued operations
TRACER_RECORD = r"(?i)buffer request|flush|cupti|profil|instrumentation|(chunk|tls) allocation"
# Only the function's own name counts, and Inductor names compute after the operators beside it.
COLLECTIVE = (
    r"(?i)^(?!triton_)(\(anonymous namespace\)|<unnamed>|[^<(])*?([nr]ccl|msccl|nvshmem|deep_ep"
    r"|cross_device_reduce|(?<!sm)all_?(reduce|gather|to_?all)|reduce_?scatter)"
)

LEAST_STEPS = 5


@dataclass(frozen=True)
class WaitCosts:
    """A stop is a thread's synchronising calls with no new operation between them.

    There is a row for each stop after which the device sat idle.
    """

    call: Ints  # the stop's longest call
    since: Ints  # the idle time between these two is what it cost
    until: Ints
    idle: Intervals  # what the host could have filled, had it not waited
    every_step: bool  # the stops run through the work, and don't only begin or end it


@dataclass(frozen=True)
class Account:
    time: dict[Cause, Intervals]  # they do not overlap, and together they are the window
    gap_ns: int  # the short gaps between queued operations, which count with the work
    waits: WaitCosts


def is_collective(trace: Trace, work: Ints) -> Flags:
    return trace.matching(trace.work.name[work], COLLECTIVE)


def find_account(findings: Findings, device: Device) -> Account:
    timeline = findings.timeline
    time, gaps = _work(findings, device)
    stops = _wait_costs(timeline, findings.synchronising.calls, device)
    not_started = findings.window.time - device.busy - device.idle - gaps - device.unrecorded
    on_its_way = not_started.where(not_started.lengths <= LAUNCH_ALLOWANCE_NS)

    tracer = _tracer_pauses(timeline.trace, device)
    quiet = _quiet(findings, device)
    loading = time_loading(findings, device, quiet)
    pauses = quiet - (tracer | loading)
    pauses = pauses.where(pauses.lengths >= LONG_PAUSE_NS)

    left = device.idle
    for cause, claim in (
        (Cause.TRACER, tracer),
        (Cause.INPUT, loading),
        (Cause.WAITS, stops.idle),
        (Cause.HOST_WORK, pauses),
    ):
        time[cause], left = left & claim, left - claim
    time[Cause.LAUNCHES] = left | on_its_way
    late = not_started - on_its_way
    time[Cause.TRACER] |= late & tracer
    time[Cause.UNKNOWN] = (late - tracer) | (device.unrecorded - gaps)
    return Account({cause: time[cause] for cause in Cause}, gaps.total, stops)


def _work(findings: Findings, device: Device) -> tuple[dict[Cause, Intervals], Intervals]:
    """Where kinds of work overlap, compute comes first: what runs beside it costs no time."""
    trace, work, rows = findings.timeline.trace, findings.timeline.trace.work, device.work
    collective = is_collective(trace, rows)
    computes = np.isin(work.kind[rows], (Kind.KERNEL, Kind.GRAPH))
    gaps = Intervals(device.busy.end[:-1], device.busy.start[1:])
    gaps = gaps.where(gaps.lengths <= LONGEST_GAP_NS)
    gaps = gaps.where(device.idle.within(gaps.start, gaps.end) == 0) & findings.window.time

    time, left, gaps_left = {}, device.busy, gaps
    for cause, own in (
        (Cause.KERNELS, rows[computes & ~collective]),
        (Cause.COPIES, rows[~computes & ~collective]),
        (Cause.COLLECTIVES, rows[collective]),
    ):
        running = union(work.start[own], work.end[own])
        before_it = running.holds(gaps_left.end)
        time[cause] = (left & running) | gaps_left.where(before_it)
        left, gaps_left = left - running, gaps_left.where(~before_it)
    return time, gaps - gaps_left


def _tracer_pauses(trace: Trace, device: Device) -> Intervals:
    """The tracer's own pauses, except those on threads that do not feed the device."""
    overhead = trace.overhead
    own = trace.matching(overhead.name, TRACER_RECORD)
    own &= np.isin(overhead.thread, np.append(device.threads, NONE))
    return union(overhead.start[own], overhead.end[own])


def _quiet(findings: Findings, device: Device) -> Intervals:
    """Long stretches in which no thread that feeds the device queued work or waited for it."""
    timeline, calls = findings.timeline, findings.timeline.calls
    active = (timeline.operation_of_call != NONE) | timeline.named(QUEUES_WORK)
    # A launch that takes as long as a pause is loading or compiling its kernel.
    active &= (calls.end - calls.start < LONG_PAUSE_NS) | timeline.named(GRAPH_LAUNCH)
    active |= findings.synchronising.calls | findings.blocking.blocked
    active &= np.isin(calls.thread, device.threads)
    # A call of no length still ends a pause.
    issuing = union(calls.start[active], calls.end[active] + 1)
    quiet = issuing.gaps(timeline.start, timeline.end)
    return quiet.where(quiet.lengths >= LONG_PAUSE_NS)


def _wait_costs(timeline: Timeline, waits: Flags, device: Device) -> WaitCosts:
    """Charges each stop with the idle time up to the next, but no more than its own length.

    A wait that ends the program costs nothing, nor does one that leaves work queued, nor one on
    a thread that does not feed this device.
    """
    calls, operations, idle = timeline.calls, timeline.operations, device.idle
    rows = np.flatnonzero(waits)
    rows = rows[np.isin(calls.thread[rows], device.threads)]
    if not len(rows):
        return WaitCosts(rows, rows, rows, union(rows, rows), False)
    thread, length = calls.thread[rows], calls.end[rows] - calls.start[rows]
    queued = np.searchsorted(operations.call, rows, side="right")
    is_head = np.append(True, (np.diff(thread) != 0) | (np.diff(queued) != 0))
    heads = np.flatnonzero(is_head)
    longest = rows[np.lexsort((-length, np.cumsum(is_head)))[heads]]
    start = calls.start[rows[heads]]
    last = np.append(np.diff(thread[heads]) != 0, True)
    next_stop = np.where(last, np.maximum(timeline.end, start), np.roll(start, -1))

    idle_before = idle.before(start)
    cost = np.minimum(np.add.reduceat(length, heads), idle.before(next_stop) - idle_before)
    dear = cost > 0
    since, until = idle.time_at(idle_before[dear]), idle.time_at((idle_before + cost)[dear])

    own = device.operations
    launches = operations.call[own[np.isin(operations.kind[own], (Kind.KERNEL, Kind.GRAPH))]]
    steps = np.bincount(np.searchsorted(np.sort(start[dear]), calls.start[launches]))
    every_step = np.count_nonzero(steps) >= LEAST_STEPS and 2 * steps.max() <= len(launches)
    return WaitCosts(longest[dear], since, until, idle & union(since, until), bool(every_step))
