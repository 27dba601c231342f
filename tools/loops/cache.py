"""A matrix-vector product with an empty L2 cache, beside two ways of really having one."""

import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

import launchbench
from cases import Case, Options, Score
from workloads import Work, spin

ALL_MIB = 512  # Many times the cache.

hold = spin(5000)
hold()
torch.mv(torch.ones(8, 8, device="cuda"), torch.ones(8, device="cuda"))


def queued_ahead_us(work: Work, products: int) -> float:
    begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(7):
        hold()
        begin.record()
        work()
        end.record()
        end.synchronize()
        times.append(float(begin.elapsed_time(end)) * 1000 / products)
    return statistics.median(times)


def in_us(figure: launchbench.Figure | None) -> str:
    return f"{figure.value / 1000:.2f}" if figure else "none"


def linear(weight: Any, row: Any) -> Any:
    return torch.nn.functional.linear(row, weight)


def score(multiply: Callable[..., Any], mib: int, dtype: Any, _: Options) -> Iterator[Score]:
    width, count = math.isqrt((mib << 20) // dtype.itemsize) // 16 * 16, ALL_MIB // mib
    random = partial(torch.rand, device="cuda", dtype=dtype)
    weights = [random(width, width) * (2 / width) for _ in range(count)]
    vector = random(1, width) if multiply is linear else random(width)

    def product() -> Any:
        return multiply(weights[0], vector)

    def layers() -> None:
        x = vector
        for weight in weights:
            x = multiply(weight, x)

    warm = queued_ahead_us(lambda: [product() for _ in weights], count)
    rotating = queued_ahead_us(lambda: [multiply(each, vector) for each in weights], count)
    distinct = queued_ahead_us(layers, count)
    usual, emptied = launchbench.measure(product), launchbench.measure(product, cold_l2=True)
    yield Score(
        f"µs: warm {warm:.2f}, rotating buffers {rotating:.2f}, distinct layers {distinct:.2f}",
        f"device {in_us(usual.device)}, device_cold {in_us(usual.device_cold)}, "
        f"events_net {in_us(usual.events_net)}; with cold_l2: device {in_us(emptied.device)}, "
        f"events_net {in_us(emptied.events_net)}",
        None,
    )


CASES: dict[str, Case] = {
    f"{name}_{mib}_MiB": partial(score, multiply, mib, dtype)
    for name, multiply, dtype in (("mv", torch.mv, torch.float32), ("linear", linear, torch.half))
    for mib in (4, 16, 32)
}
