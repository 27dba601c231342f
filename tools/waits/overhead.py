"""What a block costs, and what recording adds to a launch."""

import json
import subprocess
import time
from collections.abc import Iterator

import torch

from cases import BUILD, Options, Score, by_name
from pairs import added_share, in_pairs, median_of

x = torch.rand(1024, device="cuda")
(x + x).sum().item()

import_began = time.perf_counter()
import launchbench  # noqa: E402 - It wraps the driver, and that is part of the first use.

IMPORT_SECONDS = time.perf_counter() - import_began


def seconds_to_wait() -> float:
    began = time.perf_counter()
    x.sum().item()
    return time.perf_counter() - began


def seconds_to_complain() -> float:
    began = time.perf_counter()
    try:
        with launchbench.no_waits():
            x.sum().item()
    except AssertionError:
        return time.perf_counter() - began
    raise RuntimeError("no_waits passed a wait")


def one_block(options: Options) -> Iterator[Score]:
    first = IMPORT_SECONDS + seconds_to_complain()
    yield Score("under 0.3 s", f"{first:.3f} s", first < 0.3, "the import and the first use")
    readings = in_pairs(seconds_to_wait, seconds_to_complain, options.pairs // 5 + 1)
    added = median_of([(inside - plain) * 1000 for plain, inside in readings])
    yield Score("adds under 5 ms", f"{added.text('.2f')} ms", added.value < 5, "later")


def additions(options: Options) -> Iterator[Score]:
    launches = 1000

    def plain() -> float:
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(launches):
            x + x
        return (time.perf_counter() - began) / launches

    def recorded() -> float:
        with launchbench.expect() as counted:
            seconds = plain()
        if counted.launches != launches:
            raise RuntimeError(f"{counted.launches} of {launches} launches were counted")
        return seconds

    readings = in_pairs(plain, recorded, options.pairs)
    added, each = added_share(readings), median_of([first for first, _ in readings]).value
    truth = f"at most +2% on x + x, of {each * 1e6:.2f} µs"
    yield Score(truth, added.text("+.2%"), added.value <= 0.02)


def bare_launch(options: Options) -> Iterator[Score]:
    output = subprocess.check_output([BUILD / "launch_cost", str(options.pairs * 8)])
    for state, most in (("off", 10), ("recording", 100)):
        readings = json.loads(output)[state]
        added = median_of([wrapped - direct for direct, wrapped in readings])
        truth = f"under +{most} ns on {median_of([each[0] for each in readings]).value:.0f}"
        yield Score(truth, f"{added.text('+.1f')} ns", added.value < most, state)


CASES = by_name(one_block, additions, bare_launch)
