"""Reads an Nsight Systems SQLite export."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from launchplot.errors import InputError
from launchplot.text import printable
from launchplot.timeline.formats.nsight_tables import Database, GpuTable
from launchplot.timeline.formats.trace import (
    ID_BITS,
    ID_MASK,
    MAX_RECORDS,
    NONE,
    NSIGHT,
    ROCPROF,
    Calls,
    Damage,
    Gpu,
    Ints,
    Kind,
    NoGpuTraceError,
    Ranges,
    Stream,
    Thread,
    Trace,
    Work,
    distinct,
    take,
    too_many_records,
)
from launchplot.timeline.names import demangled

ACTIVITY = "CUPTI_ACTIVITY_KIND_"
DRIVER_CLASS = 1
PUSH_POP_TYPES = (59, 70)
START_END_TYPES = (60, 71)
PAGEABLE = 0
COPY_DIRECTIONS = {1: "HtoD", 2: "DtoH", 3: "HtoA", 4: "AtoH", 5: "AtoA", 6: "AtoD", 7: "DtoA"}
COPY_DIRECTIONS |= {
    8: "DtoD",
    9: "HtoH",
    10: "PtoP",
    11: "UVM HtoD",
    12: "UVM DtoH",
    13: "UVM DtoD",
}
MIGRATIONS = (11, 12, 13)
OVERHEAD_TABLES = ("PROFILER_OVERHEAD", ACTIVITY + "OVERHEAD")
RECORD_TABLES = (
    *(
        ACTIVITY + kind
        for kind in ("RUNTIME", "DRIVER", "KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE")
    ),
    *OVERHEAD_TABLES,
    "NVTX_EVENTS",
)
# PyTorch's emit_nvtx makes a range of each operator, with a serial number after its name.
SERIAL_NUMBER = re.compile(r", (seq|op_id) = \d.*")
OPERATOR = r"^(aten|autograd|torch|c10d|prims?)::|Backward\d+$"


def read_nsight(path: Path, label: Path) -> Trace:
    """Reads the export at `path`. Messages name `label`, the file that the user gave."""
    with _opened(path, label) as database:
        return _Reader(database).read()


def check_nsight(path: Path) -> None:
    """Refuses an export with too many records."""
    with _opened(path, path):
        pass


@contextmanager
def _opened(path: Path, label: Path) -> Iterator[Database]:
    # Without `immutable`, SQLite may create lock files beside the trace.
    options = "mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{options}", uri=True)) as link:
            database = Database(link, label)
            if sum(map(database.size, RECORD_TABLES)) > MAX_RECORDS:
                raise too_many_records(label, MAX_RECORDS)
            yield database
    except sqlite3.Error as error:
        hint = "; it is damaged or cut short" if "malformed" in str(error) else ""
        raise InputError(f"{label}: cannot read this SQLite file: {error}{hint}") from error


class _Reader:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.names: dict[str, int] = {}
        self.threads: dict[int, int] = {}
        self.streams: dict[tuple[int, ...], int] = {}

    def read(self) -> Trace:
        database = self.database
        if database.columns("rocpd_string"):
            raise NoGpuTraceError(f"{database.label}: a database of {ROCPROF}")
        if not database.columns("StringIds"):
            raise NoGpuTraceError(
                f"{database.label}: not an Nsight Systems export: it has no table StringIds"
            )
        calls, work, ranges, overhead = self.calls(), self.work(), self.ranges(), self.overhead()
        streams, gpus = self.streams_and_gpus()
        nothing = take(ranges, np.empty(0, dtype=np.int64))
        trace = Trace(
            format=NSIGHT,
            calls=calls,
            work=work,
            ranges=ranges,
            operators=nothing,
            frames=nothing,
            overhead=overhead,
            names=[printable(demangled(name)) for name in self.names],
            threads=self.named_threads(),
            streams=streams,
            gpus=gpus,
            damage=Damage(without_times=database.without_times),
        )
        return replace(trace, operators=take(ranges, trace.matching(ranges.name, OPERATOR)))

    def calls(self) -> Calls:
        parts = []
        for table in ("RUNTIME", "DRIVER"):
            start, end, thread, correlation, name, event_class = self.database.events(
                ACTIVITY + table, "globalTid", "correlationId", "nameId", "eventClass?"
            )
            driver = (event_class == DRIVER_CLASS) | (table == "DRIVER")
            parts.append((start, end, self.thread(thread), correlation, self.name(name), driver))
        return Calls(*(np.concatenate(part, dtype=np.int64) for part in zip(*parts, strict=True)))

    def work(self) -> Work:
        parts = [self.kernels(), self.copies(), self.memsets(), self.graphs()]
        return Work(*(np.concatenate(part, dtype=np.int64) for part in zip(*parts, strict=True)))

    def activity(self, table: str, *details: str) -> list[Ints]:
        """Start, end, stream and correlation id of a table's work, then the details."""
        place = ("globalPid?", "deviceId", "contextId?", "streamId")
        start, end, process, device, context, stream, *rest = self.database.events(
            ACTIVITY + table, *place, "correlationId", *details
        )
        keys, index = distinct(process >> ID_BITS, device, context, stream)
        streams = [self.streams.setdefault(key, len(self.streams)) for key in keys]
        return [start, end, np.array(streams, dtype=np.int64)[index], *rest]

    def kernels(self) -> list[Ints]:
        *columns, full, short = self.activity("KERNEL", "demangledName?", "shortName?")
        name = self.name(np.where(full == NONE, short, full))
        return [*columns, name, np.full(len(name), Kind.KERNEL)]

    def copies(self) -> list[Ints]:
        *columns, direction, source, target = self.activity(
            "MEMCPY", "copyKind?", "srcKind?", "dstKind?"
        )
        pageable = (source == PAGEABLE) | (target == PAGEABLE)
        keys, index = distinct(direction, pageable.astype(np.int64))
        names = [
            f"Memcpy {COPY_DIRECTIONS.get(way, 'other')}{' (pageable)' if paged else ''}"
            for way, paged in keys
        ]
        kind = np.where(pageable, Kind.PAGEABLE_COPY, Kind.COPY)
        kind[np.isin(direction, MIGRATIONS)] = Kind.MIGRATION
        return [*columns, self.intern(names)[index], kind]

    def memsets(self) -> list[Ints]:
        columns = self.activity("MEMSET")
        count = len(columns[0])
        return [*columns, self.intern(["Memset"]).repeat(count), np.full(count, Kind.MEMSET)]

    def graphs(self) -> list[Ints]:
        *columns, graph = self.activity("GRAPH_TRACE", "graphId?")
        keys, index = distinct(graph)
        names = self.intern([f"Graph {key}" if key != NONE else "Graph" for (key,) in keys])
        return [*columns, names[index], np.full(len(graph), Kind.GRAPH)]

    def ranges(self) -> Ranges:
        table = "NVTX_EVENTS"
        typed = "eventtype" in self.database.columns(table)
        where = f"eventType IN {PUSH_POP_TYPES + START_END_TYPES}" if typed else "1"
        where += ' AND "end" IS NOT NULL'
        start, end, thread, event_type, registered, row = self.database.events(
            table, "globalTid", "eventType?", "textId?", "rowid", where=where
        )
        name = self.name(registered)
        plain = registered == NONE
        name[plain] = self.intern(self.database.texts(table, "text", row[plain]))
        whole_process = np.isin(event_type, START_END_TYPES).astype(np.int64)
        return Ranges(start, end, self.thread(thread), name, whole_process)

    def overhead(self) -> Ranges:
        parts = [self.database.events(each, "globalTid?", "nameId?") for each in OVERHEAD_TABLES]
        start, end, thread, name = map(np.concatenate, zip(*parts, strict=True))
        threads = np.where(thread == NONE, NONE, self.thread(thread))
        return Ranges(start, end, threads, self.name(name), np.zeros_like(start))

    def named_threads(self) -> list[Thread]:
        ids = dict(self.database.rows("ThreadNames", "globalTid", "nameId"))
        names = dict(zip(ids, self.database.strings(list(ids.values())), strict=True))
        return [
            Thread(key >> ID_BITS, key & ID_MASK, printable(names.get(key, "")))
            for key in self.threads
        ]

    def streams_and_gpus(self) -> tuple[list[Stream], list[Gpu]]:
        rows = self.database.rows("TARGET_INFO_NVTX_CUDA_STREAM", "processId", "streamId", "name")
        names = {(process, stream): printable(str(name or "")) for process, stream, name in rows}
        processes = {key >> ID_BITS for key in self.threads if key != NONE}
        sole = processes.pop() if len(processes) == 1 else NONE
        machines = len({key[0] >> ID_BITS for key in self.streams if key[0] != NONE})
        table = GpuTable(self.database)
        gpus: dict[Gpu, int] = {}
        streams = []
        for process, device, context, stream in self.streams:
            owner = sole if process == NONE else process
            gpu = gpus.setdefault(table.gpu(owner, device, max(machines, 1)), len(gpus))
            name = names.get((process & ID_MASK, stream), "")
            streams.append(Stream(owner, gpu, None if context == NONE else context, stream, name))
        return streams, list(gpus)

    def intern(self, names: list[str]) -> Ints:
        plain = (SERIAL_NUMBER.sub("", name) for name in names)
        indices = [self.names.setdefault(name, len(self.names)) for name in plain]
        return np.array(indices, dtype=np.int64)

    def name(self, string_ids: Ints) -> Ints:
        ids, index = np.unique(string_ids, return_inverse=True)
        return self.intern(self.database.strings(ids.tolist()))[index]

    def thread(self, global_ids: Ints) -> Ints:
        keys, index = distinct(global_ids)
        threads = [self.threads.setdefault(key, len(self.threads)) for (key,) in keys]
        return np.array(threads, dtype=np.int64)[index]
