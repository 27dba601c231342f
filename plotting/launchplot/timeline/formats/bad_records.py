"""Leaves out the records whose times cannot be true."""

from dataclasses import replace

import numpy as np

from launchplot.timeline.formats.trace import Flags, Ints, Trace, Work, take
from launchplot.timeline.intervals import groups

FAR_FROM_ZERO_NS = 60 * 10**9
FAR_FROM_CALLS_NS = 24 * 3600 * 10**9
OVERLAP_TOLERANCE_NS = 20_000
# Where more records than this overlap, the tracer has filed several streams under one id.
MOST_OVERLAPPING, MOST_OVERLAPPING_SHARE = 3, 0.1


def without_impossible(trace: Trace) -> Trace:
    calls, work = trace.calls, trace.work
    # A tracer writes zero for a time that it could not take. But a trace can also begin at zero.
    zero_calls = calls.start == 0
    if zero_calls.all() or calls.start[~zero_calls].min() < FAR_FROM_ZERO_NS:
        zero_calls[:] = False
    zero_work = (work.start == 0) & bool((calls.start[~zero_calls] > 0).all())
    zero_work |= _far_from(calls.start[~zero_calls], work)
    if zero_calls.any() or zero_work.any():
        calls, work = take(calls, ~zero_calls), take(work, ~zero_work)

    overlapping, kept = _overlapping(work)
    damage = replace(
        trace.damage,
        without_times=trace.damage.without_times + int(zero_calls.sum() + zero_work.sum()),
        overlapping=int(overlapping.sum()),
        overlapping_kept=kept,
    )
    work = take(work, ~overlapping) if overlapping.any() else work
    return replace(trace, calls=calls, work=work, damage=damage)


def _far_from(called: Ints, work: Work) -> Flags:
    """A missing time is far from zero once the tracer has moved the origin of all times."""
    if not len(called):
        return np.zeros(len(work.start), dtype=np.bool_)
    first, last = called.min() - FAR_FROM_CALLS_NS, called.max() + FAR_FROM_CALLS_NS
    far: Flags = (work.start < first) | (work.end > last)
    return far & ~far.all()


def _overlapping(work: Work) -> tuple[Flags, int]:
    """The records whose lengths are impossible, and a count of those that overlap but are kept."""
    impossible, kept = np.zeros(len(work.start), dtype=np.bool_), 0
    for _, rows in groups(work.stream):
        rows = rows[work.correlation[rows] > 0]
        if len(rows) < 3:
            continue
        found = _outlasting(work, rows[np.argsort(work.start[rows], kind="stable")])
        if len(found) <= max(MOST_OVERLAPPING, MOST_OVERLAPPING_SHARE * len(rows)):
            impossible[found] = True
        else:
            kept += len(found)
    return impossible, kept


def _outlasting(work: Work, rows: Ints) -> Ints:
    """Of a stream's records in order, those that outlast any two that later calls queued.

    Less is possible: a dependent launch starts early, and one graph's nodes run side by side.
    """
    end = work.end[rows]
    one_ended = _least_from_here(end)
    two_ended = _least_from_here(np.maximum(end[:-1], one_ended[1:]))
    new_call = np.diff(work.correlation[rows], prepend=0) != 0
    next_call = np.append(np.flatnonzero(new_call), len(rows))[np.cumsum(new_call)]
    followed = np.flatnonzero(next_call < len(two_ended))
    outlasts: Flags = end[followed] > two_ended[next_call[followed]] + OVERLAP_TOLERANCE_NS
    return rows[followed[outlasts]]


def _least_from_here(values: Ints) -> Ints:
    return np.minimum.accumulate(values[::-1])[::-1]
