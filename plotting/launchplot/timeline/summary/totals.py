"""Reduces the findings to the figures that are reported."""

from dataclasses import fields

import numpy as np

from launchplot.timeline.account.attribution import Account
from launchplot.timeline.account.findings import Device, Findings
from launchplot.timeline.calls.correlation import GRAPH_LAUNCH, QUEUES_WORK
from launchplot.timeline.calls.window import find_steps
from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import NONE, Kind
from launchplot.timeline.intervals import union
from launchplot.timeline.summary.breakdown import by_kernel, by_range, costs, stream_rows
from launchplot.timeline.summary.model import (
    Baseline,
    DeviceRow,
    LeftOut,
    RankRow,
    Shares,
    StepAccount,
    Summary,
)
from launchplot.timeline.summary.places import allocation_sites, places, wait_sites

PAUSE_NS = 1_000_000


def summarise(
    findings: Findings,
    device: Device,
    account: Account,
    ranks: list[RankRow],
    baseline: Baseline | None,
) -> Summary:
    """`device` is the GPU that is diagnosed, and `account` is its account."""
    timeline, blocking, window = findings.timeline, findings.blocking, findings.window
    trace, work, span = timeline.trace, timeline.trace.work, window.time.total
    whole = costs(
        findings, np.flatnonzero(window.calls), np.flatnonzero(window.work), device.idle.total
    )
    kinds = np.bincount(work.kind[window.work], minlength=len(Kind)).tolist()
    graphs = timeline.operations.call[timeline.operations.kind == Kind.GRAPH]
    if timeline.has_graph_loops:
        graphs = np.flatnonzero(timeline.named(GRAPH_LAUNCH))
    limit, source = _limit(blocking.limit(window.calls), whole.peak_outstanding, baseline)
    kernel_rows = by_kernel(findings, device)
    range_rows, other_ranges = by_range(findings, device)
    tracer_ns = device.idle.overlap(account.time[Cause.TRACER])
    blocked = blocking.blocked & window.calls
    lost_by_thread = np.bincount(timeline.calls.thread[blocked], weights=blocking.lost[blocked])
    records = trace.overhead.start[blocking.driver_records]
    busy = union(work.start, work.end)
    if not window.selection.is_all:
        records, busy = records[window.time.holds(records)], busy & window.time
    return Summary(
        **vars(whole),
        format=trace.format,
        window=window.selection,
        kernels=kinds[Kind.KERNEL],
        copies=kinds[Kind.COPY] + kinds[Kind.PAGEABLE_COPY] + kinds[Kind.MIGRATION],
        memsets=kinds[Kind.MEMSET],
        graph_launches=int(window.calls[graphs].sum()),
        span_ns=span,
        device_busy_ns=busy.total,
        account=account.amounts,
        gap_ns=account.gaps.total,
        steps=_steps(findings, device, account),
        queue_limit=limit,
        queue_limit_source=source,
        inferred_blocked_calls=int((blocking.inferred & window.calls).sum()),
        driver_full_records=len(records),
        sync_stops=len(account.waits.call),
        sync_every_step=account.waits.every_step,
        sync_idle_ns=account.waits.idle.total,
        pause_ns=device.idle.where(device.idle.lengths > PAUSE_NS).total,
        tracer_ns=tracer_ns,
        launch_call_ns=_launch_call(findings),
        shares=Shares(
            device=device.gpu.number,
            blocked=float(lost_by_thread.max(initial=0)) / span,
            sync=account.waits.idle.total / span,
            idle=(device.idle.total - tracer_ns) / max(span - tracer_ns, 1),
            busy=device.busy.total / span,
        ),
        against=baseline,
        left_out=_left_out(findings, len(kernel_rows), other_ranges),
        repaired_events=trace.damage.repaired,
        devices=[
            DeviceRow(*(getattr(rank, field.name) for field in fields(DeviceRow))) for rank in ranks
        ],
        streams=stream_rows(findings),
        wait_sites=wait_sites(findings, device, account),
        allocation_sites=allocation_sites(findings, device, account),
        places=places(findings, device),
        by_kernel=kernel_rows,
        by_range=range_rows,
    )


def _left_out(findings: Findings, kernel_rows: int, range_names: int) -> LeftOut:
    timeline, window, damage = findings.timeline, findings.window, findings.timeline.trace.damage
    workless = timeline.named(QUEUES_WORK) & (timeline.operation_of_call == NONE)
    if timeline.has_graph_loops:
        workless &= ~timeline.named(GRAPH_LAUNCH)
    return LeftOut(
        work_without_call=int((timeline.lacks_call & window.work).sum()),
        calls_without_work=int((workless & window.calls).sum()),
        unreadable_records=damage.without_times + damage.overlapping,
        invalid_events=damage.passed_over,
        kernel_names=len(np.unique(timeline.trace.work.name[window.work])) - kernel_rows,
        range_names=range_names,
    )


def _steps(findings: Findings, device: Device, account: Account) -> StepAccount | None:
    steps = find_steps(findings.timeline, findings.window, device.operations)
    if steps is None:
        return None
    mean = {
        cause: round(time.overlap(steps.time) / steps.steps_in_time)
        for cause, time in account.time.items()
    }
    return StepAccount(steps.name, steps.count, mean)


def _limit(met: int | None, peak: int, baseline: Baseline | None) -> tuple[int | None, str | None]:
    """The measured limit, unless the trace contradicts it."""
    measured = baseline.limit if baseline else None
    if measured is not None and (met == measured or (met is None and peak <= measured)):
        return measured, "against"
    return met, None if met is None else "trace"


def _launch_call(findings: Findings) -> float | None:
    calls, operations = findings.timeline.calls, findings.timeline.operations
    launches = operations.call[operations.kind == Kind.KERNEL]
    held = findings.blocking.blocked | findings.synchronising.calls
    free = launches[(findings.window.calls & ~held)[launches]]
    return float(np.median(calls.end[free] - calls.start[free])) if len(free) else None
