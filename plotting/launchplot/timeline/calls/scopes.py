"""Finds the operator, frame, module or range of the program in which a call was made."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from launchplot.timeline.calls.correlation import Timeline
from launchplot.timeline.formats.trace import NONE, Flags, Ints, Ranges, Trace
from launchplot.timeline.intervals import (
    Intervals,
    batches,
    groups,
    last_open,
    outermost,
    union,
)

MODULE = "nn.Module: "
FRAME = r"\(\d+\): "
# PyTorch cuts the folders of sys.path off a frame's file, so a package is known by its name.
FRAMEWORKS = {"torch", "torchvision", "torchaudio", "triton", "cupy", "numba", "jax", "einops"}
FRAMEWORKS |= {"transformers", "accelerate", "lightning", "pytorch_lightning", "lightning_fabric"}
FRAMEWORKS |= {"deepspeed", "diffusers", "peft", "trl", "timm", "torchmetrics", "torch_geometric"}
FRAMEWORKS |= {"sentence_transformers", "bitsandbytes", "flash_attn", "xformers", "apex"}
FRAMEWORKS |= {"megatron", "vllm", "sglang"}
PACKAGES = FRAMEWORKS | {"numpy", "tqdm", "datasets", "wandb"}
FRAMEWORK = rf"(^|-packages[/\\])({'|'.join(FRAMEWORKS)})[/\\]"
INSTALLED = (
    r"(site|dist)-packages|[/\\]lib[/\\]python3|^<frozen |"
    rf"^({'|'.join(PACKAGES)})[/\\]|^({'|'.join(sys.stdlib_module_names)})(\.py\(|[/\\])"
)
BEST_OPERATORS_FIRST = ("^aten::(?!_|copy_$)", "^aten::(?!_)", "")
BACKWARD = r"^autograd::engine|Backward\d*$|AccumulateGrad$"
BACKWARD_THREAD = "pt_autograd"
BACKWARD_SHARE = 0.9
LOADER_RANGE = (
    r"(?i)data[ _-]?load|load[ _-]?(data|batch)|(next|get|fetch)[ _-]?batch|^data$"
    r"|^enumerate\(DataPipe\)|^DALI\w*Iterator"
)
LOADER_FRAME = r"dataloader\.py\(\d+\): (__next__|__iter__)"

MOST_THREADS = 16  # of each kind: every pair is tried
LEAST_SHARE = 0.75  # of a thread's launches, that must lie inside the other's operators


class Scopes:
    """Some rows of a table of ranges. A backward thread is also in those of its caller."""

    def __init__(self, ranges: Ranges, chosen: Flags, caller: Ints) -> None:
        self.ranges, self._caller = ranges, caller
        rows = np.flatnonzero(chosen).astype(np.int32)
        self._by_thread = {}
        for thread, positions in groups(ranges.thread[rows]):
            own = rows[positions]
            # Of scopes that start together, the longest comes first: it encloses the others.
            self._by_thread[thread] = own[np.lexsort((-ranges.end[own], ranges.start[own]))]

    def names_at(self, threads: Ints, times: Ints) -> Ints:
        """The name of the innermost scope at each time on its thread, or NONE."""
        names = np.full(len(times), NONE, dtype=np.int32)
        if not self._by_thread:
            return names
        for thread, rows in groups(threads):
            for own in self._visible_from(thread):
                found = last_open(self.ranges.start[own], self.ranges.end[own], times[rows])
                names[rows[found != NONE]] = self.ranges.name[own[found[found != NONE]]]
                rows = rows[found == NONE]
        return names

    def time_by_name(self, time_by_thread: dict[int, Intervals], names: int) -> Ints:
        """Shares each thread's time out: a moment goes to the innermost scope alone."""
        totals = np.zeros(names, dtype=np.int64)
        for thread, time in time_by_thread.items():
            for own in self._visible_from(thread):
                start, end = self.ranges.start[own], self.ranges.end[own]
                # Between one edge and the next, the innermost scope stays the same.
                edges = np.sort(np.append(start, end), kind="stable")
                for part in batches(len(edges) - 1):
                    since, until = edges[:-1][part], edges[1:][part]
                    found = last_open(start, end, since)
                    inside = found != NONE
                    name = self.ranges.name[own[found[inside]]]
                    np.add.at(totals, name, time.within(since[inside], until[inside]))
                if self._caller[thread] != thread:
                    time = time - union(start, end)
        return totals

    def rows(self, threads: Ints) -> Ints:
        """The table's rows that are scopes of these threads."""
        rows = [self._by_thread[each] for each in threads.tolist() if each in self._by_thread]
        return np.concatenate([*rows, np.empty(0, dtype=np.int32)])

    def _visible_from(self, thread: int) -> Iterator[Ints]:
        for each in dict.fromkeys((thread, int(self._caller[thread]))):
            if each in self._by_thread:
                yield self._by_thread[each]

    def outermost(self) -> Flags:
        """For each row of the table: it is one of these scopes, and lies inside no other."""
        flags = np.zeros(len(self.ranges.start), dtype=np.bool_)
        for rows in self._by_thread.values():
            flags[rows] = outermost(self.ranges.end[rows])
        return flags


@dataclass(frozen=True)
class Program:
    caller: Ints  # for each thread: itself, or for a backward thread the one that calls backward()
    operators: Scopes  # as the program called them: without those inside an aten:: operator
    modules: Scopes
    ranges: Scopes
    own_frames: Scopes  # those outside installed packages
    loaders: list[Scopes]


def find_program(timeline: Timeline) -> Program:
    trace = timeline.trace
    operators, frames, ranges = trace.operators, trace.frames, trace.ranges
    caller = _callers(timeline)
    aten = trace.matching(operators.name, "^aten::")
    called = ~aten | Scopes(operators, aten, caller).outermost()
    is_operator = np.zeros(len(trace.names), dtype=np.bool_)
    is_operator[operators.name] = True
    return Program(
        caller=caller,
        operators=Scopes(operators, called, caller),
        modules=Scopes(frames, trace.matching(frames.name, f"^{re.escape(MODULE)}"), caller),
        ranges=Scopes(ranges, ~is_operator[ranges.name], caller),
        own_frames=Scopes(frames, is_own_frame(trace), caller),
        loaders=[
            Scopes(ranges, _loader_ranges(timeline, caller), caller),
            Scopes(frames, trace.matching(frames.name, LOADER_FRAME), caller),
        ],
    )


def is_own_frame(trace: Trace) -> Flags:
    return trace.matching(trace.frames.name, FRAME) & ~trace.matching(trace.frames.name, INSTALLED)


def public_operators(trace: Trace, caller: Ints, threads: Ints, times: Ints) -> Ints:
    """The innermost operator that is not a detail of another: aten::to, not its aten::copy_."""
    operators = trace.operators
    names = np.full(len(times), NONE, dtype=np.int32)
    # Only operators that are open at one of the times matter, and they are few.
    moments = np.sort(times)
    open_then = np.searchsorted(moments, operators.start) < np.searchsorted(moments, operators.end)
    for pattern in BEST_OPERATORS_FIRST:
        chosen = open_then & trace.matching(operators.name, pattern)
        found = Scopes(operators, chosen, caller).names_at(threads, times)
        names = np.where(names == NONE, found, names)
    return names


def _callers(timeline: Timeline) -> Ints:
    """PyTorch runs a backward pass on a thread of its own, while the caller waits."""
    trace, calls = timeline.trace, timeline.calls
    count = len(trace.threads)
    caller = np.arange(count)
    thread, start = calls.thread[timeline.operations.call], calls.start[timeline.operations.call]
    backward = Scopes(trace.operators, trace.matching(trace.operators.name, BACKWARD), caller)
    queued = np.bincount(thread, minlength=count)
    in_backward = np.bincount(thread[backward.names_at(thread, start) != NONE], minlength=count)
    is_backward = in_backward > BACKWARD_SHARE * queued
    is_backward |= [BACKWARD_THREAD in each.name for each in trace.threads]
    has_ranges = np.bincount(trace.ranges.thread, minlength=count) > 0
    for _, threads in groups(trace.process_of_threads()):
        others = threads[~is_backward[threads]]
        if len(others):
            main = others[np.lexsort((has_ranges[others], queued[others]))[-1]]
            caller[threads[is_backward[threads]]] = main
    return caller


def _loader_ranges(timeline: Timeline, caller: Ints) -> Flags:
    """A range that is named like a loader, but launches most of the work, is none."""
    trace, calls = timeline.trace, timeline.calls
    named = trace.matching(trace.ranges.name, LOADER_RANGE)
    queuing = timeline.operations.call
    inside = Scopes(trace.ranges, named, caller).names_at(
        calls.thread[queuing], calls.start[queuing]
    )
    queued = np.bincount(inside[inside != NONE], minlength=len(trace.names))
    by_pytorch = trace.matching(trace.ranges.name, r"^enumerate\(DataLoader\)")
    return named & (by_pytorch | (2 * queued[trace.ranges.name] <= len(queuing)))


def with_threads_matched(timeline: Timeline) -> Timeline:
    """PyTorch can file a thread's operators under the system's id, and its calls under pthreads'.

    No call would then lie in any operator, frame or range.
    """
    trace = timeline.trace
    same = _calling_threads(timeline)
    if (same == np.arange(len(same))).all():
        return timeline
    operators, frames, ranges = (
        replace(table, thread=same[table.thread])
        for table in (trace.operators, trace.frames, trace.ranges)
    )
    matched = replace(trace, operators=operators, frames=frames, ranges=ranges)
    return replace(timeline, trace=matched)


def _calling_threads(timeline: Timeline) -> Ints:
    """For each thread, the one that holds its calls."""
    trace, calls, queuing = timeline.trace, timeline.calls, timeline.operations.call
    operators, process = trace.operators, trace.process_of_threads()
    launching = calls.thread[queuing]
    launches, scopes = (
        np.bincount(each, minlength=len(process)) for each in (launching, operators.thread)
    )
    same = np.arange(len(process), dtype=np.int32)
    unplaced = _busiest(launches, scopes == 0)
    if not unplaced:
        return same
    in_operators = {}
    for thread in _busiest(scopes, launches == 0):
        own = operators.thread == thread
        in_operators[thread] = union(operators.start[own], operators.end[own])
    for thread in unplaced:
        others = [each for each in in_operators if process[each] == process[thread]]
        if not others:
            continue
        times = calls.start[queuing[launching == thread]]
        shares = [in_operators[each].holds(times).mean() for each in others]
        if max(shares) >= LEAST_SHARE:
            best = others[int(np.argmax(shares))]
            same[best] = thread
            del in_operators[best]
    return same


def _busiest(counts: Ints, chosen: Flags) -> list[int]:
    threads = np.flatnonzero(chosen & (counts > 0))
    ranked: list[int] = threads[np.argsort(-counts[threads], kind="stable")].tolist()
    return ranked[:MOST_THREADS]
