"""Finds the calls that a full queue blocked, and the limit that they met."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from launchplot.timeline.calls.correlation import QUEUES_WORK, Timeline
from launchplot.timeline.calls.queues import (
    MIN_LIMIT,
    Queue,
    Stalls,
    Submissions,
    find_stalls,
    usual_call,
)
from launchplot.timeline.formats.trace import NONE, Calls, Flags, Ints
from launchplot.timeline.intervals import groups, last_open

TAKES_A_SLOT = r"EventRecord|StreamWait|StreamWriteValue|LaunchHostFunc|StreamAddCallback"
BACKLOG_NS = 1_000_000

DRIVER_RECORD = r"(?i)command buffer full"
NEIGHBOURS = 8


@dataclass(frozen=True)
class Blocking:
    blocked: Flags  # for each call
    lost: Ints  # for each call: the time beyond a usual call, if it was blocked
    stream: Ints  # for each call: the stream that it fed, or NONE
    met: Ints  # for each blocked call: the outstanding count on its stream, or 0 if not known
    inferred: Flags  # for each call: its times alone show that it was blocked
    driver_records: Flags  # for each of Trace.overhead: it says that the queue was full
    backlog: bool  # the device was still at work on something from before the trace

    def limit(self, calls: Flags) -> int | None:
        """The commonest count that the blocked ones among these calls met."""
        counts = np.bincount(self.met[calls & (self.met > 0)])
        return int(np.flatnonzero(counts == counts.max())[-1]) if len(counts) else None


def find_blocking(
    timeline: Timeline, synchronising: Flags, work_lost: Flags, known_limit: int | None
) -> Blocking:
    calls, operations = timeline.calls, timeline.operations
    stream = _streams_fed(timeline)
    candidates = np.flatnonzero((stream != NONE) & ~synchronising)
    after_wait = np.zeros_like(synchronising)
    after_wait[candidates] = np.diff(np.cumsum(synchronising)[candidates], prepend=0) > 0
    candidates = candidates[np.argsort(calls.start[candidates], kind="stable")]
    places = [(each.process, each.gpu) for each in timeline.trace.streams]
    labels = {place: label for label, place in enumerate(places)}
    place = np.array([labels[each] for each in places], dtype=np.int64)
    begun = _backlog_ends(timeline, place)

    def search(queue_of_stream: Ints, limit: int | None) -> Iterator[tuple[Ints, Stalls]]:
        members = dict(groups(queue_of_stream[operations.stream]))
        for label, positions in groups(queue_of_stream[stream[candidates]]):
            rows = candidates[positions]
            visible = timeline.operation_of_call[rows] != NONE
            submissions = Submissions(
                calls.start[rows], calls.end[rows], calls.name[rows], visible, after_wait[rows]
            )
            since = begun.get(int(place[stream[rows[0]]]), int(submissions.start[0]))
            yield rows, find_stalls(submissions, Queue.of(operations, members[label]), limit, since)

    blocked = np.zeros(len(stream), dtype=np.bool_)
    met, usual = np.zeros(len(stream), dtype=np.int32), np.zeros(len(stream), dtype=np.int64)
    for rows, stalls in search(np.arange(len(places)), known_limit):
        blocked[rows], met[rows], usual[rows] = stalls.blocked, stalls.outstanding, stalls.usual
    if len(labels) < len(places):
        # Streams share a hardware queue once they outnumber the connections to the device.
        for rows, stalls in search(place, None):
            blocked[rows] |= stalls.blocked & stalls.slow

    inferred = blocked
    recorded, records = recorded_as_blocked(timeline, ~synchronising)
    if recorded.any():
        blocked = recorded > 0
    duration = calls.end - calls.start
    free = (stream != NONE) & ~synchronising & ~blocked
    # Either estimate can only be raised by blocked calls that it took for free ones.
    usual = np.minimum(usual, usual_call(duration, calls.name, free, int(usual.max())))
    lost = np.where(blocked, np.maximum(duration - usual, 0), 0)
    if recorded.any() and not free.any():
        lost = np.minimum(recorded, duration)  # No call shows what a usual one takes.
    met[~blocked] = 0
    met[_behind_unseen_work(timeline, blocked, stream, work_lost, begun, place)] = 0
    return Blocking(blocked, lost, stream, met, inferred, records, bool(begun))


def _behind_unseen_work(
    timeline: Timeline,
    blocked: Flags,
    stream: Ints,
    work_lost: Flags,
    begun: dict[int, int],
    place: Ints,
) -> Ints:
    """The blocked calls whose count is too low: the queue held work that the trace can't count."""
    work = timeline.trace.work
    unseen_until = np.full(len(place), np.iinfo(np.int64).min)
    for label, time in begun.items():
        unseen_until[label] = time
    first_start = np.full(len(place), np.iinfo(np.int64).max)
    np.minimum.at(first_start, timeline.operations.stream, timeline.operations.start)
    earlier = np.flatnonzero(timeline.lacks_call)
    earlier = earlier[work.start[earlier] < first_start[work.stream[earlier]]]
    np.maximum.at(unseen_until, place[work.stream[earlier]], work.end[earlier])

    rows = np.flatnonzero(blocked)
    too_early = timeline.calls.start[rows] < unseen_until[place[stream[rows]]]
    return rows[too_early | work_lost[rows]]


def _streams_fed(timeline: Timeline) -> Ints:
    """A call that leaves no work in the trace is taken to use its thread's latest stream."""
    latest = timeline.latest_operation
    queues = (timeline.operation_of_call != NONE) | timeline.named(f"{QUEUES_WORK}|{TAKES_A_SLOT}")
    return np.where(queues & (latest != NONE), timeline.operations.stream[latest], NONE).astype(
        np.int32
    )


def _backlog_ends(timeline: Timeline, place: Ints) -> dict[int, int]:
    """When work first started, on each device that let many calls go by before it did."""
    operations = timeline.operations
    ends = {}
    for label, rows in groups(place[operations.stream]):
        first = int(operations.start[rows].min())
        if np.count_nonzero(operations.returned[rows] < first - BACKLOG_NS) >= MIN_LIMIT:
            ends[label] = first
    return ends


def recorded_as_blocked(timeline: Timeline, may_block: Flags) -> tuple[Ints, Flags]:
    """Each call's time in such records, and which of the tracer's records those are."""
    calls, overhead = timeline.calls, timeline.trace.overhead
    is_record = timeline.trace.matching(overhead.name, DRIVER_RECORD)
    records = np.flatnonzero(is_record)
    recorded = np.zeros(len(calls.start), dtype=np.int64)
    for thread, own in groups(overhead.thread[records]):
        if thread == NONE:
            rows = np.flatnonzero(may_block)
            rows = rows[np.argsort(calls.start[rows], kind="stable")]
        else:
            edges = np.array([thread, thread + 1], dtype=calls.thread.dtype)
            first, last = np.searchsorted(calls.thread, edges)
            rows = first + np.flatnonzero(may_block[first:last])
        if len(rows):
            start, end = overhead.start[records[own]], overhead.end[records[own]]
            owner = _closest(calls, rows, start, end)
            np.add.at(recorded, owner[owner != NONE], np.maximum(end - start, 1)[owner != NONE])
    return recorded, is_record


def _closest(calls: Calls, rows: Ints, start: Ints, end: Ints) -> Ints:
    """Of the calls open in a record's middle, the one whose edges lie closest, or NONE."""
    began, ended, middle = calls.start[rows], calls.end[rows] + 1, start + (end - start) // 2
    nearby = np.searchsorted(began, start, side="right")
    choices = [nearby - back for back in range(NEIGHBOURS)] + [last_open(began, ended, middle)]
    owner, best = np.full(len(start), NONE), np.full(len(start), np.iinfo(np.int64).max)
    for choice in choices:
        row = np.clip(choice, 0, len(rows) - 1)
        misfit = np.abs(began[row] - start) + np.abs(ended[row] - end)
        fits = (began[row] <= middle) & (middle < ended[row]) & (misfit < best)
        owner[fits], best[fits] = rows[row[fits]], misfit[fits]
    return owner
