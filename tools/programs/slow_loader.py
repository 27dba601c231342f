"""Runs a network on batches that take a loader's worker 24 ms each to read."""

import time
from collections.abc import Callable
from typing import Any

import torch

import running
from layers import WIDTH, linear_layers

model = torch.nn.Sequential(*linear_layers(12))
inputs = torch.zeros(WIDTH, WIDTH, device="cuda")


def read_batch(_: list[int]) -> Any:
    time.sleep(0.024)
    return torch.zeros(8, WIDTH)


def captured() -> Callable[[], object]:
    graph = torch.cuda.CUDAGraph()
    model(inputs)
    with torch.cuda.graph(graph):
        model(inputs)
    return lambda: graph.replay()


def make_loop(change: str) -> running.Loop:
    step = captured() if change == "graph" else lambda: model(inputs)
    order: list[int] = []
    loader = torch.utils.data.DataLoader(
        range(10**6),
        sampler=order,
        collate_fn=read_batch,
        num_workers=8 if change == "more-workers" else 2,
        persistent_workers=True,
    )

    def loop(steps: int, after_step: Callable[[], object]) -> None:
        order[:] = range(steps)
        for batch in loader:
            inputs[:8].copy_(batch.pin_memory(), non_blocking=True)
            step()
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["more-workers", "graph"], torch.cuda.synchronize)
