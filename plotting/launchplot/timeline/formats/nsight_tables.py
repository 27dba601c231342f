"""Fetches data from an export whose tables and columns vary with the version that wrote it."""

import sqlite3
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from launchplot.errors import InputError
from launchplot.text import printable
from launchplot.timeline.formats.trace import ID_BITS, ID_MASK, NONE, TIME_LIMIT_NS, Gpu, Ints

PROBES = 100
UNNAMED = "(unnamed)"

MACHINE_SHIFT = 2 * ID_BITS


class Database:
    """An absent table reads as an empty one, because the exporter leaves empty tables out."""

    def __init__(self, connection: sqlite3.Connection, label: Path) -> None:
        connection.text_factory = lambda data: data.decode(errors="replace")
        self.connection = connection
        self.label = label
        self.without_times = 0

    def columns(self, table: str) -> set[str]:
        """A table's column names in lower case; none if it is absent."""
        return {row[1].lower() for row in self.connection.execute(f"PRAGMA table_info({table})")}

    def size(self, table: str) -> int:
        """A table's rows. Counting them reads it all, so a run of row ids without holes will do."""
        if not self.columns(table):
            return 0
        query = self.connection.execute
        first, last = (
            query(f"SELECT {edge}(rowid) FROM {table}").fetchone()[0] for edge in ("min", "max")
        )
        if first is None:
            return 0
        probes = {first + (last - first) * step // PROBES for step in range(PROBES)}
        listed = ", ".join(map(str, probes))
        (found,) = query(f"SELECT count(*) FROM {table} WHERE rowid IN ({listed})").fetchone()
        if found == len(probes):
            return int(last - first + 1)
        return int(query(f"SELECT count(*) FROM {table}").fetchone()[0])

    def events(self, table: str, *wanted: str, where: str = "1") -> list[Ints]:
        """Start, end and the wanted integer columns, for the rows whose times make sense.

        A column whose name ends in "?" may be absent. It then reads as NONE, as NULL does.
        """
        wanted = ("start", "end", *wanted)
        present = self.columns(table)
        if not present:
            return [np.empty(0, dtype=np.int64) for _ in wanted]
        terms = ", ".join(self._term(table, column, present) for column in wanted)
        source = f"FROM {table} WHERE {where}"
        (count,) = self.connection.execute(f"SELECT count(*) {source}").fetchone()
        values = chain.from_iterable(self.connection.execute(f"SELECT {terms} {source}"))
        rows = np.fromiter(values, np.int64, count * len(wanted)).reshape(count, len(wanted))
        start, end = rows[:, 0], rows[:, 1]
        # CUPTI writes zero for both times where it could not take them.
        sound = (start <= end) & (start != NONE) & ((start != 0) | (end != 0))
        sound &= (start > -TIME_LIMIT_NS) & (end < TIME_LIMIT_NS)
        self.without_times += count - int(sound.sum())
        return [column[sound] for column in rows.T]

    def _term(self, table: str, column: str, present: set[str]) -> str:
        name = column.removesuffix("?")
        if name.lower() in present or name == "rowid":
            return f"ifnull(CAST([{name}] AS INTEGER), {NONE})"
        if name == column:
            raise InputError(f"{self.label}: table {table} has no column {name}")
        return str(NONE)

    def rows(self, table: str, *wanted: str) -> list[tuple[Any, ...]]:
        """A small descriptive table; nothing where one of the columns is absent."""
        if not {column.lower() for column in wanted} <= self.columns(table):
            return []
        return self.connection.execute(f"SELECT {', '.join(wanted)} FROM {table}").fetchall()

    def strings(self, ids: list[int]) -> list[str]:
        return self._look_up("SELECT id, value FROM StringIds", ids)

    def texts(self, table: str, column: str, rowids: Ints) -> list[str]:
        if column not in self.columns(table):
            return [UNNAMED] * len(rowids)
        return self._look_up(f"SELECT rowid, {column} FROM {table}", rowids.tolist())

    def _look_up(self, query: str, keys: list[int]) -> list[str]:
        found = dict.fromkeys(keys, UNNAMED)
        if keys:
            for key, text in self.connection.execute(query):
                if text and key in found:
                    found[key] = str(text)
        return [found[key] for key in keys]


class GpuTable:
    """Under CUDA_VISIBLE_DEVICES, each process can call a different GPU device 0."""

    def __init__(self, database: Database) -> None:
        mapping = database.rows("TARGET_INFO_CUDA_DEVICE", "pid", "cudaId", "gpuId")
        self._numbers = {(pid, ordinal): gpu for pid, ordinal, gpu in mapping if type(gpu) is int}
        self._names = _texts(database.rows("TARGET_INFO_GPU", "id", "name"))
        self._uuids = _texts(database.rows("TARGET_INFO_GPU", "id", "uuid"))
        settings = "TARGET_INFO_SYSTEM_ENV"
        self._hosts = _texts(
            [
                (machine >> MACHINE_SHIFT, value)
                for machine, name, value in database.rows(settings, "globalVid", "name", "value")
                if name == "Hostname" and type(machine) is int
            ]
        )
        self._host = _texts(database.rows(settings, "name", "value")).get("Hostname", "")

    def gpu(self, process: int, ordinal: int, machines: int) -> Gpu:
        machine = process >> ID_BITS
        unnamed = f"machine {machine}" if machines > 1 else self._host
        host = self._hosts.get(machine, unnamed)
        number = self._numbers.get((process & ID_MASK, ordinal))
        if number is None:
            return Gpu(ordinal, host, self._names.get(ordinal, ""))
        by_host = f"{host}, GPU {number}" if host else ""
        # The table of GPUs is not divided by machine here, so its UUIDs hold for one alone.
        identity = self._uuids.get(number, by_host) if machines == 1 else by_host
        return Gpu(number, host, self._names.get(number, ""), identity)


def _texts(rows: list[tuple[Any, ...]]) -> dict[Any, str]:
    return {key: printable(str(text)) for key, text in rows if text}
