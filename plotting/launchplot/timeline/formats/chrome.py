"""Collects Chrome trace events into a trace, with as little work for each event as can be."""

from array import array
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from launchplot.text import printable
from launchplot.timeline.formats.chrome_ids import Ids
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import (
    MAX_RECORDS,
    TIME_LIMIT_NS,
    Calls,
    Damage,
    Ints,
    Ranges,
    Trace,
    Work,
    too_many_records,
)

START, END, PLACE, CORRELATION, NAME, DETAIL = range(6)
_CODES = "qqiqib"
FLUSH_AT = 2**15  # values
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
        rows = np.array(self.pending, dtype=np.float64).reshape(-1, 4)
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
