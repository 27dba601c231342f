"""Gives every moment of a GPU's time to exactly one cause."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.account.findings import LAUNCH_ALLOWANCE_NS, Device, Findings
from launchplot.timeline.account.host_time import HostTime, find_host_time
from launchplot.timeline.calls.correlation import Timeline
from launchplot.timeline.calls.waits import ALLOCATES
from launchplot.timeline.causes import Amounts, Cause
from launchplot.timeline.formats.trace import Flags, Ints, Kind, Trace
from launchplot.timeline.intervals import NEVER, Intervals, equal_parts, groups, union

LONGEST_GAP_NS = LAUNCH_ALLOWANCE_NS  # what a device can need between two queued operations
# Only the function's own name counts, and Inductor names compute after the operators beside it.
COLLECTIVE = (
    r"(?i)^(?!triton_)(\(anonymous namespace\)|<unnamed>|[^<(])*?([nr]ccl|msccl|nvshmem|deep_ep"
    r"|dpsk::ep::|cross_device_reduce|(?<!sm)all_?(reduce|gather|to_?all)|reduce_?scatter)"
)
LEAST_STEPS = 5
LOADER_SHARE = 0.1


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
    gaps: Intervals  # the short ones between queued operations, which count with the work
    waits: WaitCosts
    host: HostTime
    by_loader: bool  # a loader that prefetches sets the pace

    @property
    def amounts(self) -> Amounts:
        return {cause: time.total for cause, time in self.time.items()}


def is_collective(trace: Trace, work: Ints) -> Flags:
    return trace.matching(trace.work.name[work], COLLECTIVE)


def is_compute(trace: Trace, work: Ints) -> Flags:
    return np.isin(trace.work.kind[work], (Kind.KERNEL, Kind.GRAPH)) & ~is_collective(trace, work)


def find_account(findings: Findings, device: Device) -> Account:
    timeline, window = findings.timeline, findings.window.time
    host = find_host_time(findings, device)
    time, gaps = _work(findings, device)
    waits = _wait_costs(timeline, findings.synchronising.calls, device)
    frees = timeline.trace.matching(timeline.calls.name[waits.call], ALLOCATES)

    left = device.idle
    for cause, claim in (
        (Cause.TRACER, host.tracer),
        (Cause.INPUT, host.loading),
        (Cause.ALLOCATIONS, host.allocating | union(waits.since[frees], waits.until[frees])),
        (Cause.WAITS, waits.idle),
        (Cause.HOST_WORK, host.own_work),
    ):
        time[cause], left = left & claim, left - claim

    not_started = window - device.busy - device.idle - gaps - device.unrecorded
    on_its_way = not_started.lengths <= LAUNCH_ALLOWANCE_NS
    time[Cause.LAUNCHES] = left | not_started.where(on_its_way)
    late = not_started.where(~on_its_way)
    time[Cause.TRACER] |= late & host.tracer
    time[Cause.UNKNOWN] = (late - host.tracer) | (device.unrecorded - gaps)
    by_loader = host.prefetching and _throughout(time[Cause.INPUT], window)
    return Account({cause: time[cause] for cause in Cause}, gaps, waits, host, by_loader)


def _throughout(idle: Intervals, window: Intervals) -> bool:
    """Whether it is a large part of both halves: one stall, as at an epoch's start, is no pace."""
    edges = window.time_at(equal_parts(0, window.total - 1, 2))
    return bool(2 * np.diff(idle.before(edges)).min() >= LOADER_SHARE * window.total)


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
        if len(own) == len(rows):  # This saves a copy of the busy time.
            time[cause], left, gaps_left = left | gaps_left, NEVER, NEVER
            continue
        running = union(work.start[own], work.end[own])
        before_it = running.holds(gaps_left.end)
        time[cause] = (left & running) | gaps_left.where(before_it)
        left, gaps_left = left - running, gaps_left.where(~before_it)
    return time, gaps - gaps_left


def _wait_costs(timeline: Timeline, waits: Flags, device: Device) -> WaitCosts:
    """Charges each stop with the idle time up to the next, but no more than the host's lost lead.

    That lead is the stop's own length, or what is left of an earlier stop's. A wait that ends the
    program costs nothing, nor does one that leaves work queued, nor one on a thread that does not
    feed this device.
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
    resumed = np.maximum(device.due[-1], start)  # No later idle time is waiting for a launch.
    next_stop = np.where(last, resumed, np.minimum(np.roll(start, -1), resumed))

    idle_before = idle.before(start)
    covered = idle_before + np.add.reduceat(length, heads)
    for _, stops in groups(thread[heads]):
        covered[stops] = np.maximum.accumulate(covered[stops])
    cost = np.minimum(covered, idle.before(next_stop)) - idle_before
    dear = cost > 0
    since, until = idle.time_at(idle_before[dear]), idle.time_at((idle_before + cost)[dear])

    own = device.operations
    launches = operations.call[own[np.isin(operations.kind[own], (Kind.KERNEL, Kind.GRAPH))]]
    steps = np.bincount(np.searchsorted(np.sort(start[dear]), calls.start[launches]))
    every_step = np.count_nonzero(steps) >= LEAST_STEPS and 2 * steps.max() <= len(launches)
    return WaitCosts(longest[dear], since, until, idle & union(since, until), bool(every_step))
