"""Finds what the threads that feed a GPU were doing when they were not queuing work."""

from dataclasses import dataclass

import numpy as np

from launchplot.timeline.account.findings import Device, Findings
from launchplot.timeline.calls.correlation import GRAPH_LAUNCH, QUEUES_WORK
from launchplot.timeline.calls.scopes import FRAMEWORK, Scopes, is_own_frame
from launchplot.timeline.calls.waits import ALLOCATES
from launchplot.timeline.formats.trace import (
    NONE,
    PROFILER_STEP,
    PYTORCH,
    Flags,
    Ints,
    Ranges,
    Trace,
)
from launchplot.timeline.intervals import NEVER, Intervals, batches, union

TRACER_RECORD = r"(?i)buffer request|flush|cupti|profil|instrumentation|(chunk|tls) allocation"
COLLECTION = r"(?i)^(python )?gc(\.collect)?$|garbage[ _-]?collect"
PREFETCHES, NO_WORKERS = r"MultiProcessing|^DALI", "SingleProcess"

SET_UP_NS = 2_000_000  # An operator that queues nothing for so long is compiling or tuning.
USUAL_GAP_NS = (5_000, 25_000)  # The trace's median gap between launches is kept within these.
GAPS_IN_A_PAUSE = 8
LONGEST_DISPATCH_NS = GAPS_IN_A_PAUSE * USUAL_GAP_NS[1]
SLOW_DISPATCH_NS = 2 * USUAL_GAP_NS[1]
BATCHED_DISPATCH = 0.15  # of a usual gap, for each launch
AT_ONCE = 0.05  # of a loader's mean time: a call so short found its batch ready


@dataclass(frozen=True)
class HostTime:
    """These can overlap each other, and the GPU's work. The rest is dispatch and waiting."""

    tracer: Intervals
    loading: Intervals
    allocating: Intervals
    own_work: Intervals
    collecting: Intervals  # the part of `own_work` in Python's garbage collector
    around_waits: Intervals  # in operators that wait, which no graph can capture
    prefetching: bool  # the loader prepares its batches while the host does other things
    slow_dispatch_ns: int  # the usual gap, if most of the dispatch may be own work; else 0


def find_host_time(findings: Findings, device: Device) -> HostTime:
    timeline, trace, calls = findings.timeline, findings.timeline.trace, findings.timeline.calls
    feeds = np.isin(calls.thread, device.threads)
    queuing = ((timeline.operation_of_call != NONE) | timeline.named(QUEUES_WORK)) & feeds
    # A launch that takes longer than any dispatch is loading or compiling its kernel.
    active = queuing & (calls.end - calls.start < LONGEST_DISPATCH_NS)
    active |= (timeline.named(GRAPH_LAUNCH) | findings.synchronising.calls) & feeds
    active |= findings.blocking.blocked & feeds
    # A call of no length still ends a pause.
    quiet = union(calls.start[active], calls.end[active] + 1).gaps(
        findings.window.host_start(timeline), timeline.end
    )

    tracer = _tracer_pauses(trace, device)
    rows = np.flatnonzero(timeline.named(ALLOCATES) & feeds)
    allocating = union(calls.start[rows], calls.end[rows])
    loading, prefetching = _loading(findings, device, quiet.where(quiet.lengths >= SET_UP_NS))
    quiet = quiet - (tracer | loading | allocating)

    slow = queuing & ~active
    own_work = quiet.where(quiet.lengths >= SET_UP_NS) | (
        union(calls.start[slow], calls.end[slow]) & quiet
    )
    collecting = _collecting(findings, device) & quiet
    optimising = _time(trace.ranges, trace.matching(trace.ranges.name, r"^Optimizer\."))
    dispatching = _in_operators(findings, device, queuing) | optimising
    pauses, doubtful = _pauses(findings, device, quiet, dispatching)
    own_work |= pauses | collecting
    doubtful -= own_work
    matters = 2 * doubtful.total > quiet.total - quiet.overlap(own_work)
    slow_ns = int(np.median(doubtful.lengths)) if matters else 0
    around_waits = _in_operators(findings, device, findings.synchronising.calls & feeds, "^aten::")
    return HostTime(
        tracer, loading, allocating, own_work, collecting, around_waits, prefetching, slow_ns
    )


def _tracer_pauses(trace: Trace, device: Device) -> Intervals:
    """Those that it records on threads that feed the device, and PyTorch's between two steps."""
    overhead, ranges = trace.overhead, trace.ranges
    own = trace.matching(overhead.name, TRACER_RECORD)
    time = _time(overhead, own & np.isin(overhead.thread, np.append(device.threads, NONE)))
    if trace.format != PYTORCH:
        return time
    steps = _time(ranges, trace.matching(ranges.name, f"^{PROFILER_STEP}#"))
    between = Intervals(steps.end[:-1], steps.start[1:])
    return time | between.where(between.lengths < LONGEST_DISPATCH_NS)


def _pauses(
    findings: Findings, device: Device, quiet: Intervals, dispatching: Intervals
) -> tuple[Intervals, Intervals]:
    """The program's own work in `quiet`, and the time that passes for dispatch but may be such.

    Outside `dispatching` it is the gaps that are far longer than usual, less the framework's share.
    A framework does some work for many launches at once, as an optimiser does. So its share of a
    pause is a usual gap, and a little for each launch between two pauses, but never all of it.
    """
    inside = quiet.where(quiet.lengths > LONGEST_DISPATCH_NS) & dispatching
    inside = inside.where(inside.lengths > LONGEST_DISPATCH_NS)
    called_back = dispatching.holds(findings.timeline.trace.frames.start)
    in_program, in_framework = _who_ran(findings, device, inside, dispatching, called_back)
    own, doubtful = inside.where(in_program), inside.where(~in_framework)

    gaps = quiet - dispatching
    usual = int(np.quantile(gaps.lengths, 0.5, method="lower")) if len(gaps.start) else 0
    if usual > SLOW_DISPATCH_NS:
        long = gaps.where(gaps.lengths > SLOW_DISPATCH_NS)
        in_program, in_framework = _who_ran(findings, device, long, dispatching, True)
        doubtful |= long.where(~in_framework)
        if in_program.mean() > 0.5:  # Then the usual gap is no measure of dispatch.
            usual = 0
    usual = int(np.clip(usual, *USUAL_GAP_NS))
    pauses = gaps.where(gaps.lengths > GAPS_IN_A_PAUSE * usual)
    share = 1 + BATCHED_DISPATCH * len(device.operations) / max(len(pauses.start), 1)
    own |= Intervals(pauses.start, pauses.end - round(usual * min(share, GAPS_IN_A_PAUSE)))
    return own, doubtful - pauses


def _who_ran(
    findings: Findings, device: Device, gaps: Intervals, dispatching: Intervals, tell: Flags | bool
) -> tuple[Flags, Flags]:
    """The gaps whose middle is shown to lie in the program, and in a framework, by these frames.

    PyTorch dispatches inside its operators, so the time before one is the program's, unless a frame
    says otherwise. Without operators, a function that itself launches may be in a native library.
    """
    timeline, trace = findings.timeline, findings.timeline.trace
    if trace.format != PYTORCH or not len(device.operations) or not len(gaps.start):
        return np.zeros(len(gaps.start), np.bool_), np.zeros(len(gaps.start), np.bool_)
    middle = gaps.start + gaps.lengths // 2
    thread = timeline.calls.thread[timeline.operations.call[device.resumed_by(gaps)]]
    known = tell & (trace.matching(trace.frames.name, FRAMEWORK) | is_own_frame(trace))
    frames = Scopes(trace.frames, known, findings.program.caller)
    frame, launching = frames.names_at(thread, middle), frames.names_at(thread, gaps.end)
    has_frame, before_operator = frame != NONE, dispatching.holds(gaps.end)
    in_framework = has_frame & trace.matching(frame, FRAMEWORK)

    operators = trace.operators
    rows = np.flatnonzero(gaps.within(operators.start, operators.end))
    rows = rows[np.isin(operators.thread[rows], device.threads)]
    start, end, name = operators.start[rows], operators.end[rows], operators.name[rows]
    # An operator that queues nothing computes on the host, as does a copy that first converts.
    on_host = (gaps.within(start, end) == end - start) | trace.matching(name, "^aten::copy_$")
    on_host &= (end - start > SLOW_DISPATCH_NS) & trace.matching(name, "^aten::")
    computing = _time(operators, rows[on_host]).holds(middle)
    in_program = computing | np.where(
        has_frame,
        ~in_framework & (before_operator | (frame != launching)),
        before_operator & ~(union(start, end) | dispatching).holds(middle),
    )
    return in_program, in_framework & ~computing


def _in_operators(findings: Findings, device: Device, chosen: Flags, named: str = "") -> Intervals:
    """The time in operators during which one of these calls began."""
    trace, operators, time = findings.timeline.trace, findings.timeline.trace.operators, NEVER
    if not len(operators.start) or not chosen.any():
        return time
    began = np.append(np.sort(trace.calls.start[chosen]), np.iinfo(np.int64).max)
    wanted = trace.matching(operators.name, named) & np.isin(operators.thread, device.threads)
    for part in batches(len(operators.start)):
        start, end = operators.start[part], operators.end[part]
        own = wanted[part] & (began[np.searchsorted(began, start)] < end)
        time |= union(start[own] + 2, end[own])  # Operators that touch have a gap too.
    return time


def _collecting(findings: Findings, device: Device) -> Intervals:
    """A collection on any thread of a process stops all its Python threads."""
    trace, time = findings.timeline.trace, NEVER
    process = trace.process_of_threads()
    for table in (trace.frames, trace.ranges):
        rows = np.flatnonzero(trace.matching(table.name, COLLECTION))
        rows = rows[~trace.matching(table.name[rows], r"\(\d+\): ")]
        time |= _time(table, rows[np.isin(process[table.thread[rows]], process[device.threads])])
    return time


def _loading(findings: Findings, device: Device, quiet: Intervals) -> tuple[Intervals, bool]:
    """The time in a data loader, and whether it prefetches. In `quiet`, no thread queued work.

    A thread that prefetches is nearly always in its loader, even while another thread sets the
    pace. So its loader counts only if that thread ends the idle time, or if all threads are quiet.
    """
    timeline = findings.timeline
    anywhere = _in_a_loader(findings, device.threads)
    if not anywhere.total:
        return NEVER, False
    main = np.bincount(timeline.calls.thread[timeline.operations.call[device.operations]]).argmax()
    in_main = _in_a_loader(findings, np.array([main]))
    parts = [in_main, anywhere & quiet]
    for thread, idle in device.by_thread(timeline, device.idle).items():
        parts.append(idle & _in_a_loader(findings, np.array([thread])))
    start, end = zip(*((part.start, part.end) for part in parts), strict=True)
    time = union(np.concatenate(start), np.concatenate(end))
    return time, not in_main.total or _prefetches(findings, device)


def _prefetches(findings: Findings, device: Device) -> bool:
    """Its name says so, or else a quarter of its batches were ready at once."""
    trace, threads = findings.timeline.trace, _with_callers(findings, device.threads)
    loaders = [(scopes.ranges, scopes.rows(threads)) for scopes in findings.program.loaders]
    name = np.concatenate([table.name[rows] for table, rows in loaders])
    length = np.concatenate([table.end[rows] - table.start[rows] for table, rows in loaders])
    for pattern in (PREFETCHES, NO_WORKERS):
        if 2 * length[trace.matching(name, pattern)].sum() > np.bincount(name, length).max():
            return pattern == PREFETCHES
    length = length[name == np.bincount(name, length).argmax()]
    return bool(np.quantile(length, 0.25) < AT_ONCE * length.mean())


def _in_a_loader(findings: Findings, threads: Ints) -> Intervals:
    time = NEVER
    for scopes in findings.program.loaders:
        time |= _time(scopes.ranges, scopes.rows(_with_callers(findings, threads)))
    return time


def _with_callers(findings: Findings, threads: Ints) -> Ints:
    return np.union1d(threads, findings.program.caller[threads])


def _time(ranges: Ranges, rows: Ints | Flags) -> Intervals:
    return union(ranges.start[rows], ranges.end[rows])
