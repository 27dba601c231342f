"""Reads a trace of JAX's profiler: Chrome trace events, as XLA writes them.

They have no categories. A GPU is a process named /device:GPU:N, and a call is an event of the host
with a correlation id. A launch is named after its kernel, not after the function that was called.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from launchplot.timeline.formats.chrome import BAD_FIELD, Target, TraceBuilder
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import JAX, PROFILER_STEP, Kind, Trace, take
from launchplot.timeline.intervals import groups, outermost, union

SIGNATURE = re.compile(r'"name"\s*:\s*"/(host:CPU|device:\w+:\d+)')
GPU = re.compile(r"/device:GPU:(\d+)")
DRIVER_FUNCTION = re.compile(r"cu[A-Z]\w+")
FUNCTIONS = {
    "MemcpyH2D": "cuMemcpyHtoDAsync",
    "MemcpyD2H": "cuMemcpyDtoHAsync",
    "MemcpyD2D": "cuMemcpyDtoDAsync",
    "MemcpyP2P": "cuMemcpyPeerAsync",
    "MemcpyOther": "cuMemcpyAsync",
    "Memset": "cuMemsetAsync",
    "MemoryAlloc": "cuMemAlloc",
    "MemoryFree": "cuMemFree",
    "HostRegister": "cuMemHostRegister",
    "HostUnregister": "cuMemHostUnregister",
    "Generic": "(another function)",
}
DISPATCH = re.compile(r"^PjitFunction\(|Executable::Execute")
OVERHEAD = ("BUFFER_FLUSH", "INSTRUMENTATION", "RESOURCE", "COMPILER", "<UNKNOWN>")
FRAME = re.compile(r"\$(.+\.py):(\d+) (.+)")
# A frame's file has no folder here, so JAX's own are known by their names.
OWN_FILES = {"api", "array", "array_methods", "core", "dispatch", "pjit", "profiler", "pxla"}
OWN_FILES |= {"traceback_util", "tree_util"}
# JAX waits outside the driver, so only its Python frames show the waits.
WAITS = {
    ("api.py", "block_until_ready"): "jax.block_until_ready",
    ("array.py", "_value"): "jax.Array._value",
}


def read_jax(events: EventStream, path: Path) -> Trace:
    reader = _Reader()
    return _without_internals(reader.builder.read(events, reader.add, JAX, path))


class _Reader:
    def __init__(self) -> None:
        self.builder = TraceBuilder()
        self._gpus: dict[Any, int] = {}  # by pid; XLA names all processes before their events
        self._types: dict[tuple[Any, ...], list[int]] = {}

    def add(self, events: list[Any]) -> None:
        for event in events:
            try:
                if type(event) is dict:
                    self._add(event)
            except BAD_FIELD:
                self.builder.without_times += 1

    def _add(self, event: dict[str, Any]) -> None:
        name, pid, args = event.get("name"), event.get("pid", 0), event.get("args") or {}
        if event.get("ph") != "X":
            if name == "thread_name":
                self.builder.ids.name_thread(event)
            elif name == "process_name" and (gpu := GPU.match(args["name"])):
                self._gpus[pid] = int(gpu[1])
            return
        correlation, tid = args.get("correlation_id"), event.get("tid", 0)
        if pid in self._gpus:
            kind = _kind(str(name), args)
            key: tuple[Any, ...] = (name, pid, tid, kind)
            if key not in self._types:
                self._types[key] = [] if kind is None else [self._work(str(name), pid, tid, kind)]
        else:
            key = (name, pid, tid, correlation is not None, "_src" in args, args.get("step_num"))
            if key not in self._types:
                self._types[key] = self._host(str(name), *key[1:])
        for type_ in self._types[key]:
            times = float(event["ts"]), float(event["dur"])
            self.builder.pending += (type_, *times, float(correlation or 0))

    def _work(self, name: str, pid: Any, tid: Any, kind: Kind) -> int:
        stream = self.builder.ids.stream(pid, tid, self._gpus[pid], None)
        name += " (pageable)" * (kind == Kind.PAGEABLE_COPY)
        return self.builder.new_type(Target.WORK, stream, name, kind)

    def _host(
        self, name: str, pid: Any, tid: Any, is_call: bool, from_xla: bool, step: Any
    ) -> list[int]:
        new_type, thread = self.builder.new_type, self.builder.ids.thread(pid, tid)
        if is_call:
            named = DRIVER_FUNCTION.match(name)
            function = named[0] if named else FUNCTIONS.get(name, "cuLaunchKernel")
            return [new_type(Target.CALLS, thread, function, 1)]
        if frame := FRAME.fullmatch(name):
            file, line, function = frame.groups()
            package = "jax/" * (file.removesuffix(".py") in OWN_FILES)
            types = [new_type(Target.FRAMES, thread, f"{package}{file}({line}): {function}")]
            if wait := WAITS.get((file, function)):
                types.append(new_type(Target.CALLS, thread, wait))
            return types
        if name == "$gc collect":
            return [new_type(Target.FRAMES, thread, "gc.collect")]
        if DISPATCH.search(name):
            return [new_type(Target.OPERATORS, thread, name)]
        if name in OVERHEAD:
            return [new_type(Target.OVERHEAD, thread, name)]
        if name.startswith(("$", "Wait for ")) or from_xla:
            return []
        types = [new_type(Target.RANGES, thread, name)]
        if step is not None:
            types.append(new_type(Target.RANGES, thread, f"{PROFILER_STEP}#{step}", 1))
        return types


def _kind(name: str, args: dict[str, Any]) -> Kind | None:
    """None for the summaries that XLA draws on a GPU's other lines, such as "XLA Modules"."""
    if name.startswith("UM_BYTES_TRANSFER"):
        return Kind.MIGRATION
    if "memcpy_details" in args:
        return Kind.PAGEABLE_COPY if "pageable" in args["memcpy_details"] else Kind.COPY
    if "memset_details" in args:
        return Kind.MEMSET
    if "kernel_details" in args:
        return Kind.KERNEL
    if "correlation_id" not in args:
        return None
    return Kind.GRAPH if name.startswith("CudaGraph") else Kind.KERNEL


def _without_internals(trace: Trace) -> Trace:
    """XLA marks each of its own stages. What is kept is the call that the program made."""
    operators, ranges = trace.operators, trace.ranges
    outer = np.zeros(len(operators.start), dtype=np.bool_)
    own = np.ones(len(ranges.start), dtype=np.bool_)
    ranges_by_thread = dict(groups(ranges.thread))
    for thread, rows in groups(operators.thread):
        rows = rows[np.lexsort((-operators.end[rows], operators.start[rows]))]
        outer[rows] = outermost(operators.end[rows])
        marked = ranges_by_thread.get(thread, rows[:0])
        start, end = ranges.start[marked], ranges.end[marked]
        inside = union(operators.start[rows], operators.end[rows]).within(start, end)
        own[marked] = inside < end - start
    return replace(trace, operators=take(operators, outer), ranges=take(ranges, own))
