"""Reads a PyTorch profiler trace: Chrome trace events, as Kineto and Cuspy write them."""

from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from launchplot.timeline.formats.chrome import BAD_FIELD, Target, TraceBuilder
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import NONE, PROFILER_STEP, PYTORCH, Kind, Trace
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
_DEFAULTS = {"cat": None, "name": None, "pid": 0, "tid": 0}
_TYPE_KEY = itemgetter(*_DEFAULTS)


def read_pytorch(events: EventStream, path: Path) -> Trace:
    reader = _Reader()
    trace = reader.builder.read(events, reader.add, PYTORCH, path)
    job = events.member("distributedInfo")
    return replace(
        trace,
        rank=_count(job, "rank"),
        world_size=_count(job, "world_size"),
        stacks_requested=events.member("with_stack") == 1,
    )


class _Reader:
    def __init__(self) -> None:
        self.builder = TraceBuilder()
        self._categories: dict[Any, tuple[Target, int] | None] = {}
        self._types: dict[tuple[Any, ...], int] = {}

    def add(self, events: list[Any]) -> None:
        """This loop sets the speed of reading, so all that can wait is left to `_new_type`."""
        categories, types, pending = self._categories, self._types, self.builder.pending
        calls, work = Target.CALLS, Target.WORK
        for event in events:
            try:
                phase = event["ph"]
            except BAD_FIELD:
                continue
            if phase != "X":
                if phase == "M" and event.get("name") == "thread_name":
                    self.builder.ids.name_thread(event)
                continue
            try:
                try:
                    key = _TYPE_KEY(event)
                except KeyError:
                    key = _TYPE_KEY(_DEFAULTS | event)
                if key[0] not in categories:
                    categories[key[0]] = CATEGORIES.get(str(key[0]).lower())
                category = categories[key[0]]
                if category is None:
                    continue
                target, correlation = category[0], 0.0
                if target is calls or target is work:
                    args = event.get("args") or {}
                    correlation = float(args.get("correlation") or 0)
                    if target is work:
                        if key[1] == "Memcpy":
                            key = (key[0], _copy_name(args), *key[2:])
                        key += (args.get("device"), args.get("stream"))
                type_ = types.get(key)
                if type_ is None:
                    type_ = types[key] = self._new_type(*category, str(key[1]), *key[2:])
                if type_ != IGNORED:
                    pending += (type_, float(event["ts"]), float(event["dur"]), correlation)
            except BAD_FIELD:
                self.builder.without_times += 1

    def _new_type(self, target: Target, detail: int, name: str, *ids: Any) -> int:
        if target == Target.FRAMES and name.startswith("<built-in"):
            if name != "<built-in function collect>":
                return IGNORED
            name = "gc.collect"
        if target == Target.OPERATORS and name.startswith(ANNOTATIONS):
            target = Target.RANGES
        if target == Target.WORK:
            place, name = self.builder.ids.stream(*ids), demangled(name)
            detail = Kind.PAGEABLE_COPY if detail == Kind.COPY and "Pageable" in name else detail
        else:
            place = NONE if target == Target.OVERHEAD else self.builder.ids.thread(*ids)
        if target == Target.RANGES:
            detail = name.startswith(f"{PROFILER_STEP}#")  # A step covers all of its process.
        return self.builder.new_type(target, place, name, detail)


def _copy_name(args: dict[str, Any]) -> str:
    """The Cuspy backend names every copy Memcpy. This is the name that Kineto gives the same."""
    if "src kind" not in args or "dst kind" not in args:
        return "Memcpy"
    source, target = (str(args[key]).capitalize() for key in ("src kind", "dst kind"))
    return f"Memcpy {args.get('copy kind', 'other')} ({source} -> {target})"


def _count(members: Any, key: str) -> int | None:
    value = members.get(key) if isinstance(members, dict) else None
    return value if type(value) is int and value >= 0 else None
