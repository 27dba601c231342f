"""A result as the native code made it, and the result file that holds some of them."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from launchbench import _native

Json = dict[str, Any]


@dataclass(frozen=True)
class Record:
    name: str  # The row's.
    header: Json | None  # None for a row that was not measured.
    row: Json  # As the native code takes it back. Empty if it comes from `watched`.
    watched: Sequence[Json] = ()


def ask(function: Callable[[str], str], request: object) -> Any:
    return json.loads(function(_json_text(request)))


def _json_text(value: object) -> str:
    # A file's name in argv may hold bytes that are not text.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def document_of(
    records: Sequence[Record], families: Sequence[Mapping[str, str]] = (), anonymize: bool = False
) -> Json:
    command = sys.argv or [""]
    header = _merged([record.header for record in records if record.header])
    context = {
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        "host_name": os.uname().nodename,
        "executable": command[0] or sys.executable,
        "num_cpus": os.cpu_count(),
        "launchbench": header | {"command": command},
    }
    request = {
        "context": context,
        "rows": [record.row for record in records if record.row],
        "watched": [entry for record in records for entry in record.watched],
        "families": families,
        "anonymize": anonymize,
    }
    document: Json = ask(_native.document, request)
    return document


def _merged(headers: Sequence[Json]) -> Json:
    """A file has one header, so whatever disturbed any of its rows is said of them all."""
    gpus = {f"{each['gpu']['index']} ({each['gpu']['name']})" for each in headers}
    if len(gpus) > 1:
        raise ValueError(f"a file holds one GPU, and these are from {' and '.join(sorted(gpus))}")
    seen = [each["contention"] for each in headers]
    contention = {key: value for each in seen for key, value in each.items()} | {
        "other_gpu_processes": max(seen, key=lambda each: each["other_gpu_processes"] or 0)[
            "other_gpu_processes"
        ],
        "gpu_time_sliced": any(each["gpu_time_sliced"] for each in seen),
        "cpu_share": min(each["cpu_share"] for each in seen),
    }
    header = next((each for each in headers if each["profiled"]), headers[0])
    if clocks := [each["clocks"] for each in headers if "clocks" in each]:
        extremes = {
            "least_sm_mhz": min(each["least_sm_mhz"] for each in clocks),
            "most_sm_mhz": max(each["most_sm_mhz"] for each in clocks),
            "moved": any(each["moved"] for each in clocks),
        }
        header = header | {"clocks": clocks[0] | extremes}
    return header | {
        "contention": contention,
        "cold_l2": any(each["cold_l2"] for each in headers),
        "duration_ns": sum(each["duration_ns"] for each in headers),
    }


def warnings_in(header: Json) -> list[str]:
    """All but the one about unstable timings, which advises flags of the launchbench command."""
    pairs = zip(header["warnings"], header["warning_codes"], strict=True)
    return [sentence for sentence, warning in pairs if warning["code"] != "unstable_timings"]
