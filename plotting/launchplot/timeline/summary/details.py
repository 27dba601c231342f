"""Facts about the diagnosed GPU that the advice and the notes need, beyond the reported figures."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.account.attribution import Account, is_collective
from launchplot.timeline.account.devices import Device
from launchplot.timeline.account.findings import Findings
from launchplot.timeline.calls.scopes import Scopes
from launchplot.timeline.causes import WORK, Cause
from launchplot.timeline.formats.trace import Damage, Ints, Kind
from launchplot.timeline.intervals import Intervals, union
from launchplot.timeline.summary.places import API_VERSION, place_rows

CLOCK_TOLERANCE_NS = 1000  # older PyTorch traces round to microseconds


@dataclass(frozen=True)
class Longest:
    name: str
    ns: int


@dataclass(frozen=True)
class Details:
    pieces: int  # kernels, copies and memsets: the nodes that a graph of this work would have
    kernel_launches: int
    graph_launches: int
    whole_graphs: int
    kernel: Longest | None
    kernel_alone: Longest | None  # counting only time with no copy or collective beside it
    copy: Longest | None
    pageable_ns: int
    copies_share_a_stream: bool  # with kernels
    loader: str | None
    pause_place: str | None
    longest_pause_ns: int
    longest_unknown_ns: int
    exposed_pauses_ns: int  # of `host_work` and `input`: what work queued ahead could not cover
    delay_ns: int
    lost_launches: int
    has_operators: bool
    has_frames: bool
    stacks_requested: bool
    backlog: bool
    serialised: bool
    early_starts: int  # operations that started before their calls began
    earliest_start_ns: int
    damage: Damage
    world_size: int | None

    def kernel_to_shorten(self, limit: Cause) -> Longest | None:
        """A faster kernel saves nothing while something else holds the GPU up."""
        if limit == Cause.KERNELS:
            return self.kernel
        return self.kernel_alone if limit in WORK else None


def find_details(findings: Findings, device: Device, account: Account) -> Details:
    timeline, window, program = findings.timeline, findings.window, findings.program
    trace, work, operations = timeline.trace, timeline.trace.work, timeline.operations
    rows = device.work[window.work[device.work]]
    kind = work.kind[rows]
    computes = np.isin(kind, (Kind.KERNEL, Kind.GRAPH))
    kernels, copies = rows[computes & ~is_collective(trace, rows)], rows[~computes]
    pageable = rows[kind == Kind.PAGEABLE_COPY]
    queued = operations.kind[device.operations[window.calls[operations.call[device.operations]]]]
    lead = timeline.calls.start[operations.call] - operations.start
    pauses, copying = account.time[Cause.HOST_WORK], account.time[Cause.COPIES]
    in_kernel_stream = copies[np.isin(work.stream[copies], np.unique(work.stream[kernels]))]
    others = np.setdiff1d(rows, kernels, assume_unique=True)
    by_itself = account.time[Cause.KERNELS] - union(work.start[others], work.end[others])
    named_by = [program.own_frames, program.operators, program.ranges]

    def copying_ns(own: Ints) -> int:
        return copying.overlap(union(work.start[own], work.end[own]))

    return Details(
        pieces=int((kind != Kind.GRAPH).sum()),
        kernel_launches=int((queued == Kind.KERNEL).sum()),
        graph_launches=int((queued == Kind.GRAPH).sum()),
        whole_graphs=int((kind == Kind.GRAPH).sum()),
        kernel=_longest_work(findings, kernels, account.time[Cause.KERNELS]),
        kernel_alone=_longest_work(findings, kernels, by_itself),
        copy=_longest_work(findings, copies, copying),
        pageable_ns=copying_ns(pageable),
        copies_share_a_stream=2 * copying_ns(in_kernel_stream) > copying.total,
        loader=_main_place(findings, device, account.time[Cause.INPUT], program.loaders),
        pause_place=_slow_call(findings, device, pauses)
        or _main_place(findings, device, pauses, named_by),
        longest_pause_ns=int(pauses.lengths.max(initial=0)),
        longest_unknown_ns=int(account.time[Cause.UNKNOWN].lengths.max(initial=0)),
        exposed_pauses_ns=_exposed(findings, device, pauses | account.time[Cause.INPUT]),
        delay_ns=device.delay_ns,
        lost_launches=int((findings.lost.calls & window.calls).sum()),
        has_operators=bool(len(trace.operators.start)),
        has_frames=bool(len(trace.frames.start)),
        stacks_requested=trace.stacks_requested,
        backlog=findings.blocking.backlog,
        serialised=findings.synchronising.serialised,
        early_starts=int((lead > CLOCK_TOLERANCE_NS).sum()),
        earliest_start_ns=int(lead.max()),
        damage=trace.damage,
        world_size=trace.world_size,
    )


def _exposed(findings: Findings, device: Device, pauses: Intervals) -> int:
    """A host that launches graphs runs ahead of the GPU, until it next waits for it.

    Between two waits, the GPU then idles by the most that the pauses so far outlast the work.
    """
    if not pauses.total:
        return 0
    calls = findings.timeline.calls
    waits = np.flatnonzero(findings.synchronising.calls)
    waits = waits[np.isin(calls.thread[waits], device.threads)]
    restarts = np.sort(np.append(calls.end[waits], findings.timeline.start))
    stretch = np.searchsorted(restarts, pauses.start, side="right") - 1
    since = restarts[stretch]
    behind = pauses.within(since, pauses.end) - device.busy.within(since, pauses.end)
    most = np.maximum.reduceat(behind, np.flatnonzero(np.diff(stretch, prepend=-1)))
    return int(np.maximum(most, 0).sum())


def _longest_work(findings: Findings, rows: Ints, time: Intervals) -> Longest | None:
    trace, work = findings.timeline.trace, findings.timeline.trace.work
    if not len(rows):
        return None
    spent = time.within(work.start[rows], work.end[rows])
    name = int(np.bincount(work.name[rows], weights=spent).argmax())
    own = rows[work.name[rows] == name]
    return Longest(trace.names[name], time.overlap(union(work.start[own], work.end[own])))


def _main_place(
    findings: Findings, device: Device, idle: Intervals, kinds: list[Scopes]
) -> str | None:
    """The first kind of scope in which one name holds most of this idle time gives that name."""
    if not idle.total:
        return None
    by_thread = device.by_thread(findings.timeline, idle)
    for scopes in kinds:
        rows = place_rows(findings, scopes, device.operations[:0], by_thread)
        if rows and rows[0].name and 2 * rows[0].idle_ns > idle.total:
            return rows[0].name
    return None


def _slow_call(findings: Findings, device: Device, pauses: Intervals) -> str | None:
    """The CUDA function that holds most of the pauses, as cudaMalloc can."""
    calls = findings.timeline.calls
    if not pauses.total:
        return None
    rows = np.flatnonzero(np.isin(calls.thread, device.threads))
    spent = np.bincount(calls.name[rows], weights=pauses.within(calls.start[rows], calls.end[rows]))
    if not len(spent) or 2 * spent.max() <= pauses.total:
        return None
    return API_VERSION.sub("", findings.timeline.trace.names[int(spent.argmax())])
