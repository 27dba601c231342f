"""Launches kernels much faster than the device runs them, and never waits."""

from collections.abc import Callable

import torch

import running

# Zeros draw little power, so the clock stays steady.
weights = torch.zeros(20, 1024, 1024, device="cuda")
inputs = torch.zeros(4096, 1024, device="cuda")


def forward() -> None:
    x = inputs
    for weight in weights:
        x = torch.tanh(x @ weight)


def make_loop(change: str) -> running.Loop:
    step = forward
    if change == "graph":
        graph = torch.cuda.CUDAGraph()
        forward()
        with torch.cuda.graph(graph):
            forward()
        step = graph.replay

    def loop(steps: int, after_step: Callable[[], object]) -> None:
        for _ in range(steps):
            step()
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["graph"], torch.cuda.synchronize)
