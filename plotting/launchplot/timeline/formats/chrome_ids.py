"""Works out the process, thread, stream and GPU that each event belongs to."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from launchplot.errors import InputError
from launchplot.text import printable
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.trace import (
    ID_BITS,
    NONE,
    Calls,
    Gpu,
    Ints,
    Stream,
    Thread,
    Work,
    distinct,
)
from launchplot.timeline.intervals import groups

LARGEST_ID = 2**53


@dataclass(frozen=True)
class Resolved:
    work: Work
    threads: list[Thread]
    streams: list[Stream]
    gpus: list[Gpu]


class Ids:
    """A tool that merges ranks puts a *tag* before each pid, as in "[TP01] 83"."""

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
