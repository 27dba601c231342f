"""Adds up the findings for each kernel, range and stream."""

from collections.abc import Callable
from functools import cache

import numpy as np

from launchplot.timeline.account.findings import Device, Findings
from launchplot.timeline.calls.window import folded
from launchplot.timeline.formats.trace import NONE, Gpu, Ints, Kind, Trace
from launchplot.timeline.intervals import equal_parts, expand, groups, union
from launchplot.timeline.summary.model import (
    Costs,
    KernelInRange,
    KernelRow,
    RangeRow,
    StreamRow,
    Times,
)

MAX_NAMES = 1000

KERNELS_IN_RANGE = 5
OWN_THREAD, WITH_BACKWARD, WHOLE_PROCESS = range(3)

SERIES_POINTS = 100


def times(durations: Ints) -> Times | None:
    if not len(durations):
        return None
    median, p99 = np.percentile(durations, (50, 99)).tolist()
    # In two halves, because a million waits of a few hours each would overflow 64 bits.
    total = (int((durations >> 32).sum()) << 32) + int((durations & 0xFFFFFFFF).sum())
    return Times(len(durations), total, median, round(p99, 1), int(durations.max()))


def costs(findings: Findings, calls: Ints, work: Ints, idle_ns: int) -> Costs:
    """The figures of some calls and of some pieces of work."""
    timeline = findings.timeline
    host, device, queued = timeline.calls, timeline.trace.work, timeline.operations
    duration = host.end[calls] - host.start[calls]
    operation = timeline.operation_of_call[calls]
    operations = operation[operation != NONE]
    waits = findings.synchronising.calls[calls]
    return Costs(
        operations=len(operations),
        call=times(duration[operation != NONE]),
        wait=times(queued.start[operations] - queued.returned[operations]),
        run=times(device.end[work] - device.start[work]),
        peak_outstanding=int(findings.outstanding[operations].max(initial=0)),
        blocked_calls=int(findings.blocking.blocked[calls].sum()),
        blocked_ns=int(findings.blocking.lost[calls].sum()),
        sync_calls=int(waits.sum()),
        sync_ns=int(duration[waits].sum()),
        device_idle_ns=idle_ns,
    )


def by_kernel(findings: Findings, device: Device) -> list[KernelRow]:
    """A call without work counts under the operation that its thread queued last.

    Idle time counts under the operation that ended it.
    """
    timeline, work = findings.timeline, findings.timeline.trace.work
    name_of_operation = np.append(work.name[timeline.operations.work], NONE).astype(np.int32)
    calls, pieces = np.flatnonzero(findings.window.calls), np.flatnonzero(findings.window.work)
    calls_by_name = dict(groups(name_of_operation[timeline.latest_operation[calls]]))
    idle = np.zeros(len(timeline.trace.names) + 1, dtype=np.int64)
    np.add.at(idle, name_of_operation[device.resumed_by(device.idle)], device.idle.lengths)
    rows = []
    for name, own in longest(work.name[pieces], (work.end - work.start)[pieces], MAX_NAMES):
        made = calls[calls_by_name.get(name, calls[:0])]
        figures = costs(findings, made, pieces[own], int(idle[name]))
        rows.append(KernelRow(name=timeline.trace.names[name], **vars(figures)))
    return rows


def longest(names: Ints, durations: Ints, most: int) -> list[tuple[int, Ints]]:
    """The names with the most time, longest first, each with its rows."""
    distinct = np.unique(names)
    index = np.searchsorted(distinct, names)
    ranked = np.argsort(-np.bincount(index, weights=durations), kind="stable")[:most]
    kept = np.flatnonzero(np.isin(index, ranked))
    rows = dict(groups(index[kept]))
    return [(int(distinct[each]), kept[rows[each]]) for each in ranked.tolist()]


def folded_names(trace: Trace) -> Ints:
    """For each name, the first of the names that fold into one with it."""
    first: dict[str, int] = {}
    folds = [first.setdefault(folded(name), index) for index, name in enumerate(trace.names)]
    return np.array(folds, dtype=np.int32)


def by_range(findings: Findings, device: Device) -> tuple[list[RangeRow], int]:
    """A call and its work count under every range that was open when the call began.

    Also gives the number of names that were left out.
    """
    timeline, window = findings.timeline, findings.window
    trace, ranges, work = timeline.trace, timeline.trace.ranges, timeline.trace.work
    shown = np.arange(len(ranges.start))
    if not window.selection.is_all:
        made = np.sort(timeline.calls.start[window.calls])
        holds_calls = np.searchsorted(made, ranges.start) < np.searchsorted(made, ranges.end)
        shown = shown[holds_calls | (window.time.within(ranges.start, ranges.end) > 0)]
    if not len(shown):
        return [], 0
    names = folded_names(trace)[ranges.name[shown]]
    work_order = np.argsort(timeline.operation_of_work, kind="stable").astype(np.int32)
    first_work = np.cumsum(np.bincount(timeline.operation_of_work + 1))
    calls_inside = _call_finder(findings)

    result = []
    for name, own in longest(names, (ranges.end - ranges.start)[shown], MAX_NAMES):
        rows = shown[own]
        calls = calls_inside(rows)
        operations = timeline.operation_of_call[calls]
        operations = operations[operations != NONE]
        pieces = work_order[expand(first_work[operations], first_work[operations + 1])]
        calls, pieces = calls[window.calls[calls]], pieces[window.work[pieces]]
        run = work.end[pieces] - work.start[pieces]
        open_time = union(ranges.start[rows], ranges.end[rows])
        result.append(
            RangeRow(
                name=folded(trace.names[name]),
                instances=len(rows),
                host_ns=open_time.total,
                kernels=int(np.count_nonzero(work.kind[pieces] == Kind.KERNEL)),
                by_kernel=[
                    KernelInRange(trace.names[kernel], times(run[its]))
                    for kernel, its in longest(work.name[pieces], run, KERNELS_IN_RANGE)
                ],
                **vars(costs(findings, calls, pieces, device.idle.overlap(open_time))),
            )
        )
    return result, len(np.unique(names)) - len(result)


def _call_finder(findings: Findings) -> Callable[[Ints], Ints]:
    """Makes a function from ranges to the calls that they cover, each call once."""
    trace, calls = findings.timeline.trace, findings.timeline.calls
    ranges, caller = trace.ranges, findings.program.caller
    process = np.unique(trace.process_of_threads(), return_inverse=True)[1]
    group_of_thread = (np.arange(len(caller)), caller, process)
    starts = np.sort(calls.start, kind="stable")

    def keys(reach: int, threads: Ints, moments: Ints) -> Ints:
        """One number that sorts by group and then by time."""
        group = group_of_thread[reach][threads]
        return group * (len(starts) + 1) + np.searchsorted(starts, moments)

    @cache
    def index(reach: int) -> tuple[Ints, Ints]:
        unsorted = keys(reach, calls.thread, calls.start)
        order = np.argsort(unsorted, kind="stable")
        return order.astype(np.int32), unsorted[order]

    def calls_inside(rows: Ints) -> Ints:
        threads = ranges.thread[rows]
        reaches = np.where(caller[threads] == threads, WITH_BACKWARD, OWN_THREAD)
        reaches[ranges.whole_process[rows] == 1] = WHOLE_PROCESS
        parts = []
        for reach, own in groups(reaches):
            order, sorted_keys = index(reach)
            first, last = (
                np.searchsorted(sorted_keys, keys(reach, threads[own], edge[rows[own]]))
                for edge in (ranges.start, ranges.end)
            )
            runs = union(first, last)
            parts.append(order[expand(runs.start, runs.end)])
        return parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))

    return calls_inside


def stream_rows(findings: Findings) -> list[StreamRow]:
    timeline, blocking, window = findings.timeline, findings.blocking, findings.window
    trace, streams = timeline.trace, timeline.trace.streams
    parts = equal_parts(int(window.time.start[0]), int(window.time.end[-1]), SERIES_POINTS)
    stretches = np.column_stack((window.time.start, window.time.end)).ravel()
    chosen = window.calls[timeline.operations.call]
    stream_of = timeline.operations.stream[chosen]
    counts = np.bincount(stream_of, minlength=len(streams))
    peaks = np.zeros(len(streams), dtype=findings.outstanding.dtype)
    np.maximum.at(peaks, stream_of, findings.outstanding[chosen])
    fed = blocking.stream[blocking.blocked & window.calls]
    blocked = np.bincount(fed[fed != NONE], minlength=len(streams))
    labels = stream_labels(trace)
    rows = [
        StreamRow(
            label=labels[index],
            process=streams[index].pid,
            device=trace.gpus[streams[index].gpu].number,
            context=streams[index].context,
            stream=streams[index].id,
            operations=int(counts[index]),
            peak_outstanding=int(peaks[index]),
            mean_outstanding=float(
                np.average(queue.means(stretches)[::2], weights=window.time.lengths)
            ),
            blocked_calls=int(blocked[index]),
            outstanding=queue.peaks(parts).tolist(),
        )
        for index, queue in findings.queues.items()
        if counts[index]
    ]
    return sorted(rows, key=lambda row: (-row.peak_outstanding, -row.operations))


def gpu_labels(gpus: list[Gpu]) -> dict[Gpu, str]:
    """Names a GPU's host only where the trace has several."""
    several = len({gpu.host for gpu in gpus}) > 1
    return {gpu: f"GPU {gpu.number}" + f" of {gpu.host}" * several for gpu in gpus}


def stream_labels(trace: Trace) -> list[str]:
    """Names a stream's process, GPU and context only where the trace has several."""
    streams, gpus = trace.streams, gpu_labels(trace.gpus)
    processes = len({each.process for each in streams})
    places = {(each.process, each.gpu, each.context) for each in streams}
    shared_gpu = len(places) > len({place[:2] for place in places})
    return [
        (f"pid {each.pid}, " if processes > 1 else "")
        + (f"{gpus[trace.gpus[each.gpu]]}, " if len(gpus) > 1 else "")
        + (f"context {each.context}, " if shared_gpu else "")
        + f"stream {each.id}"
        + (f" ({each.name})" if each.name else "")
        for each in streams
    ]
