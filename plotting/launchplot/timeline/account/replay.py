"""Plays a trace again without one cause, to find how long the program would then take.

The host spends the same time before each launch, less what is removed. Work starts when it has
been launched and the work before it has ended. A wait returns when its work has ended, and a
launch blocks at a full queue. So a gain stops wherever the next limit lies.

The GPU is one queue here. An operation takes the time by which it outlasted all earlier ones, so
work that overlapped in the trace counts once, and no other work is taken to overlap.
"""

from array import array

import numpy as np
from numpy.typing import NDArray

from launchplot.timeline.account.attribution import Account
from launchplot.timeline.account.findings import LAUNCH_ALLOWANCE_NS, Device, Findings
from launchplot.timeline.calls.correlation import Operations
from launchplot.timeline.calls.waits import FREES
from launchplot.timeline.causes import MOST_STRETCH, Cause
from launchplot.timeline.formats.trace import Ints, Kind
from launchplot.timeline.intervals import NEVER, Intervals, between, union

STREAM_GAP_NS = 1200  # between two queued operations, where the trace does not show that gap
NODE_NS = 200  # the same in a graph
QUEUE_DEPTH, BLOCK = 1024, 64  # operations; the depth is checked once in each block of them
ROUNDING_NS = 1000  # Older PyTorch traces round to microseconds.

Floats = NDArray[np.float64]


class Replay:
    """Its columns have a row for each operation in the order of launch, and one for the end."""

    def __init__(self, findings: Findings, device: Device, account: Account) -> None:
        timeline, window = findings.timeline, findings.window
        calls, operations = timeline.calls, timeline.operations
        own = device.operations
        began = calls.start[operations.call[own]]
        # Work can start before its call returns, and a call that waits has queued its work first.
        issued = np.maximum(np.minimum(operations.returned[own], operations.start[own]), began)
        issued = np.where(findings.synchronising.calls[operations.call[own]], began, issued)
        order = np.argsort(issued, kind="stable")
        own, issued = own[order], issued[order]
        del began, order

        self._issued = np.append(issued, np.append(device.idle.end[-1:], issued[-1:]).max())
        self._done = np.append(np.maximum.accumulate(operations.end[own]), timeline.end)
        self._is_graph = np.append(operations.kind[own] == Kind.GRAPH, True)
        self._latency = self._latencies(operations, own, device.delay_ns)
        del issued

        self._find_device_time(device, account)
        waiting, returning = self._find_waits(findings, device, own)
        blocked = np.flatnonzero(findings.blocking.blocked)
        blocked = blocked[np.isin(calls.thread[blocked], device.threads)]
        start = calls.start[blocked]
        waiting |= union(start, start + findings.blocking.lost[blocked])

        left = (between(window.host_start(timeline), timeline.start) | window.time) - waiting
        left -= account.host.tracer | device.unrecorded  # The latter counts as the GPU's time.
        self._host: dict[Cause, Intervals] = {}
        for cause, time in (
            (Cause.INPUT, account.host.loading),
            (Cause.ALLOCATIONS, account.host.allocating),
            (Cause.WAITS, returning),
            (Cause.HOST_WORK, account.host.own_work),
            (Cause.UNKNOWN, account.host.around_waits),  # No remedy removes this.
        ):
            self._host[cause], left = left & time, left - time
        self._host[Cause.LAUNCHES] = left
        self._plan_blocks(window.time.holds(self._wait_start) | window.selection.is_all)
        self._spent = {
            cause: self._before(time) for cause, time in self._host.items() if time.total
        }

    def takes(self, cause: Cause) -> bool:
        """Whether the host spends any time on this, or waits because of it."""
        return cause in self._spent or bool(self._barriers(cause).any())

    def time(
        self,
        without: Cause | None = None,
        shorter: Intervals = NEVER,
        pace: float = 1,
        graph_launch_ns: float = 0,
    ) -> float:
        """The time without the host's part in one cause, and without `shorter` on the GPU.

        `pace` is the host's time without the tracer over its traced time. The tracer slows the
        calls, and is taken to slow the program's other work only if that cannot explain it all.
        """
        as_graph = without == Cause.LAUNCHES
        host, at_barrier = np.zeros(len(self._issued)), np.zeros(len(self._cuts))
        for cause, spent in self._spent.items():
            if cause != without:
                if cause == Cause.WAITS and shorter.total:  # A call can wait for its own copy.
                    spent = self._before(self._host[cause] - shorter)
                in_calls = cause in (Cause.LAUNCHES, Cause.WAITS, Cause.UNKNOWN)
                weight = pace if in_calls else min(pace * MOST_STRETCH, 1)
                host += weight * spent[0]
                at_barrier += weight * spent[1]

        run, gap = self._run, self._gap
        if shorter.total:
            run = run - np.diff(shorter.before(self._done), prepend=0)
        if as_graph:
            gap = np.where(self._is_graph, gap, np.minimum(run, NODE_NS))
            # Whatever else the host does ends one graph, and another is launched after it.
            launches = np.cumsum(np.diff(host, prepend=-1) > 0) * (pace * graph_launch_ns)
            host += launches
            at_barrier += np.append(0, launches)[self._cuts]
        worked = run + gap
        np.cumsum(worked, out=worked)

        # How long the GPU must have idled by each launch, if the host were never held up.
        host += run
        host -= worked
        host[:-1] += self._latency
        lead = np.maximum.reduceat(host, self._cuts)
        lead[:-1][np.diff(self._cuts) == 0] = -np.inf
        awaited = self._cuts[self._target]
        offset = np.where(awaited > 0, worked[awaited - 1] - at_barrier, -np.inf)
        offset[(self._kind == _NO_BARRIER) | self._barriers(without)] = -np.inf
        return max(_idle_time(self._target, offset, lead) + float(worked[-1]), 1.0)

    def _barriers(self, cause: Cause | None) -> NDArray[np.bool_]:
        return np.equal(self._kind, _REMOVED_WITH.get(cause, -1))

    def _before(self, time: Intervals) -> tuple[Ints, Ints]:
        return time.before(self._issued), time.before(self._barrier_time)

    def _latencies(self, operations: Operations, own: Ints, delay_ns: int) -> Ints:
        """From launch to start on an idle GPU: as traced where it was idle, and else the median."""
        issued = self._issued[:-1]
        latest = operations.returned[own] + LAUNCH_ALLOWANCE_NS + delay_ns
        latency = np.maximum(np.minimum(operations.start[own], latest) - issued, 0)
        on_idle = issued >= np.append(issued[:1], self._done[:-2])
        return np.where(
            on_idle, latency, min(int(np.median(latency[on_idle])), LAUNCH_ALLOWANCE_NS)
        )

    def _find_device_time(self, device: Device, account: Account) -> None:
        """Time of unknown cause stays with the work that follows it, whatever is removed."""
        self._run = np.diff(device.busy.before(self._done), prepend=0)
        traced_gap = np.diff(account.gaps.before(self._done), prepend=0)
        self._run += traced_gap * self._is_graph  # These lie between its nodes.
        traced_gap *= ~self._is_graph
        follows = device.busy.holds(np.roll(self._done, 1)) | (self._run == 0)
        follows |= self._is_graph & account.gaps.holds(np.roll(self._done, 1))
        self._gap = np.where((traced_gap > 0) | follows, traced_gap, STREAM_GAP_NS)
        if (unknown := account.time[Cause.UNKNOWN]).total:
            self._run += np.diff(unknown.before(self._done), prepend=0)

    def _find_waits(
        self, findings: Findings, device: Device, own: Ints
    ) -> tuple[Intervals, Intervals]:
        """Gives the time until their work ended, and the time that they then took to return.

        A wait holds the GPU up only if its thread launches next. A free waits even where it had
        nothing to wait for in the trace.
        """
        timeline, calls, caller = (
            findings.timeline,
            findings.timeline.calls,
            findings.program.caller,
        )
        is_free = timeline.named(FREES)
        rows = np.flatnonzero(findings.synchronising.calls | is_free)
        rows = rows[np.isin(caller[calls.thread[rows]], caller[device.threads])]
        rows = rows[np.argsort(calls.end[rows], kind="stable")]
        position = np.searchsorted(self._issued[:-1], calls.end[rows])
        launching = calls.thread[timeline.operations.call[own[np.minimum(position, len(own) - 1)]]]
        holds_up = (caller[launching] == caller[calls.thread[rows]]) & (position > 0)
        rows, position = rows[holds_up], position[holds_up]

        end = calls.end[rows]
        start = np.minimum(np.maximum(calls.start[rows], self._issued[position - 1]), end)
        latest = end + device.delay_ns + ROUNDING_NS
        awaited = np.minimum(np.searchsorted(self._done, latest, side="right"), position)
        ready = np.where(awaited > 0, np.clip(self._done[awaited - 1], start, end), start)
        self._wait_start, self._wait_position, self._awaited = start, position, awaited
        self._is_free = is_free[rows]
        return union(start, ready), union(ready, end)

    def _plan_blocks(self, counted: NDArray[np.bool_]) -> None:
        """Cuts the operations into blocks, so that the host can be held up only before a block."""
        steps = np.arange(0, len(self._issued), BLOCK)
        deepest = (steps - np.searchsorted(self._done, self._issued[steps], side="right")).max()
        depth = max(QUEUE_DEPTH, -(-deepest // BLOCK) * BLOCK)
        awaited = self._awaited[counted]
        cuts = np.concatenate((awaited, self._wait_position[counted], steps))
        order = np.argsort(cuts, kind="stable")

        def column(for_waits: Ints, for_steps: Ints) -> Ints:
            values: Ints = np.concatenate((np.zeros_like(awaited), for_waits, for_steps))[order]
            return values

        self._cuts = cuts[order]
        self._target = np.searchsorted(self._cuts, column(awaited, np.maximum(steps - depth, 0)))
        self._barrier_time = column(self._wait_start[counted], self._issued[steps])
        kind = np.where(self._is_free[counted], _FREE, _WAIT)
        kind[self._wait_position[counted] == len(self._issued) - 1] = _LAST_WAIT
        self._kind = column(kind, np.full(len(steps), _FULL_QUEUE))


_NO_BARRIER, _WAIT, _FREE, _LAST_WAIT, _FULL_QUEUE = range(5)
_REMOVED_WITH: dict[Cause | None, int] = {
    Cause.WAITS: _WAIT,
    Cause.ALLOCATIONS: _FREE,
    Cause.LAUNCHES: _FULL_QUEUE,  # A graph takes one slot.
}


def _idle_time(targets: Ints, offsets: Floats, leads: Floats) -> float:
    """Before each block the host may be held up, until the GPU has reached an earlier block."""
    held_up, idle, idle_before = 0.0, 0.0, array("d", [0.0])
    for target, offset, lead in zip(targets.data, offsets.data, leads.data, strict=True):
        held_up = max(held_up, idle_before[target] + offset)
        idle = max(idle, held_up + lead)
        idle_before.append(idle)
    return idle
