"""A trace as the readers deliver it: columns of integers, with times in nanoseconds."""

import re
from dataclasses import dataclass, field, fields
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from launchplot.errors import InputError

Ints = NDArray[np.signedinteger[Any]]
"""Times and ids have 64 bits. Indices into short lists have fewer, to save memory."""
Flags = NDArray[np.bool_]

NONE = -1
"""In a column of indices: there is no such row."""

ID_BITS = 24
"""Nsight Systems packs machine, process and thread into one id. The last two take 24 bits each."""
ID_MASK = (1 << ID_BITS) - 1

TIME_LIMIT_NS = 2**62
"""Times stay below this, so that sums and differences of two fit in 64 bits."""

MAX_RECORDS = 30_000_000

NSIGHT, PYTORCH, JAX = "Nsight Systems", "PyTorch profiler", "JAX profiler"
PROFILER_STEP = "ProfilerStep"


class Kind(IntEnum):
    KERNEL = 0
    COPY = 1
    PAGEABLE_COPY = 2
    MEMSET = 3
    GRAPH = 4
    MIGRATION = 5  # of pages of managed memory; a page fault needs no call


@dataclass(frozen=True)
class InProcess:
    process: int  # the process id, with the machine's number above it where the tracer gives one

    @property
    def pid(self) -> int:
        return self.process & ID_MASK if self.process >= 0 else self.process


@dataclass(frozen=True)
class Thread(InProcess):
    id: int
    name: str = ""


@dataclass(frozen=True)
class Gpu:
    number: int  # its host's number for it; where the trace lacks that, a process's ordinal
    host: str = ""
    name: str = ""
    identity: str = ""  # the same in every trace of this GPU; empty where the trace has none


@dataclass(frozen=True)
class Stream(InProcess):
    gpu: int  # index into Trace.gpus
    context: int | None
    id: int
    name: str = ""


@dataclass(frozen=True)
class Calls:
    """CUDA API calls on the host."""

    start: Ints
    end: Ints
    thread: Ints  # index into Trace.threads
    correlation: Ints  # unique in a process; zero where there is none
    name: Ints  # index into Trace.names
    driver: Ints  # 1 for the driver API, 0 for the runtime API


@dataclass(frozen=True)
class Work:
    """Kernels, copies, memsets and whole graphs on the device."""

    start: Ints
    end: Ints
    stream: Ints  # index into Trace.streams
    correlation: Ints
    name: Ints
    kind: Ints


@dataclass(frozen=True)
class Ranges:
    """Named stretches of host time: annotations, operators, frames or the tracer's records."""

    start: Ints
    end: Ints
    thread: Ints  # NONE where the record names no thread
    name: Ints
    whole_process: Ints  # 1 where the range covers every thread of its process


@dataclass(frozen=True)
class Damage:
    """Counts of what was wrong with the file."""

    without_times: int = 0  # records whose times are missing, zero or backwards
    overlapping: int = 0  # records that outlast later work in their own stream
    overlapping_kept: int = 0  # the same, where so many do that it may be several streams
    repaired: int = 0  # events that were invalid JSON, and were read all the same
    passed_over: int = 0  # events that were invalid JSON, and could not be read


@dataclass(frozen=True)
class Trace:
    format: str
    calls: Calls
    work: Work
    ranges: Ranges
    operators: Ranges  # the framework's, such as aten::add
    frames: Ranges  # Python's functions, and the modules that PyTorch lists among them
    overhead: Ranges
    names: list[str]
    threads: list[Thread]
    streams: list[Stream]
    gpus: list[Gpu]
    damage: Damage = field(default_factory=Damage)
    rank: int | None = None
    world_size: int | None = None
    stacks_requested: bool = False

    def matching(self, names: Ints, pattern: str) -> Flags:
        """Which entries of a column of names contain a match of the pattern."""
        matches = np.zeros(len(self.names), dtype=np.bool_)
        matches[names] = True
        used, search = np.flatnonzero(matches), re.compile(pattern).search
        matches[used] = [search(self.names[name]) is not None for name in used.tolist()]
        return matches[names]

    def process_of_threads(self) -> Ints:
        return np.array([thread.process for thread in self.threads], dtype=np.int64)

    def gpu_of_streams(self) -> Ints:
        return np.array([stream.gpu for stream in self.streams], dtype=np.int32)


Table = TypeVar("Table", Calls, Work, Ranges)


def take(table: Table, rows: Ints | Flags) -> Table:
    """The given rows of a table."""
    return type(table)(*(getattr(table, column.name)[rows] for column in fields(table)))


def distinct(*columns: Ints) -> tuple[list[tuple[int, ...]], Ints]:
    """The distinct rows of some columns, and which of them each row is."""
    index = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        values = np.unique(column)
        index = index * len(values) + np.searchsorted(values, column)
        index = np.searchsorted(np.unique(index), index)
    example = np.zeros(index.max(initial=NONE) + 1, dtype=np.int64)
    example[index] = np.arange(len(index))
    return list(zip(*(column[example].tolist() for column in columns), strict=True)), index


ROCPROF = (
    "AMD's rocprofv3, which launchplot does not read; record with PyTorch's profiler instead, "
    "and give the JSON file that export_chrome_trace writes"
)


class NoGpuTraceError(InputError):
    """The file is sound, but is no GPU trace that can be read. In a folder, it is passed over."""


def too_many_records(path: Path, limit: int) -> InputError:
    return InputError(f"{path}: more than {limit:,} records, the limit; trace a shorter stretch")


def too_large(path: Path, limit: int) -> InputError:
    return InputError(
        f"{path}: larger than the limit of {limit / 2**30:g} GiB unzipped; trace a shorter stretch"
    )
