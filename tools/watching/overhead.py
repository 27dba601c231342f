"""What watching adds to a loop, in alternating pairs within one process."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import torch

import launchbench
from cases import Case, Options, Score
from loops.scoring import calls_in, loop_ns
from pairs import added_share, in_pairs
from watching.processes import loops_of
from workloads import Work, resnet_step

BLOCK_SECONDS = 0.02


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


@contextmanager
def recording_paused() -> Iterator[None]:
    """Through the preloaded recorder's Api (src/recorder/api.hpp), whose fifth member is `want`."""
    find_api = ctypes.CDLL(None).launchbench_recorder_2
    find_api.restype = ctypes.POINTER(ctypes.c_void_p)
    want, calls = ctypes.CFUNCTYPE(None, ctypes.c_uint8, ctypes.c_bool)(find_api()[4]), 0
    want(calls, False)
    try:
        yield
    finally:
        want(calls, True)


def watch(step: Work, most: float, options: Options) -> Iterator[Score]:
    """Each kind of launch is sampled as soon as it is seen, so a run's beginning costs more."""

    def score(truth: str, readings: list[tuple[float, float]], is_held: bool) -> Score:
        added = added_share(readings)
        answer = f"{added.text('+.1%')} in {len(readings)} pairs"
        return Score(truth, answer, added.value <= most if is_held else None)

    with launchbench.watch() as watched:
        # A launch's kind includes its stack, so the settling must come through the same lines.
        for seconds in (options.seconds / 2, options.seconds):
            paused = readings_under(recording_paused, step, seconds)
    if not watched.entries:
        raise RuntimeError(str(watched))
    yield score(f"at most {most:+.0%}", [(off, on) for on, off in paused], True)
    yield score(
        "at the beginning", readings_under(launchbench.watch, step, options.seconds / 8), False
    )


def profiler(step: Work, options: Options) -> Iterator[Score]:
    readings = readings_under(torch.profiler.profile, step, options.seconds / 10)
    yield Score(f"{added_share(readings).value:+.1%} in {len(readings)} pairs", "", None)


# The profiler is last, since it leaves the host slower.
CASES: dict[str, Case] = {name: partial(watch, *each) for name, each in STEPS.items()}
CASES |= {f"PyTorch's profiler on {name}": partial(profiler, STEPS[name][0]) for name in STEPS}
