"""Finds when a GPU was waiting for a data loader."""

import numpy as np

from launchplot.timeline.account.devices import Device
from launchplot.timeline.account.findings import Findings
from launchplot.timeline.formats.trace import Ints
from launchplot.timeline.intervals import NEVER, Intervals, union


def time_loading(findings: Findings, device: Device, quiet: Intervals) -> Intervals:
    """`quiet` is the long stretches in which no thread queued work.

    A thread that prefetches is nearly always in its loader, even while another thread sets the
    pace. So a loader counts only if its thread ends the idle time, or if all threads are quiet.
    """
    anywhere = _in_a_loader(findings, device.threads)
    if not anywhere.total:
        return NEVER
    parts = [anywhere & quiet]
    for thread, idle in device.by_thread(findings.timeline, device.idle).items():
        parts.append(idle & _in_a_loader(findings, np.array([thread])))
    start, end = zip(*((part.start, part.end) for part in parts), strict=True)
    return union(np.concatenate(start), np.concatenate(end))


def _in_a_loader(findings: Findings, threads: Ints) -> Intervals:
    threads = np.union1d(threads, findings.program.caller[threads])
    time = NEVER
    for scopes in findings.program.loaders:
        time |= scopes.time_open(threads)
    return time
