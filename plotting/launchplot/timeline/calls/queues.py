"""A queue's outstanding operations, and which calls waited for room in it, told from times alone.

An operation is outstanding from the return of its call to its end. A full queue stops growing, and
a call that meets it returns just after an operation leaves. A call that is slow for its own reasons
returns at any time, and the queue can grow on afterwards. The limit varies with the driver, its
settings and the size of the operations, so it is sought anew in each episode: a stretch during
which the queue is never empty.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from launchplot.timeline.calls.correlation import Operations
from launchplot.timeline.formats.trace import Flags, Ints
from launchplot.timeline.intervals import groups

MIN_LIMIT = 16
NEAR, DEEP = 0.95, 0.7  # of an episode's highest count
SLOW, VERY_SLOW = 2, 10  # times the usual call

JITTER, BAND = 2, 10  # operations
WINDOW = 32  # calls
MAX_GROWTH = 8  # operations, over a window
SLIGHTLY_SLOW = 1.5  # times the usual call
RUN = 8  # calls in a window
REFILLING_CALLS, REFILLING_SHARE = 100, 0.1


@dataclass(frozen=True)
class Queue:
    """When operations entered and left a stream, or a set of streams. Both columns are sorted."""

    entered: Ints
    left: Ints

    @classmethod
    def of(cls, operations: Operations, rows: Ints) -> "Queue":
        entered = operations.returned[rows]
        # Work that ends before its call returns is never outstanding.
        left = np.maximum(operations.end[rows], entered)
        entered.sort()
        left.sort()
        return cls(entered, left)

    def outstanding(self, times: Ints) -> Ints:
        entered = np.searchsorted(self.entered, times, side="right")
        return entered - np.searchsorted(self.left, times, side="right")

    @property
    def peak(self) -> int:
        return int(self.outstanding(self.entered).max())

    def peaks(self, edges: Ints) -> Ints:
        """The highest count between each edge and the next."""
        peaks = self.outstanding(edges[:-1])
        inside = self.entered[(self.entered >= edges[0]) & (self.entered < edges[-1])]
        bins = np.searchsorted(edges, inside, side="right") - 1
        np.maximum.at(peaks, bins, self.outstanding(inside))
        return peaks

    def means(self, edges: Ints) -> NDArray[np.float64]:
        """The count's mean over time between each edge and the next."""
        area = _time_since(self.entered, edges) - _time_since(self.left, edges)
        return np.maximum(np.diff(area), 0) / np.diff(edges)


def _time_since(events: Ints, edges: Ints) -> NDArray[np.float64]:
    """At each edge, the sum of the ages of the events before it."""
    before = np.searchsorted(events, edges)
    sums = np.append(0.0, np.cumsum(events - edges[0], dtype=np.float64))
    ages: NDArray[np.float64] = before * (edges - edges[0]).astype(np.float64) - sums[before]
    return ages


def stream_queues(operations: Operations) -> dict[int, Queue]:
    return {stream: Queue.of(operations, rows) for stream, rows in groups(operations.stream)}


@dataclass(frozen=True)
class Submissions:
    """The calls that put something into one queue, sorted by start."""

    start: Ints
    end: Ints
    name: Ints
    visible: Flags  # the call's work is in the trace; an event record's is not
    after_wait: Flags  # its thread has synchronised since its last such call


class CallTimes:
    """Columns with one row for each call, except `top`, which has one for each episode.

    An episode is a stretch during which the queue is never empty. `begun` is when the device
    reached the traced work: earlier calls may not have had room.
    """

    def __init__(self, submissions: Submissions, queue: Queue, begun: int) -> None:
        start, end, left = submissions.start, submissions.end, queue.left
        self.duration = end - start
        self.depth = queue.outstanding(start).astype(np.int32)
        self.depth_after = np.where(submissions.visible, queue.outstanding(end), 0).astype(np.int32)
        self.episode = np.cumsum(np.append(False, self.depth[1:] == 0))
        heads = np.flatnonzero(np.diff(self.episode, prepend=-1))
        self.top = np.maximum.reduceat(self.depth, heads)

        # The operations that left during a call are left[first:last].
        first, last = (
            np.searchsorted(left, each, "right").astype(np.int32) for each in (start, end)
        )
        release = left[np.minimum(first, len(left) - 1)]
        self.released = (self.depth >= MIN_LIMIT) & (last > first)
        early = self.highest_so_far(self.depth) < np.maximum(self.top[self.episode] // 2, MIN_LIMIT)
        had_room = early & ~self.released & (end >= begun)
        # What a blocked call does after its release is what any call does.
        lags = (end - release)[self.released]
        stand_in = np.median(lags if len(lags) else self.duration)
        self.usual = usual_call(self.duration, submissions.name, had_room, int(stand_in))

        # A call that outlasts the whole queue waited for the device, as a module's loading does.
        held = self.released & (last - first < self.depth)
        self.at_top = held & (self.depth >= NEAR * self.top[self.episode])
        # How much deeper the queue was before and will be again. Where it only fills or only
        # drains, this is zero or less.
        before = np.roll(self.highest_so_far(self.depth), 1)
        self.dip = (np.minimum(before, self.highest_later(self.depth)) - self.depth).astype(
            np.int32
        )
        self.deep = self.depth >= DEEP * self.top[self.episode]
        self.held_while_refilling = held & self.deep & (self.dip >= 0)
        self.prompt = held & (end - release <= np.maximum(4 * self.usual, self.duration // 10))
        self.waited = self.prompt & (release - start >= SLOW * self.usual)
        # An operation that needs several slots waits for several to leave.
        lag, interval_before = end - left[last - 1], left[last - 1] - left[np.maximum(last - 2, 0)]
        self.waited_for_more = held & (last - first > 1) & (lag <= SLOW * self.usual)
        self.waited_for_more &= interval_before >= np.maximum(4 * lag, SLOW * self.usual)

    def slower(self, factor: float) -> Flags:
        return self.duration >= factor * self.usual

    def count(self, flags: Flags) -> Ints:
        """How many calls of each episode are flagged."""
        return np.bincount(self.episode[flags], minlength=len(self.top))

    def highest_so_far(self, values: Ints) -> Ints:
        """The highest value in each call's episode, up to that call."""
        floor = self.episode << 32
        highest: Ints = np.maximum.accumulate(values + floor) - floor
        return highest

    def highest_later(self, values: Ints) -> Ints:
        """The highest value in each call's episode, after that call."""
        floor = self.episode << 32
        later = np.maximum.accumulate((values - floor)[::-1])[::-1]
        return np.append(later[1:] + floor[:-1], 0)


def usual_call(duration: Ints, name: Ints, sample: Flags, stand_in: int) -> Ints:
    """For each call, the median of the sampled calls: those of its own API, if there are a few."""
    usual = np.full_like(duration, np.median(duration[sample]) if sample.any() else stand_in)
    for _, rows in groups(name):
        own = duration[rows[sample[rows]]]
        if len(own) >= 3:
            usual[rows] = np.median(own)
    return np.maximum(usual, 1)


@dataclass(frozen=True)
class Rule:
    """So many calls at the top of an episode, each so many times slower than usual."""

    calls: int
    slowdown: float
    prompt: bool  # each must also return just after the first completion


# With few blocked calls, each must be much slower than usual to count.
RULES = (
    Rule(1, 100, prompt=True),
    Rule(3, VERY_SLOW, prompt=True),
    Rule(8, SLOW, prompt=False),
    Rule(100, 1.2, prompt=False),
)


@dataclass(frozen=True)
class Stalls:
    blocked: Flags
    slow: Flags
    outstanding: Ints  # as each call began
    usual: Ints  # what each call takes when there is room


def find_stalls(
    submissions: Submissions, queue: Queue, known_limit: int | None, begun: int
) -> Stalls:
    if queue.peak < MIN_LIMIT:
        none, duration = np.zeros_like(submissions.visible), submissions.end - submissions.start
        usual = usual_call(duration, submissions.name, ~none, 0)
        return Stalls(none, none, queue.outstanding(submissions.start), usual)
    times = CallTimes(submissions, queue, begun)
    depth, slow = times.depth, times.slower(SLOW)
    limit = _limits(times, known_limit)[times.episode]
    blocked = (limit > 0) & times.released & (depth >= limit) & (submissions.visible | slow)

    # Large parameters and unseen entries move the limit within an episode. The queue is then full
    # where very slow calls in turn each return just after a completion, and it grows no further...
    ahead = sliding_window_view(np.pad(depth, (0, WINDOW - 1)), WINDOW).max(axis=1)
    level = ahead - depth <= MAX_GROWTH
    very_slow = times.released & times.slower(VERY_SLOW)
    blocked[very_slow] |= _in_runs((times.waited & level)[very_slow], RUN, window=RUN)
    # ...or where it keeps refilling among many slow calls.
    blocked |= (
        _keeps_refilling(times, submissions)[times.episode] & times.held_while_refilling & slow
    )

    # Once it has been full, less evidence will do: a few calls that return just after a completion,
    # or, where kernels are little longer than their launches, a run of slightly slow ones.
    was_full = times.highest_so_far(blocked.astype(np.int64)) > 0
    waited = times.waited | (times.waited_for_more & slow)
    blocked |= was_full & _in_runs(blocked | waited, 3)
    slightly_slow = times.slower(SLIGHTLY_SLOW) & ~very_slow
    blocked |= was_full & _in_runs(times.held_while_refilling & slightly_slow, RUN)
    # A graph's nodes and event records free their slots unseen. So at a count that has blocked
    # other calls, a very slow call was blocked even though no operation left during it.
    full_at = _commonest(times.episode[blocked], depth[blocked], len(times.top))[times.episode]
    blocked |= (full_at > 0) & (depth >= full_at) & times.slower(VERY_SLOW)
    return Stalls(blocked, slow, depth, times.usual)


def _limits(times: CallTimes, known_limit: int | None) -> Ints:
    """The count at which each episode was full; zero where it never was."""
    episode, depth, top = times.episode, times.depth, times.top
    limit = np.zeros_like(top)
    for rule in RULES:
        slow = times.released & times.slower(rule.slowdown)
        held = times.at_top & slow & (times.prompt | (not rule.prompt))
        level = _commonest(episode[held], depth[held], len(top))
        short = level[episode] - depth
        stalls = times.count(held & (short <= 0))
        # At a real limit, reaching it is followed by a stall at least every other time...
        regular = 2 * stalls + 2 >= times.count(times.depth_after >= level[episode])
        # ...and slow calls pile up there, where otherwise they spread over the counts below.
        spread = times.count(slow & (short >= JITTER) & (short <= BAND))
        sharp = (top - level <= JITTER) & (stalls >= spread)
        limit = np.where((stalls >= rule.calls) & regular & sharp, level, limit)
    for known in sorted({*limit.tolist(), known_limit or 0} - {0}):
        limit[(limit == 0) & (top >= known) & (top <= known + JITTER)] = known
    return limit


def _keeps_refilling(times: CallTimes, submissions: Submissions) -> Flags:
    """The episodes that keep refilling among slow calls, with no wait to hold them level."""
    stalls = times.count(times.held_while_refilling & times.slower(SLOW) & (times.dip >= JITTER))
    enough = np.maximum(REFILLING_CALLS, REFILLING_SHARE * times.count(times.deep))
    refilling: Flags = (stalls >= enough) & (times.count(times.deep & submissions.after_wait) == 0)
    return refilling


def _commonest(episode: Ints, depth: Ints, episodes: int) -> Ints:
    """Each episode's commonest depth, the higher of equals; zero where it has none."""
    pairs, counts = np.unique((episode << 32) + depth, return_counts=True)
    pairs = pairs[np.lexsort((counts, pairs >> 32))]
    pairs = pairs[np.diff(pairs >> 32, append=episodes) > 0]
    level = np.zeros(episodes, dtype=np.int64)
    level[pairs >> 32] = pairs & 0xFFFFFFFF
    return level


def _in_runs(flags: Flags, count: int, window: int = WINDOW) -> Flags:
    """The flags that are among `count` of them within a window."""
    rows = np.flatnonzero(flags)
    kept = np.zeros_like(flags)
    if len(rows) >= count:
        firsts = np.flatnonzero(rows[count - 1 :] - rows[: 1 - count] < window)
        for offset in range(count):
            kept[rows[firsts + offset]] = True
    return kept
