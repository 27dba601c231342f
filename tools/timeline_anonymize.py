"""Cuts a trace down to what `launchplot timeline` reads, with no host's name, path or date."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

ARGUMENTS = {"correlation", "device", "stream", "copy kind", "src kind", "dst kind"}
ARGUMENTS |= {"correlation_id", "kernel_details", "memcpy_details", "memset_details", "step_num"}
UNUSED = ("gpu_user_annotation", "Trace")
FOLDERS = re.compile(r"^/.*(?:-packages|/python3[\d.]*)/|^/.*/")
TABLES = {
    "RUNTIME": "nameId",
    "DRIVER": "nameId",
    "KERNEL": "demangledName",
    "MEMCPY": None,
    "MEMSET": None,
    "GRAPH_TRACE": None,
    "OVERHEAD": "nameId",
}


def anonymize_json(source: Path, target: Path) -> None:
    data = source.read_bytes()
    document = json.loads(gzip.decompress(data) if source.suffix == ".gz" else data)
    events = document["traceEvents"]
    timed = [each for each in events if each.get("ph") == "X" and each.get("cat") not in UNUSED]
    origin = int(min(each["ts"] for each in timed)) - 1000
    # JAX's processes are its devices. PyTorch's have the program's name, which is not needed.
    names = [
        {key: each[key] for key in ("ph", "pid", "name", "args")}
        for each in events
        if each.get("name") == "process_name"
        and each["args"]["name"].startswith(("/host:", "/device:"))
    ]
    kept = {
        "deviceProperties": [
            {"id": each["id"], "name": each["name"]}
            for each in document.get("deviceProperties", [])
        ],
        "with_stack": document.get("with_stack", 0),
        "traceEvents": names + [_event(each, origin) for each in timed],
    }
    target.write_bytes(gzip.compress(json.dumps(kept, separators=(",", ":")).encode(), mtime=0))


def _event(event: dict[str, Any], origin: int) -> dict[str, Any]:
    args = event.get("args", {})
    return {key: event[key] for key in ("ph", "cat", "pid", "tid", "dur") if key in event} | {
        "name": re.sub(r" at 0x\w+", "", FOLDERS.sub("", event["name"])),
        "ts": round(event["ts"] - origin, 3),
        "args": {key: args[key] for key in sorted(ARGUMENTS & args.keys())}
        | dict.fromkeys({"_src"} & args.keys(), ""),
    }


def anonymize_export(source: Path, target: Path) -> None:
    """Copies into a new file, since a deleted row would stay in the old one's free pages."""
    copy = source.with_suffix(".cut")
    tables = {f"CUPTI_ACTIVITY_KIND_{kind}": name for kind, name in TABLES.items()}
    with closing(sqlite3.connect(copy)) as database:
        database.execute("ATTACH ? AS old", (str(source),))
        present = {row[0] for row in database.execute("SELECT name FROM old.sqlite_master")}
        used = []
        for table, name in (tables | {"PROFILER_OVERHEAD": "nameId"}).items():
            if table in present:
                database.execute(f"CREATE TABLE {table} AS SELECT * FROM old.{table}")
                used += [f"SELECT {name} FROM main.{table}"] * bool(name)
        database.execute(
            "CREATE TABLE StringIds AS SELECT id, value FROM old.StringIds "
            f"WHERE id IN ({' UNION '.join(used)})"
        )
        database.commit()
    target.write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
