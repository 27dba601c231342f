"""Measures how small a change `launchplot compare` resolves between separate runs.

    python tools/drift_accuracy.py FOLDER [--runs N] [--metric call|complete|pace] [--no-measure]

Run scripts/test first, which builds known_operations. Every result file is kept in FOLDER.
"""

import argparse
import json
import os
import subprocess
from itertools import combinations, product
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("LAUNCHBENCH_BUILD", Path(__file__).resolve().parent.parent / "build"))
LAUNCHES = (40, 42, 43, 44)  # The operation is that many empty kernels, so its call grows in step.


def measure(folder: Path, runs: int) -> None:
    folder.mkdir(parents=True)
    for run, launches in product(range(runs), LAUNCHES):
        out = f"--benchmark_out={folder}/{launches}-{run}.json"
        subprocess.run(
            [str(BUILD / "known_operations"), "--benchmark_filter=^latency/launches$", out],
            env=os.environ | {"LAUNCHES": str(launches)},
            capture_output=True,
            check=True,
        )


def compare(old: Path, new: Path, metric: str) -> dict[str, Any]:
    rows = json.loads(
        subprocess.check_output([BUILD / "launchplot", "compare", old, new, "--json"])
    )
    return next(dict(row) for row in rows if row["metric"] == metric)


def span(ratios: list[float]) -> str:
    return f"{min(ratios) - 1:+.1%} to {max(ratios) - 1:+.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--metric", choices=("call", "complete", "pace"), default="call")
    parser.add_argument("--no-measure", action="store_true", help="use the files in the folder")
    arguments = parser.parse_args()
    if not arguments.no_measure:
        measure(arguments.folder, arguments.runs)
    files = {launches: sorted(arguments.folder.glob(f"{launches}-*.json")) for launches in LAUNCHES}
    print(
        "| True change | Pairs of runs | Times differ by | Without drift | Certain | Regression |"
    )
    print("|---" * 6 + "|")
    for launches, runs in files.items():
        if launches == LAUNCHES[0]:
            pairs = [pair for same in files.values() for pair in combinations(same, 2)]
        else:
            pairs = list(product(files[LAUNCHES[0]], runs))
        rows = [compare(*pair, arguments.metric) for pair in pairs]
        cells = (
            f"{launches / LAUNCHES[0] - 1:+.1%}",
            len(rows),
            span([row["new"]["value"] / row["old"]["value"] for row in rows]),
            span([row["ratio"] for row in rows]),
            sum(row["direction"] is not None for row in rows),
            sum(row["regression"] for row in rows),
        )
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
