"""Says where in the program the waits, the allocations, the launches and the idle time lie."""

import re

import numpy as np

from launchplot.timeline.account.attribution import Account
from launchplot.timeline.account.findings import Device, Findings
from launchplot.timeline.calls.scopes import FRAME, MODULE, Scopes, public_operators
from launchplot.timeline.calls.waits import ALLOCATES
from launchplot.timeline.calls.window import folded
from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import NONE, Flags, Ints, distinct
from launchplot.timeline.intervals import Intervals, batches
from launchplot.timeline.summary.breakdown import MAX_NAMES
from launchplot.timeline.summary.model import PlaceRow, Places, Site

API_VERSION = re.compile(r"_v\d{4,}$")
INSTANCE = re.compile(rf"^{re.escape(MODULE)}(.*?)(_\d+)?$")


def wait_sites(findings: Findings, device: Device, account: Account) -> list[Site]:
    waits = account.waits
    cost = np.zeros(len(findings.timeline.calls.start), dtype=np.int64)
    cost[waits.call] = account.time[Cause.WAITS].within(waits.since, waits.until)
    return _sites(findings, device, findings.synchronising.calls, cost)


def allocation_sites(findings: Findings, device: Device, account: Account) -> list[Site]:
    """A call costs the idle time inside it. A free that waited also costs what a wait does."""
    calls, waits, idle = findings.timeline.calls, account.waits, account.time[Cause.ALLOCATIONS]
    chosen = findings.timeline.named(ALLOCATES)
    cost = np.zeros(len(calls.start), dtype=np.int64)
    cost[waits.call] = (idle - account.host.allocating).within(waits.since, waits.until)
    cost[chosen] += idle.within(calls.start[chosen], calls.end[chosen])
    chosen &= (calls.end > findings.timeline.start) & (calls.start < findings.timeline.end)
    return _sites(findings, device, chosen, cost)


def _sites(findings: Findings, device: Device, chosen: Flags, cost: Ints) -> list[Site]:
    """For the processes that feed the device, those that took longest first."""
    trace, calls, program = findings.timeline.trace, findings.timeline.calls, findings.program
    process = trace.process_of_threads()
    rows = np.flatnonzero(chosen & findings.window.calls)
    rows = rows[np.isin(process[calls.thread[rows]], process[device.threads])]
    if not len(rows):
        return []
    # A call's middle, because times that were rounded can put its start outside its operator.
    length = calls.end[rows] - calls.start[rows]
    thread, middle = calls.thread[rows], calls.start[rows] + length // 2
    operator = public_operators(trace, program.caller, thread, middle)
    frame = program.own_frames.names_at(thread, middle)
    every = Scopes(trace.frames, trace.matching(trace.frames.name, FRAME), program.caller)
    origin = every.names_at(thread, middle)
    frame = np.where(frame == NONE, origin, frame)
    keys, site = distinct(
        calls.name[rows], operator, frame, np.where(origin == frame, NONE, origin)
    )
    counts = np.bincount(site)
    spent, idle = (np.bincount(site, weights=each) for each in (length, cost[rows]))
    names = [*trace.names, None]
    return [
        Site(
            call=API_VERSION.sub("", trace.names[keys[each][0]]),
            operator=names[keys[each][1]],
            frame=names[keys[each][2]],
            origin=names[keys[each][3]],
            count=int(counts[each]),
            ns=int(spent[each]),
            idle_ns=int(idle[each]),
        )
        for each in np.argsort(-spent, kind="stable")[:MAX_NAMES].tolist()
    ]


def places(findings: Findings, device: Device) -> Places:
    program, timeline = findings.program, findings.timeline
    queuing = timeline.operations.call[device.operations]
    queuing = queuing[findings.window.calls[queuing]]
    idle = device.by_thread(timeline, device.idle)
    return Places(
        *(
            place_rows(findings, scopes, queuing, idle)
            for scopes in (program.operators, program.modules, program.ranges)
        )
    )


def place_rows(
    findings: Findings, scopes: Scopes, queuing: Ints, idle: dict[int, Intervals]
) -> list[PlaceRow]:
    """Most idle time first. Empty where the trace has no such scopes."""
    names, calls = findings.timeline.trace.names, findings.timeline.calls
    launches = np.zeros(len(names), dtype=np.int64)
    for part in batches(len(queuing)):
        start, end = calls.start[queuing[part]], calls.end[queuing[part]]
        inside = scopes.names_at(calls.thread[queuing[part]], start + (end - start) // 2)
        launches += np.bincount(inside[inside != NONE], minlength=len(names))
    idle_ns = scopes.time_by_name(idle, len(names))
    totals: dict[str | None, tuple[int, int]] = {}
    for index in np.flatnonzero(launches | idle_ns).tolist():
        name = INSTANCE.sub(r"\1", folded(names[index]))
        count, time = totals.get(name, (0, 0))
        totals[name] = count + int(launches[index]), time + int(idle_ns[index])
    outside = (
        len(queuing) - int(launches.sum()),
        sum(time.total for time in idle.values()) - int(idle_ns.sum()),
    )
    if totals and any(outside):
        totals[None] = outside
    rows = [PlaceRow(name, *figures) for name, figures in totals.items()]
    return sorted(rows, key=lambda row: (-row.idle_ns, -row.launches))[:MAX_NAMES]
