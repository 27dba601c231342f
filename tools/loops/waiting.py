"""In a call with many waits, the time between them is not the device's."""

from collections.abc import Iterator

import jax
import torch

from cases import Options, Score, by_name
from loops.scoring import measured, score_pace
from workloads import Work

LEAST_DEVICE_NS = 0.2e6  # CUPTI gives 0.3 ms for the 200 downloads alone.
MOST_DEVICE_NS = 1.25e6

number = torch.ones(1, device="cuda")
start = jax.numpy.zeros(1024)
# The number of turns depends on the data, so the host reads the condition in each.
count_up = jax.jit(lambda first: jax.lax.while_loop(lambda v: v[0] < 200, lambda v: v + 1, first))
count_up(start).block_until_ready()


def score(options: Options, fn: Work) -> Iterator[Score]:
    yield score_pace(options, fn)
    result = measured(options, fn)
    answer = f"{result.device}; {result.limit}; {result.waits:g} waits"
    is_right = LEAST_DEVICE_NS <= result.device.value <= MOST_DEVICE_NS and result.limit == "host"
    yield Score("0.2 to 1.25 ms; host", answer, is_right, "device and limit")


def items(options: Options) -> Iterator[Score]:
    yield from score(options, lambda: [number.item() for _ in range(200)])


def jax_while_loop(options: Options) -> Iterator[Score]:
    yield from score(options, lambda: count_up(start).block_until_ready())


CASES = by_name(items, jax_while_loop)
