"""Measures the time and memory of `launchplot timeline` on synthetic traces.

Usage: python tools/timeline_scale.py [speed] [memory] [ranks] [growth] [export] [refusal]

With no word, it runs them all. `memory` needs 4 GB in the temporary folder.
"""

import argparse
import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from timeline_synthetic import write_export, write_pytorch

PACKAGE_ROOT = Path(__file__).resolve().parents[1] / "plotting"
MIXES = {"with operators": 3, "CUDA activity only": 0}  # operators for each launch
PAIRS = 3


@dataclass(frozen=True)
class Cost:
    status: int
    wall: float
    cpu: float
    megabytes: float  # of the largest process
    output: bytes

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s of CPU, {self.wall:.2f} s in all, {self.megabytes:,.0f} MB"


def python(*arguments: str | Path, cap: int = resource.RLIM_INFINITY) -> Cost:
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments],
            stdout=output,
            stderr=output,
            cwd=PACKAGE_ROOT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        return Cost(child.returncode, wall, cpu, megabytes, output.read())


def timeline(trace: Path, kernels: int) -> Cost:
    cost = python("-m", "launchplot", "timeline", trace, "--json")
    if cost.status or json.loads(cost.output)["kernels"] != kernels:
        sys.exit(f"launchplot did not find {kernels:,} kernels: {cost.output[-500:]!r}")
    return cost


def of_size(folder: Path, size: float, operators: int) -> tuple[Path, int]:
    path, sample = folder / "trace.json", 1000
    launches = round(size / write_pytorch(path, sample, operators).stat().st_size * sample)
    return write_pytorch(path, launches, operators), launches


def speed(folder: Path) -> None:
    for mix, operators in MIXES.items():
        trace, launches = of_size(folder, 400e6, operators)
        load = ("-c", "import json, os, sys; kept = json.load(open(sys.argv[1])); os._exit(0)")
        pairs = [(timeline(trace, launches), python(*load, trace)) for _ in range(PAIRS)]
        ratio = median(ours.cpu / theirs.cpu for ours, theirs in pairs)
        print(f"400 MB {mix}: {pairs[0][0]}; json.load {pairs[0][1]}; median ratio {ratio:.2f}")


def memory(folder: Path) -> None:
    for mix, operators in MIXES.items():
        trace, launches = of_size(folder, 4e9, operators)
        size = trace.stat().st_size / 1e9
        print(f"{size:.1f} GB {mix}, {launches:,} launches: {timeline(trace, launches)}")


def ranks(folder: Path) -> None:
    trace, launches = of_size(folder, 40e6, 3)
    for count in (1, 4, 64):
        job = folder / f"job{count}"
        job.mkdir()
        for rank in range(count):
            os.link(trace, job / f"rank{rank}.json")
        print(f"{count} ranks of 40 MB: {timeline(job, count * launches)}")


def growth(folder: Path) -> None:
    """Each case has launches, threads and ranges. The time of starting up is taken off."""
    path = folder / "trace.json"
    start_up = min(timeline(write_pytorch(path, 1), 1).cpu for _ in range(PAIRS))
    cases = {
        "events": (30_000, 1, 0),
        "threads": (10_000, 2000, 0),
        "ranges": (5000, 1, 50_000),
        "threads and ranges": (10_000, 1000, 10_000),
    }
    for name, (launches, threads, nested) in cases.items():
        times = []
        for factor in (1, 10):
            more_threads = threads * factor if threads > 1 else 1
            write_pytorch(path, launches * factor, 1, more_threads, nested * factor)
            times.append(min(timeline(path, launches * factor).cpu for _ in range(2)) - start_up)
        print(f"10 times the {name}: {times[0]:.2f} to {times[1]:.2f} s, {times[1] / times[0]:.1f}")


def export(folder: Path) -> None:
    for launches in (100_000, 1_000_000):
        trace = write_export(folder / f"{launches}.sqlite", launches)
        print(f"export of {launches:,} launches: {timeline(trace, launches)}")


def refusal(folder: Path) -> None:
    small, large = write_pytorch(folder / "small.json", 50), write_pytorch(folder / "large.json", 1)
    os.truncate(large, 9 * 2**30)
    crowded = write_export(folder / "crowded.sqlite", 1000)
    with closing(sqlite3.connect(crowded)) as database, database:
        for _ in range(14):
            table = "CUPTI_ACTIVITY_KIND_RUNTIME"
            database.execute(f"INSERT INTO {table} SELECT * FROM {table}")
    for trace in (small, large, crowded):
        cost = python("-m", "launchplot", "timeline", trace, cap=10**9)
        print(f"{trace.name} under a cap of 1 GB: status {cost.status}, {cost}")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        part.__name__: part for part in (speed, memory, ranks, growth, export, refusal)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    for name in parser.parse_args().parts or parts:
        if name not in parts:
            parser.error(f"{name} is none of {', '.join(parts)}")
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
