"""CUPTI's counts, through PyTorch's profiler, which also sees other libraries' work.

    python tools/cupti.py SCRIPT [ARGUMENT...]

runs the script, and then prints how many launches it made.
"""

import json
import runpy
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

Event = dict[str, Any]


@dataclass
class Traced:
    """It is filled in when the block ends."""

    launches: int = 0  # A graph is one.
    copies: int = 0
    waits: int = 0  # By the runtime's calls, so not a library's own calls to the driver.


@contextmanager
def tracing() -> Iterator[Traced]:
    traced = Traced()
    torch.cuda.synchronize()
    with torch.profiler.profile(acc_events=True) as profile:
        time.sleep(0.005)  # The profiler drops work that its clock puts outside of the block.
        with torch.profiler.record_function("traced block"):
            yield traced
        torch.cuda.synchronize()
        time.sleep(0.005)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        profile.export_chrome_trace(str(path))
        events = json.loads(path.read_text(errors="replace"), strict=False)["traceEvents"]
    # A graph's nodes all have the correlation of its launch.
    launches = {each["args"]["correlation"] for each in _of(events, "kernel")}
    copies = {each["args"]["correlation"]: each["name"] for each in _of(events, "gpu_memcpy")}
    traced.launches, traced.copies = len(launches), len(copies.keys() - launches)
    traced.waits = _count_waits(events, copies)


def _of(events: list[Event], *categories: str) -> list[Event]:
    return [each for each in events if each.get("cat") in categories]


def _count_waits(events: list[Event], copies: dict[int, str]) -> int:
    """A copy that waits, and the synchronisation that directly follows it, are one."""
    (block,) = (each for each in _of(events, "user_annotation") if each["name"] == "traced block")
    waits, follows_a_copy = 0, False
    for call in sorted(_of(events, "cuda_runtime", "cuda_driver"), key=lambda each: each["ts"]):
        name, copy = call["name"], copies.get(call["args"].get("correlation"), "")
        if not 0 <= call["ts"] - block["ts"] <= block["dur"]:
            continue
        if "Synchronize" in name:
            waits, follows_a_copy = waits + (not follows_a_copy), False
        elif copy or "Launch" in name or "Memset" in name:
            is_blocking = bool(copy) and "Async" not in name and "DtoD" not in copy
            follows_a_copy = "-> Pageable" in copy or is_blocking
            waits += follows_a_copy
    return waits


if __name__ == "__main__":
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    with tracing() as whole_run:
        runpy.run_path(sys.argv[0], run_name="__main__")
    print(whole_run.launches)
