"""Measures how far launchbench can be trusted on this machine, and prints a Markdown table.

    python tools/accuracy.py FOLDER [--runs N] [--no-measure]

Run scripts/test first, which builds everything. Every result file is kept in FOLDER.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LAUNCHBENCH_BUILD", ROOT / "build"))
sys.path.insert(0, str(ROOT / "plotting"))

from launchplot import prediction  # noqa: E402
from launchplot.results import Run, load_run  # noqa: E402

Row = tuple[str, str]
COUNTED_RUNS = 10  # With fewer whole runs, runs of the depths and answers alone make up the number.
TURNS = 10  # Of the bare loop, after each whole run. Two processes differ by some 4% by chance.


def launchbench(out: Path, *arguments: str) -> None:
    """Also keeps the process's wall time and the peak memory of it or any one child."""
    command = [str(BUILD / "launchbench"), "--anonymize", f"--benchmark_out={out}", *arguments]
    began = time.monotonic()
    with out.with_suffix(".txt").open("w") as console:
        process = subprocess.Popen(command, stdout=console, stderr=console)
        _, status, usage = os.wait4(process.pid, 0)
    cost = {"seconds": time.monotonic() - began, "bytes": usage.ru_maxrss * 1024}
    out.with_suffix(".cost").write_text(json.dumps(cost))
    print(f"{out.name}: status {os.waitstatus_to_exitcode(status)}", file=sys.stderr)


def measure(folder: Path, runs: int) -> None:
    folder.mkdir(parents=True)
    launchbench(folder / "quick.json", "--quick")
    for run in range(runs):
        launchbench(folder / f"whole-{run:02}.json")
        for turn in range(TURNS):
            name = f"{run:02}-{turn}.json"
            launchbench(folder / f"alone-{name}", "--benchmark_filter=^latency/kernel$")
            (folder / f"bare-{name}").write_bytes(subprocess.check_output(BUILD / "bare_loop"))
    for run in range(runs, COUNTED_RUNS):
        launchbench(
            folder / f"counts-{run:02}.json", "--benchmark_filter=^(depth|blocks|semantics)/"
        )
    for index, name in enumerate(depths(load_run(folder / "whole-00.json"))):
        launchbench(folder / f"depth-{index:02}.json", f"--benchmark_filter=^{name}$")


def values(runs: Iterable[Run], name: str, metric: str) -> list[float]:
    return [run.measurements[name].metrics[metric].value for run in runs]


def depths(run: Run) -> dict[str, float]:
    return {name: depth.value for name in run.measurements if (depth := run.metric(name, "depth"))}


def answers(run: Run) -> dict[str, str]:
    return {name: row.verdict.observed for name, row in run.measurements.items() if row.verdict}


def span(numbers: Iterable[float], form: str) -> str:
    ordered = sorted(numbers)
    return f"{ordered[0]:{form}} to {ordered[-1]:{form}}"


def timing_rows(folder: Path, whole: list[Run]) -> Iterator[Row]:
    for length in (1000, 10_000, 100_000, 1_000_000):
        net = values(whole, f"latency/spin/kernel_ns:{length}", "events_net")
        errors = span((each / length - 1 for each in net), "+.2%")
        yield f"Error of `events_net` on a {length // 1000} µs kernel", errors
    alone = [load_run(path) for path in sorted(folder.glob("alone-*.json"))]
    bare = [json.loads(path.read_text()) for path in folder.glob("bare-*.json")]
    for metric in ("call", "complete"):
        by_itself = statistics.median(values(alone, "latency/kernel", metric))
        in_suite = statistics.median(values(whole, "latency/kernel", metric))
        in_loop = statistics.median(each[metric] for each in bare)
        yield f"`{metric}` alone, against a bare loop", f"{by_itself / in_loop - 1:+.1%}"
        yield f"`{metric}` in the suite, against alone", f"{in_suite / by_itself - 1:+.1%}"
    headlines = [("latency/kernel", metric) for metric in ("call", "start", "complete")]
    for name, metric in [*headlines, ("gap/stream", "gap"), ("gap/graph", "gap")]:
        spread = span((each / 1000 for each in values(whole, name, metric)), ".2f")
        yield f"`{metric}` of `{name}`, over the runs", f"{spread} µs"


def ratio_rows(whole: list[Run]) -> Iterator[Row]:
    apis = [name for name in whole[0].measurements if name.startswith("latency/kernel/api:")]
    for metric in ("call_ratio", "complete_ratio"):
        ratios = [[run.measurements[name].metrics[metric] for run in whole] for name in apis]
        widest = max((each.high - each.low) / each.value for api in ratios for each in api)
        spread = max(a.value / b.value - 1 for api in ratios for a in api for b in api)
        title = f"The launch APIs' `{metric}`: widest interval; most apart over the runs"
        yield title, f"{widest:.1%}; {spread:.1%}"


def count_rows(folder: Path, whole: list[Run]) -> Iterator[Row]:
    def agreement(found: Iterable[dict[str, Any]]) -> str:
        seen: dict[str, set[Any]] = {}
        for run in found:
            for name, value in run.items():
                seen.setdefault(name, set()).add(value)
        odd = "".join(f"; `{name}`: {sorted(each)}" for name, each in seen.items() if len(each) > 1)
        return f"{sum(len(each) == 1 for each in seen.values())} of {len(seen)}{odd}"

    alone = [load_run(path) for path in folder.glob("depth-*.json")]
    runs = whole + [load_run(path) for path in folder.glob("counts-*.json")]
    also = " and alone" if alone else ""
    yield f"Depths identical in {len(runs)} runs{also}", agreement(map(depths, runs + alone))
    yield f"Answers identical in {len(runs)} runs", agreement(map(answers, runs))
    errors = values(runs, "depth/law", "worst_error")
    yield "Largest error of `depth/law` where it was not fitted, in calls", f"{max(errors):.0f}"
    rows = [row for run in runs for row in run.measurements.values()]
    failed = sum(row.status == "failed" for row in rows)
    yield (
        "Failed rows; rows marked as disturbed",
        f"{failed}; {sum(bool(r.disturbed) for r in rows)}",
    )


def launchplot_rows(runs: list[Run]) -> Iterator[Row]:
    compare = [str(BUILD / "launchplot"), "compare", "--fail-on-regression"]
    statuses = [
        subprocess.run([*compare, old, new], capture_output=True, check=False).returncode
        for old, new in pairwise(run.path for run in runs)
    ]
    yield "Consecutive runs that pass `compare`", f"{statuses.count(0)} of {len(statuses)}"
    for metric in ("complete", "returned"):
        found = [
            prediction.accuracy(prediction.constants_of(r), prediction.measured_bursts(r), metric)
            for r in runs
        ]
        median = span((each.median_error for each in found if each), ".1%")
        worst = span((each.worst_error for each in found if each), ".1%")
        yield f"Error of `predict` on `{metric}`: median; worst", f"{median}; {worst}"


def cost_rows(folder: Path, paths: list[Path]) -> Iterator[Row]:
    costs = [json.loads(path.with_suffix(".cost").read_text()) for path in paths]
    yield "Time of `--quick`", f"{json.loads((folder / 'quick.cost').read_text())['seconds']:.1f} s"
    yield "Time of a whole run", f"{span((each['seconds'] for each in costs), '.1f')} s"
    lines = max(len(path.with_suffix(".txt").read_text().splitlines()) for path in paths)
    yield "Most lines that a whole run printed", str(lines)
    yield "Peak memory of one process", f"{max(each['bytes'] for each in costs) / 1e6:.0f} MB"
    yield "Size of the file", f"{max(path.stat().st_size for path in paths) / 1e6:.2f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--no-measure", action="store_true", help="use the files in the folder")
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    if not arguments.no_measure:
        measure(folder, arguments.runs)
    paths = sorted(folder.glob("whole-*.json"))
    whole = [load_run(path) for path in paths]
    print(f"| Over {len(whole)} runs | Result |\n|---|---|")
    tables = timing_rows(folder, whole), ratio_rows(whole), count_rows(folder, whole)
    for rows in (*tables, launchplot_rows(whole), cost_rows(folder, paths)):
        for what, result in rows:
            print(f"| {what} | {result} |")


if __name__ == "__main__":
    main()
