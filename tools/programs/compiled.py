"""Runs a network that torch.compile has made into a graph, and logs each loss."""

from collections.abc import Callable
from typing import Any

import torch

import running
from layers import WIDTH, linear_layers

layers = linear_layers(7)
inputs = torch.zeros(WIDTH, WIDTH, device="cuda")
model = torch.nn.Sequential(*(each for layer in layers for each in (layer, torch.nn.GELU())))


def loss_of(batch: Any) -> Any:
    return model(batch).square().mean()


compiled_loss_of = torch.compile(loss_of, mode="reduce-overhead")


def make_loop(change: str) -> running.Loop:
    def loop(steps: int, after_step: Callable[[], object]) -> None:
        losses = []
        for _ in range(steps):
            running.work_on_the_host()
            loss = compiled_loss_of(inputs).clone()
            losses.append(loss if change == "log-later" else loss.item())
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["log-later"], torch.cuda.synchronize)
