"""Layers for the programs that keep the device busy."""

from typing import Any

import torch

WIDTH = 2048


def linear_layers(count: int) -> list[Any]:
    """Products of zeros take as long as any, but draw little power, so the clock stays steady."""
    layers = [torch.nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(count)]
    for parameter in torch.nn.Sequential(*layers).parameters():
        parameter.requires_grad_(False).zero_()
    return layers
