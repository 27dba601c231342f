"""Reads a PyTorch profiler trace: Chrome trace events, as the Kineto library writes them."""

from functools import cache
from pathlib import Path
from typing import IO, Any

from launchplot.text import printable
from launchplot.timeline.formats.chrome import Columns, Target
from launchplot.timeline.formats.chrome_ids import Ids
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import (
    MAX_RECORDS,
    NONE,
    PROFILER_STEP,
    PYTORCH,
    Calls,
    Damage,
    Kind,
    Ranges,
    Trace,
    Work,
    too_many_records,
)
from launchplot.timeline.names import demangled

# Categories in lower case. Of two names for one thing, the second is that of PyTorch 1.x.
CATEGORIES = {
    "cuda_runtime": (Target.CALLS, 0),
    "runtime": (Target.CALLS, 0),
    "cuda_driver": (Target.CALLS, 1),
    "kernel": (Target.WORK, Kind.KERNEL),
    "gpu_memcpy": (Target.WORK, Kind.COPY),
    "memcpy": (Target.WORK, Kind.COPY),
    "gpu_memset": (Target.WORK, Kind.MEMSET),
    "memset": (Target.WORK, Kind.MEMSET),
    "user_annotation": (Target.RANGES, 0),
    "cpu_op": (Target.OPERATORS, 0),
    "operator": (Target.OPERATORS, 0),
    "python_function": (Target.FRAMES, 0),
    "overhead": (Target.OVERHEAD, 0),
}
# PyTorch 1.x files its own annotations among the operators.
ANNOTATIONS = (f"{PROFILER_STEP}#", "enumerate(DataLoader)#", "enumerate(DataPipe)#", "Optimizer.")
IGNORED = -1
FLUSH_AT = 2**17  # values


def read_pytorch(file: IO[str], path: Path, most_characters: int) -> Trace:
    events, reader = EventStream(file, path, most_characters), _Reader()
    columns = reader.columns
    for batch in events.batches():
        reader.add(batch)
        if len(columns.pending) >= FLUSH_AT:
            columns.flush()
        if columns.records + len(columns.pending) // 4 > MAX_RECORDS:
            raise too_many_records(path, MAX_RECORDS)
    columns.flush()

    calls = Calls(*columns.table(Target.CALLS))
    resolved = reader.ids.assign(calls, Work(*columns.table(Target.WORK)), events, path)
    job = events.member("distributedInfo")
    return Trace(
        format=PYTORCH,
        calls=calls,
        work=resolved.work,
        ranges=Ranges(*columns.table(Target.RANGES)),
        operators=Ranges(*columns.table(Target.OPERATORS)),
        frames=Ranges(*columns.table(Target.FRAMES)),
        overhead=Ranges(*columns.table(Target.OVERHEAD)),
        names=[printable(name) for name in reader.names],
        threads=resolved.threads,
        streams=resolved.streams,
        gpus=resolved.gpus,
        damage=Damage(
            without_times=columns.without_times,
            repaired=events.repaired,
            passed_over=events.passed_over,
        ),
        rank=_count(job, "rank"),
        world_size=_count(job, "world_size"),
        stacks_requested=events.member("with_stack") == 1,
    )


class _Reader:
    def __init__(self) -> None:
        self.columns, self.ids = Columns(), Ids()
        self.names: dict[str, int] = {}
        self._sorts: dict[tuple[Any, ...], int] = {}

    def add(self, events: list[Any]) -> None:
        """This loop sets the speed of reading, so all that can wait is left to `_new_sort`."""
        sorts, extend = self._sorts, self.columns.pending.extend
        calls, work = Target.CALLS, Target.WORK
        for event in events:
            if type(event) is not dict:
                continue
            get = event.get
            if get("ph") != "X":
                if get("name") == "thread_name":
                    self.ids.name_thread(event)
                continue
            try:
                category = _category(get("cat"))
                if category is None:
                    continue
                target, correlation = category[0], 0.0
                key: tuple[Any, ...] = (category, get("name"), get("pid", 0), get("tid", 0))
                if target is calls or target is work:
                    args = get("args") or {}
                    correlation = float(args.get("correlation") or 0)
                    if target is work:
                        key += (args.get("device"), args.get("stream"))
                sort = sorts.get(key)
                if sort is None:
                    sort = sorts[key] = self._new_sort(*key)
                if sort != IGNORED:
                    extend((sort, float(event["ts"]), float(event["dur"]), correlation))
            except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
                self.columns.without_times += 1

    def _new_sort(self, category: tuple[Target, int], name: Any, *ids: Any) -> int:
        (target, detail), text = category, str(name)
        if target == Target.FRAMES and text.startswith("<built-in"):
            return IGNORED
        if target == Target.OPERATORS and text.startswith(ANNOTATIONS):
            target = Target.RANGES
        if target == Target.WORK:
            place, text = self.ids.stream(*ids), demangled(text)
            detail = Kind.PAGEABLE_COPY if detail == Kind.COPY and "Pageable" in text else detail
        else:
            place = NONE if target == Target.OVERHEAD else self.ids.thread(*ids)
        if target == Target.RANGES:
            detail = text.startswith(f"{PROFILER_STEP}#")  # A step covers all of its process.
        index = self.names.setdefault(text, len(self.names))
        return self.columns.new_sort(target, place, index, detail)


@cache
def _category(name: Any) -> tuple[Target, int] | None:
    return CATEGORIES.get(str(name).lower())


def _count(members: Any, key: str) -> int | None:
    value = members.get(key) if isinstance(members, dict) else None
    return value if type(value) is int and value >= 0 else None
