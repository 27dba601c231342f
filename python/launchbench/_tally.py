"""What the recorder counted, with Python's names for its stacks and threads."""

import linecache
import re
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from launchbench import _jax, _native
from launchbench._errors import MeasurementError
from launchbench._recorder import all_calls_visible

# A query that finds the work finished at once is a wait only if it would have been repeated.
_POLLING_LOOP = re.compile(r"\s*while\b.*([qQ]uery|\.done\b)")
# What only a first call does, by a frame's file and function.
_FIRST_CALLS = (
    ("torch/cuda/graphs.py", "__enter__", "begins a graph's capture"),
    ("_inductor/cudagraph_trees.py", "__init__", "is part of torch.compile's capture"),
    ("_inductor/cudagraph_trees.py", "record_function", "is part of torch.compile's capture"),
    ("_inductor/cudagraph_trees.py", "run_eager", "is part of torch.compile's capture"),
    ("_inductor/cudagraph_trees.py", "add_function", "is part of torch.compile's capture"),
    ("_dynamo/convert_frame.py", "_compile", "is part of compiling"),
    ("_inductor/runtime/triton_heuristics.py", "autotune_to_one_config", "is part of tuning"),
    ("triton/runtime/autotuner.py", "_bench", "is part of tuning"),
)


@dataclass(frozen=True)
class Stack:
    frames: Sequence[tuple[str, int, str]]  # Innermost first.
    own_index: int

    @property
    def own(self) -> tuple[str, int]:
        return self.frames[self.own_index][:2]

    @property
    def origin(self) -> tuple[str, int]:
        return self.frames[0][:2]

    @cached_property
    def summary(self) -> traceback.StackSummary:
        frames = [traceback.FrameSummary(*each, lookup_line=False) for each in self.frames]
        return traceback.StackSummary.from_list(frames[::-1])

    def mentions(self, texts: Sequence[str]) -> bool:
        return any(text in file or text in name for file, _, name in self.frames for text in texts)


@dataclass(frozen=True)
class Entry:
    what: str  # "launch", "copy", "wait" or "allocation"
    stack: Stack
    thread: str
    call: str
    count: int
    first_call: str | None  # What it does, if only a first call does that.


class Tally:
    def __init__(self) -> None:
        self._native = _native.start_tally()
        self._stacks: dict[int, Stack] = {}
        self._threads = {each.native_id: each.name for each in threading.enumerate()}

    def take(self) -> list[Entry]:
        """What has been counted since the last time, in the order in which each first came."""
        entries = []
        for what, stack_id, tid, name, borrows, loads, call, count in _native.take_tally(
            self._native
        ):
            stack = self._stack(stack_id)
            if what == "query" and not _is_a_polling_loop(stack):
                continue
            thread = threading.current_thread().name if borrows else self._thread(tid, name)
            first_call = "loads a kernel" if loads else _first_call_at(stack)
            kind = "wait" if what == "query" else what
            entries.append(Entry(kind, stack, thread, call, count, first_call))
        return entries

    def close(self) -> None:
        del self._native

    def _stack(self, stack_id: int) -> Stack:
        if stack_id not in self._stacks:
            self._stacks[stack_id] = Stack(*_native.stack_of(self._native, stack_id))
        return self._stacks[stack_id]

    def _thread(self, tid: int, native_name: str) -> str:
        if tid not in self._threads:
            # This has the threads that have ended too, while anything refers to them.
            known = list(getattr(threading, "_dangling", ()))
            names = (each.name for each in known if each.native_id == tid)
            self._threads[tid] = next(names, f"{native_name} ({tid})")
        return self._threads[tid]


@contextmanager
def tallying() -> Iterator[Tally]:
    _native.count_gpus()
    with all_calls_visible():
        had_jax, tally = _jax.is_started(), Tally()
        try:
            yield tally
        finally:
            tally.close()
    if _jax.is_started() and not had_jax:
        raise MeasurementError(
            "the check could not be made: JAX was first imported inside it, so JAX's waits were "
            "not seen. Import it beforehand"
        )


def _is_a_polling_loop(stack: Stack) -> bool:
    # The line itself, or one that calls a framework's own thin query().
    frames = stack.frames[: 2 if stack.frames[0][2] == "query" else 1]
    return any(_POLLING_LOOP.match(linecache.getline(file, line)) for file, line, _ in frames)


def _first_call_at(stack: Stack) -> str | None:
    for file, _, name in stack.frames[: stack.own_index]:
        for ending, function, words in _FIRST_CALLS:
            if name == function and file.endswith(ending):
                return words
    return None
