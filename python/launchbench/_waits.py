"""Where the host waits for the device."""

import linecache
import statistics
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from launchbench import _native
from launchbench._errors import out_of_data
from launchbench._measuring import check_calls, check_work
from launchbench._place import Stream, check_place, has_other_ranks
from launchbench._recorder import all_calls_visible
from launchbench._tally import Entry, tallying

_Key = TypeVar("_Key", bound=Hashable)

# A compiled function may record a graph in its second call, and replay it in its third.
_WARM_UP_CALLS = 3
_USUAL_CALLS = 100  # Twice every 50th.
_LEAST_CALLS = 2
_USUAL_SECONDS = 3.0


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


@dataclass(frozen=True)
class Origin:
    """The innermost line that made a wait, which may be in any package."""

    file: str
    line: int
    count: int  # In a call that waits here.
    call: str  # The driver's.
    stack: traceback.StackSummary = field(repr=False, compare=False)  # Outermost first.
    first_call: str | None = None  # What it does, if only a first call does that.

    def __str__(self) -> str:
        place = "/".join(Path(self.file).parts[-2:])
        label = f", which {self.first_call} and is only in a first call" if self.first_call else ""
        return (
            f"{place}:{self.line} in {self.stack[-1].name}: {self.call} {_times(self.count)}{label}"
        )


@dataclass(frozen=True)
class Wait:
    """A line that waited: the innermost one outside installed packages."""

    file: str
    line: int
    count: int  # In a call that waits here.
    # Of the first, outermost first.
    stack: traceback.StackSummary = field(repr=False, compare=False)
    origins: tuple[Origin, ...] = field(default=(), repr=False, compare=False)
    thread: str = field(default="MainThread", compare=False)
    calls: int = field(default=1, compare=False)  # That were looked at.
    waiting_calls: int = field(default=1, compare=False)  # Those of them that waited here.

    def __str__(self) -> str:
        often = ""
        if self.waiting_calls < self.calls:
            often = f" in {self.waiting_calls} of {self.calls} calls"
        thread = "" if self.thread == "MainThread" else f" in the thread {self.thread}"
        source = linecache.getline(self.file, self.line).strip()
        heading = f"{self.file}:{self.line} waits {_times(self.count)}{often}{thread}: {source}"
        says_more = any(
            (each.file, each.line) != (self.file, self.line) or each.first_call
            for each in self.origins
        )
        return "\n    ".join([heading.removesuffix(": "), *map(str, self.origins * says_more)])


def find_waits(
    fn: Callable[[], object],
    set_up: Callable[[], object] | None = None,
    calls: int | None = None,
    *,
    stream: Stream | None = None,
    device: int | None = None,
) -> list[Wait]:
    """Lists each line at which `fn` waits for the device, in the order in which they first did.

    `fn` takes no arguments. It is called three times to warm up, and then 100 times, or as often as
    fits in 3 seconds. Waits in every thread, stream and GPU count, whatever `stream` and `device`.

    Args:
        set_up: Runs before each call. Its own waits don't count.
        calls: How many calls to look at, after the warm-up.
    """
    check_work(fn, "fn")
    if set_up is not None:
        check_work(set_up, "set_up")
    check_calls(calls, least=1)
    check_place(stream, device)
    if calls is None and has_other_ranks():
        calls = _USUAL_CALLS  # Ranks' clocks would not agree, and a collective would hang.
    _native.count_gpus()
    seen: list[list[Entry]] = []
    warmed = 0
    try:
        with all_calls_visible():
            while warmed < _WARM_UP_CALLS:
                if set_up is not None:
                    set_up()
                fn()
                warmed += 1
        with tallying() as tally:
            deadline = time.monotonic() + _USUAL_SECONDS
            while len(seen) < (calls or _USUAL_CALLS):
                if set_up is not None:
                    set_up()
                    tally.take()
                fn()
                seen.append([each for each in tally.take() if each.what == "wait"])
                if calls is None and len(seen) >= _LEAST_CALLS and time.monotonic() > deadline:
                    break
    except StopIteration as error:
        raise out_of_data(f"{warmed + len(seen)} calls") from error
    return waits_by_line(seen)


def waits_by_line(calls: Sequence[Sequence[Entry]]) -> list[Wait]:
    """Takes the waits of each call."""
    numbered = [(number, entry) for number, entries in enumerate(calls) for entry in entries]
    waits = []
    for (file, line), here in _grouped(numbered, lambda entry: entry.stack.own).items():
        by_origin = _grouped(here, lambda entry: (entry.stack.origin, entry.call, entry.first_call))
        origins = tuple(
            Origin(*place, _usual_count(there), call, there[0][1].stack.summary, first_call)
            for (place, call, first_call), there in by_origin.items()
        )
        first = here[0][1]
        waiting = len({number for number, _ in here})
        count, stack = _usual_count(here), first.stack.summary
        waits.append(Wait(file, line, count, stack, origins, first.thread, len(calls), waiting))
    return waits


def _grouped(
    numbered: Iterable[tuple[int, Entry]], key: Callable[[Entry], _Key]
) -> dict[_Key, list[tuple[int, Entry]]]:
    groups = defaultdict(list)
    for number, entry in numbered:
        groups[key(entry)].append((number, entry))
    return groups


def _usual_count(numbered: Iterable[tuple[int, Entry]]) -> int:
    in_each_call: Counter[int] = Counter()
    for number, entry in numbered:
        in_each_call[number] += entry.count
    return statistics.median_high(in_each_call.values())
