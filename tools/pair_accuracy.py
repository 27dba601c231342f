"""Measures how small a change launchbench.compare finds, and how often it makes one up.

    python tools/pair_accuracy.py

It needs launchbench, PyTorch and CuPy, takes two minutes, and prints a Markdown table.
"""

import time
from collections.abc import Iterator
from contextlib import nullcontext

import launchbench
from load import every_cpu_busy
from workloads import Work, spin


def compared(old: Work, new: Work, budget: float) -> tuple[launchbench.Comparison, float]:
    began = time.perf_counter()
    return launchbench.compare(old, new, budget=budget), time.perf_counter() - began


def found(old: Work, new: Work, metric: str, budget: float) -> str:
    trials = [compared(old, new, budget) for _ in range(10)]
    count = sum(getattr(result, metric).verdict == "worse" for result, _ in trials)
    return f"{count} of 10, in at most {max(seconds for _, seconds in trials):.2f} s"


def scores() -> Iterator[tuple[str, str]]:
    # The call is the Python and the launch together, so the extra Python is 1% of both.
    base = spin(0, python_us=30)
    slower = spin(0, python_us=30 + launchbench.measure(base).call.value / 1000 / 100)
    yield "1% more host time is found", found(base, slower, "call", 0.95)
    yield "0.3% more device time is found", found(spin(50), spin(50.155), "device", 0.06)
    same = [compared(spin(10), spin(10), 0.05)[0] for _ in range(200)]
    for metric in ("call", "complete", "device"):
        ratios = [getattr(each, metric) for each in same]
        wrong = sum(not ratio.low <= 1 <= ratio.high for ratio in ratios)
        yield f"Identical callables: `{metric}`'s interval excludes 1", f"{wrong} of 200"


def main() -> None:
    print("| Host | Trial | Result |\n|---|---|---|")
    for host, load in (("quiet", nullcontext), ("every CPU busy", every_cpu_busy)):
        with load():
            for trial, result in scores():
                print(f"| {host} | {trial} | {result} |", flush=True)


if __name__ == "__main__":
    main()
