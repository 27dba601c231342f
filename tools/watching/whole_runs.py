"""Programs from start to end, with and without watch."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from cases import Options, Score, by_name
from watching.processes import RESULTS, SOURCES, command_of, entry_of, watcher

threads = ThreadPoolExecutor(4)


def last_line_of(command: list[str]) -> "Future[str]":
    def run() -> str:
        with (RESULTS / "whole_runs.txt").open("a") as log:
            return subprocess.check_output(command, stderr=log, text=True).splitlines()[-1]

    return threads.submit(run)


seeded, generate = command_of("seeded"), [*command_of("generate"), "--steps", "12"]
hashes = last_line_of(seeded), last_line_of([*watcher("seeded"), *seeded])
traced = last_line_of([sys.executable, str(SOURCES.parent / "cupti.py"), *generate[1:]])
counted = last_line_of([*watcher("generate-counted"), *generate])
threads.shutdown()


def same_bits(_: Options) -> Iterator[Score]:
    plain, watched = (each.result() for each in hashes)
    launches = entry_of("seeded")["launches"]
    yield Score(plain, f"{watched}, after {launches} launches", plain == watched and launches > 0)


def all_launches_of_generate(_: Options) -> Iterator[Score]:
    counted.result()
    truth, launches = int(traced.result()), entry_of("generate-counted")["launches"]
    yield Score(f"CUPTI: {truth}", str(launches), launches == truth)


CASES = by_name(same_bits, all_launches_of_generate)
