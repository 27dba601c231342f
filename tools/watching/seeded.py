"""A seeded training run must give the same bits with and without watch."""

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from cases import Options, Score, by_name
from watching.processes import RESULTS, command_of, entry_of, watcher


def same_bits(_: Options) -> Iterator[Score]:
    with (RESULTS / "seeded.txt").open("w") as log, ThreadPoolExecutor() as threads:

        def hash_under(tool: list[str]) -> str:
            return subprocess.check_output([*tool, *command_of("seeded")], stderr=log, text=True)

        plain, watched = (each.strip() for each in threads.map(hash_under, [[], watcher("seeded")]))
    launches = entry_of("seeded")["launches"]
    yield Score(plain, f"{watched}, after {launches} launches", plain == watched and launches > 0)


CASES = by_name(same_bits)
