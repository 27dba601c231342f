"""A matrix-vector product with an empty L2 cache, beside two ways of really having one."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

import launchbench
from cases import Case, Options, Score
from workloads import Work, spin

WIDTHS = {4: 1024, 16: 2048, 32: 2896}  # Of a square of floats, by its MiB.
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


def score(mib: int, _: Options) -> Iterator[Score]:
    width, count = WIDTHS[mib], ALL_MIB // mib
    weights = [torch.rand(width, width, device="cuda") * (2 / width) for _ in range(count)]
    vector = torch.rand(width, device="cuda")

    def product() -> Any:
        return torch.mv(weights[0], vector)

    def layers() -> None:
        x = vector
        for weight in weights:
            x = torch.mv(weight, x)

    warm = queued_ahead_us(lambda: [product() for _ in weights], count)
    rotating = queued_ahead_us(lambda: [torch.mv(each, vector) for each in weights], count)
    distinct = queued_ahead_us(layers, count)
    usual, emptied = launchbench.measure(product), launchbench.measure(product, cold_l2=True)
    yield Score(
        f"µs: warm {warm:.2f}, rotating buffers {rotating:.2f}, distinct layers {distinct:.2f}",
        f"device {in_us(usual.device)}, device_cold {in_us(usual.device_cold)}, "
        f"events_net {in_us(usual.events_net)}; with cold_l2: device {in_us(emptied.device)}, "
        f"events_net {in_us(emptied.events_net)}",
        None,
    )


CASES: dict[str, Case] = {f"{mib}_MiB": partial(score, mib) for mib in WIDTHS}
