"""Collects Chrome trace events into a trace, with as little work for each event as can be."""

from array import array
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from launchplot.errors import InputError
from launchplot.text import printable
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import (
    ID_BITS,
    MAX_RECORDS,
    NONE,
    TIME_LIMIT_NS,
    Calls,
    Damage,
    Gpu,
    Ints,
    Ranges,
    Stream,
    Thread,
    Trace,
    Work,
    distinct,
    too_many_records,
)
from launchplot.timeline.intervals import groups

START, END, PLACE, CORRELATION, NAME, DETAIL = range(6)
_CODES = "qqiqib"
FLUSH_AT = 2**15  # values
LARGEST_ID = 2**53
BAD_FIELD = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


class Target(IntEnum):
    CALLS = 0
    WORK = 1
    RANGES = 2
    OPERATORS = 3
    FRAMES = 4
    OVERHEAD = 5


class TraceBuilder:
    """Events that differ only in their times and correlation id are of one *type*."""

    def __init__(self) -> None:
        self.pending: list[float] = []  # type, ts, dur and correlation id of each new event
        self.ids = Ids()
        self.without_times = 0
        self._records = 0
        self._names: dict[str, int] = {}
        self._types = array("q")
        self._tables = [[array(code) for code in _CODES] for _ in Target]

    def new_type(self, target: Target, place: int, name: str, detail: int = 0) -> int:
        """`place` is the thread or stream, and `detail` the last column of the target's table."""
        self._types.extend((target, place, self._names.setdefault(name, len(self._names)), detail))
        return len(self._types) // 4 - 1

    def read(
        self, events: EventStream, add: Callable[[list[Any]], None], format: str, path: Path
    ) -> Trace:
        """`add` puts a batch of events into `pending`."""
        for batch in events.batches():
            add(batch)
            if len(self.pending) >= FLUSH_AT:
                self._flush()
            if self._records + len(self.pending) // 4 > MAX_RECORDS:
                raise too_many_records(path, MAX_RECORDS)
        self._flush()
        calls = Calls(*self._table(Target.CALLS))
        resolved = self.ids.assign(calls, Work(*self._table(Target.WORK)), events, path)
        return Trace(
            format=format,
            calls=calls,
            work=resolved.work,
            ranges=Ranges(*self._table(Target.RANGES)),
            operators=Ranges(*self._table(Target.OPERATORS)),
            frames=Ranges(*self._table(Target.FRAMES)),
            overhead=Ranges(*self._table(Target.OVERHEAD)),
            names=[printable(name) for name in self._names],
            threads=resolved.threads,
            streams=resolved.streams,
            gpus=resolved.gpus,
            damage=Damage(
                without_times=self.without_times,
                repaired=events.repaired,
                passed_over=events.passed_over,
            ),
        )

    def _flush(self) -> None:
        rows = np.fromiter(self.pending, np.float64, len(self.pending)).reshape(-1, 4)
        self.pending.clear()
        sound = (np.abs(rows) < TIME_LIMIT_NS / 1000).all(axis=1) & (rows[:, 2] >= 0)
        sound[sound] = rows[sound, 1] + rows[sound, 2] < TIME_LIMIT_NS / 1000
        sound &= (rows[:, 1] != 0) | (rows[:, 2] != 0)
        self._records += len(rows)
        self.without_times += len(rows) - int(sound.sum())
        type_, ts, dur, correlation = rows[sound].T
        types = np.frombuffer(self._types, np.int64).reshape(-1, 4)
        target, place, name, detail = types[type_.astype(np.int64)].T
        # Scaling the whole value as a float would round times since 1970 to 256 ns.
        fraction, whole = np.modf((ts, dur))
        start, length = whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)
        values = (start, start + length, place, correlation, name, detail)
        for each, table in zip(Target, self._tables, strict=True):
            own = np.flatnonzero(target == each)
            for index in _columns_of(each):
                table[index].frombytes(values[index][own].astype(_CODES[index]).tobytes())

    def _table(self, target: Target) -> list[Ints]:
        table = self._tables[target]
        return [np.frombuffer(table[index], _CODES[index]) for index in _columns_of(target)]


def _columns_of(target: Target) -> tuple[int, ...]:
    """In the order of the fields of the target's dataclass."""
    if target in (Target.CALLS, Target.WORK):
        return START, END, PLACE, CORRELATION, NAME, DETAIL
    return START, END, PLACE, NAME, DETAIL


@dataclass(frozen=True)
class Resolved:
    work: Work
    threads: list[Thread]
    streams: list[Stream]
    gpus: list[Gpu]


class Ids:
    """Works out the process, thread, stream and GPU that each event belongs to.

    A tool that merges ranks puts a *tag* before each pid, as in "[TP01] 83".
    """

    def __init__(self) -> None:
        self._threads: dict[tuple[str, int, int], int] = {}  # by tag, pid and tid
        self._streams: dict[tuple[str, int, int], int] = {}  # by tag, device and stream
        self._thread_names: dict[tuple[str, int, int], str] = {}
        self._words: dict[str, int] = {}

    def thread(self, pid: Any, tid: Any) -> int:
        return self._threads.setdefault(self._key(pid, pid, tid), len(self._threads))

    def stream(self, pid: Any, tid: Any, device: Any, stream: Any) -> int:
        key = self._key(pid, pid if device is None else device, tid if stream is None else stream)
        return self._streams.setdefault(key, len(self._streams))

    def name_thread(self, event: dict[str, Any]) -> None:
        if isinstance(args := event.get("args"), dict):
            pid = event.get("pid", 0)
            self._thread_names[self._key(pid, pid, event.get("tid", 0))] = str(args.get("name"))

    def _key(self, pid: Any, owner: Any, member: Any) -> tuple[str, int, int]:
        tag = pid.rpartition(" ")[0] if isinstance(pid, str) else ""
        return tag, self._number(owner), self._number(member)

    def _number(self, value: Any) -> int:
        """An id, which older traces write as text: "456", or "stream 7"."""
        with suppress(IndexError, OverflowError, ValueError):
            number = int(value if isinstance(value, int | float) else str(value).split()[-1])
            if abs(number) < LARGEST_ID:
                return number
        return self._words.setdefault(str(value), NONE - 1 - len(self._words))

    def assign(self, calls: Calls, work: Work, events: EventStream, path: Path) -> Resolved:
        """Device events name no process, so each takes that of the call with its correlation id."""
        # A word that only the host's or only the device's events have, as in "GPU 0", is no tag.
        tags = sorted({key[0] for key in self._threads} & {key[0] for key in self._streams} | {""})
        tag_number = {tag: number for number, tag in enumerate(tags)}
        thread_tag, stream_tag = (
            np.array([tag_number.get(key[0], 0) for key in keys], dtype=np.int32)
            for keys in (self._threads, self._streams)
        )
        threads = [
            Thread(key[1] + (tag << ID_BITS), key[2], printable(self._thread_names.get(key, "")))
            for key, tag in zip(self._threads, thread_tag.tolist(), strict=True)
        ]
        process_of_thread = np.array([thread.process for thread in threads], dtype=np.int64)
        process = np.full(len(work.start), NONE)
        calls_by_tag = dict(groups(thread_tag[calls.thread]))
        for tag, rows in groups(stream_tag[work.stream]):
            if tag in calls_by_tag:
                own = calls_by_tag[tag]
                process[rows] = _processes(calls, own, process_of_thread, work, rows, path)

        keys, index = distinct(process, work.stream)
        places, names = list(self._streams), _gpu_names(events.member("deviceProperties"))
        host = printable(str(events.member("host_name") or ""))
        gpus: dict[Gpu, int] = {}
        streams = []
        for owner, old in keys:
            _, device, stream = places[old]
            gpu = Gpu(device, printable(tags[stream_tag[old]]) or host, names.get(device, ""))
            streams.append(Stream(owner, gpus.setdefault(gpu, len(gpus)), None, stream))
        return Resolved(replace(work, stream=index.astype(np.int32)), threads, streams, list(gpus))


def _processes(
    calls: Calls, own: Ints, process_of_thread: Ints, work: Work, rows: Ints, path: Path
) -> Ints:
    own = own[np.argsort(calls.correlation[own], kind="stable")]
    ids, process = calls.correlation[own], process_of_thread[calls.thread[own]]
    wanted = work.correlation[rows]
    repeats = np.flatnonzero((ids[1:] == ids[:-1]) & (ids[1:] > 0))
    if len(repeats):
        used, uses = np.unique(wanted, return_counts=True)
        other_process = repeats[process[repeats] != process[repeats + 1]]
        # Ranks in containers can share their pid too. Then most ids have two calls and two runs.
        twice = repeats[calls.driver[own[repeats]] == calls.driver[own[repeats + 1]]]
        doubled = np.isin(used[uses > 1], ids[twice]).sum()
        if np.isin(ids[other_process], used).any() or 2 * doubled > len(used):
            raise InputError(
                f"{path}: several processes use the same correlation ids, so their work cannot "
                "be told apart; give each process's own trace, all on one command line"
            )
    position = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    found = (ids[position] == wanted) & (wanted > 0)
    return np.where(found, process[position], process[position[found.argmax()]])


def _gpu_names(devices: Any) -> dict[int, str]:
    return {
        device["id"]: printable(str(device["name"]))
        for device in (devices if isinstance(devices, list) else [])
        if isinstance(device, dict) and isinstance(device.get("id"), int) and "name" in device
    }
