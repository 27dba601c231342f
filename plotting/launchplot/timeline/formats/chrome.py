"""Collects events into columns, with as little work for each event as can be."""

from array import array
from enum import IntEnum

import numpy as np

from launchplot.timeline.formats.trace import TIME_LIMIT_NS, Ints

START, END, PLACE, CORRELATION, NAME, DETAIL = range(6)
_TYPES = "qqiqib"


class Target(IntEnum):
    CALLS = 0
    WORK = 1
    RANGES = 2
    OPERATORS = 3
    FRAMES = 4
    OVERHEAD = 5


class Columns:
    """Events that differ only in their times and correlation id are of one *sort*."""

    def __init__(self) -> None:
        self.pending = array("d")  # sort, ts, dur and correlation id of each event since `flush`
        self.records = self.without_times = 0
        self._sorts = array("q")
        self._tables = [[array(code) for code in _TYPES] for _ in Target]

    def new_sort(self, target: Target, place: int, name: int, detail: int) -> int:
        self._sorts.extend((target, place, name, detail))
        return len(self._sorts) // 4 - 1

    def flush(self) -> None:
        rows = np.array(self.pending).reshape(-1, 4)
        del self.pending[:]
        sound = (np.abs(rows) < TIME_LIMIT_NS / 1000).all(axis=1) & (rows[:, 2] >= 0)
        sound[sound] = rows[sound, 1] + rows[sound, 2] < TIME_LIMIT_NS / 1000
        sound &= (rows[:, 1] != 0) | (rows[:, 2] != 0)
        self.records += len(rows)
        self.without_times += len(rows) - int(sound.sum())
        sort, ts, dur, correlation = rows[sound].T
        sorts = np.frombuffer(self._sorts, np.int64).reshape(-1, 4)
        target, place, name, detail = sorts[sort.astype(np.int64)].T
        # Scaling the whole value as a float would round times since 1970 to 256 ns.
        fraction, whole = np.modf((ts, dur))
        start, length = whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)
        values = (start, start + length, place, correlation, name, detail)
        for each, table in zip(Target, self._tables, strict=True):
            own = np.flatnonzero(target == each)
            for index in _columns_of(each):
                table[index].frombytes(values[index][own].astype(_TYPES[index]).tobytes())

    def table(self, target: Target) -> list[Ints]:
        table = self._tables[target]
        return [np.frombuffer(table[index], _TYPES[index]) for index in _columns_of(target)]


def _columns_of(target: Target) -> tuple[int, ...]:
    """In the order of the fields of the target's dataclass."""
    if target in (Target.CALLS, Target.WORK):
        return START, END, PLACE, CORRELATION, NAME, DETAIL
    return START, END, PLACE, NAME, DETAIL
