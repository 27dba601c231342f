"""What watching adds to a loop, in alternating pairs within one process."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial

import torch

import launchbench
from cases import Case, Options, Score
from loops.scoring import calls_in, loop_ns
from pairs import added_share, in_pairs
from watching.processes import loops_of
from workloads import Work, resnet_step

BLOCK_SECONDS = 0.03


def steps_of(program: str, steps: int) -> Work:
    return partial(loops_of(program)(""), steps, lambda: None)


x = torch.rand(1024, device="cuda")
# Each with the most that watching may add.
STEPS: dict[str, tuple[Work, float]] = {
    "x + x": (lambda: x + x, 0.02),
    "resnet18": (resnet_step(4), 0.02),
    "generate": (steps_of("generate", 4), 0.02),
    "device_bound": (steps_of("full_queue", 1), 0.01),
}
for first_call, _ in STEPS.values():  # While the other groups import.
    first_call()


def readings_under(
    tool: Callable[[], AbstractContextManager[object]], step: Work, seconds: float
) -> list[tuple[float, float]]:
    calls = max(1, round(BLOCK_SECONDS * 1e9 / loop_ns(step, calls_in(0.01, step))))
    plain = partial(loop_ns, step, calls, lead_in=calls // 3 + 1)

    def under_the_tool() -> float:
        with tool():
            return plain()

    under_the_tool()
    readings, deadline = list[tuple[float, float]](), time.monotonic() + seconds
    while not readings or time.monotonic() < deadline:
        readings += in_pairs(plain, under_the_tool, 2)
    return readings


def watch(step: Work, most: float, options: Options) -> Iterator[Score]:
    with launchbench.watch() as watched:
        step()
    if not watched.entries:
        raise RuntimeError(str(watched))
    readings = readings_under(launchbench.watch, step, options.seconds)
    added = added_share(readings)
    answer = f"{added.text('+.1%')} in {len(readings)} pairs"
    yield Score(f"at most {most:+.0%}", answer, added.value <= most)


def profiler(step: Work, options: Options) -> Iterator[Score]:
    readings = readings_under(torch.profiler.profile, step, options.seconds / 10)
    yield Score(f"{added_share(readings).value:+.1%} in {len(readings)} pairs", "", None)


# The profiler is last, since it leaves the host slower.
CASES: dict[str, Case] = {name: partial(watch, *each) for name, each in STEPS.items()}
CASES |= {f"PyTorch's profiler on {name}": partial(profiler, STEPS[name][0]) for name in STEPS}
