"""The command line that these programs share. They know nothing of launchbench."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

# Makes so many steps, and calls the function after each.
Loop = Callable[[int, Callable[[], object]], None]


def work_on_the_host() -> None:
    """As of preparing a batch. It takes 1.5 ms on any host, which is less than the kernels take."""
    end = time.perf_counter() + 1.5e-3
    while time.perf_counter() < end:
        sum(number * number for number in range(300))


def wait_for_turn(folder: Path) -> None:
    (folder / "ready").touch()
    while not (folder / "go").exists():
        if not folder.exists():
            sys.exit()
        time.sleep(0.02)


def main(
    make_loop: Callable[[str], Loop], changes: Sequence[str], finish: Callable[[], object]
) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--change", choices=changes, default="")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--turn", type=Path, help="writes `ready` there, and waits for `go`")
    options = parser.parse_args()
    loop = make_loop(options.change)
    loop(1, lambda: None)
    if options.turn:
        wait_for_turn(options.turn)
    ends: list[float] = []
    loop(options.steps, lambda: ends.append(time.perf_counter()))
    finish()
    first = len(ends) // 4
    print(f"{(ends[-1] - ends[first]) / (len(ends) - 1 - first) * 1000:.4f} ms a step", flush=True)
