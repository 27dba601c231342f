"""Callables that wait for the device at the lines marked `# waits`, and clean ones that don't."""

import inspect
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy
import jax
import numpy
import torch

from cases import Case, Options, Score
from waits.scoring import score_waits
from workloads import Work, as_graph, resnet_step

x = torch.rand(1024, device="cuda")
pageable, pinned = torch.rand(1024), torch.rand(1024).pin_memory()
weight = torch.rand(1024, device="cuda", requires_grad=True)
hooked = torch.rand(1024, device="cuda", requires_grad=True)
hooked.register_hook(lambda grad: grad * len(grad.nonzero()))
side, event = torch.cuda.Stream(), torch.cuda.Event()
c = cupy.arange(1024.0)
j = jax.numpy.arange(1024.0)
doubled = jax.jit(lambda array: array * 2)
compiled = torch.compile(lambda tensor: (tensor * 2).sin())
replay = as_graph(lambda: x * 2)
train_resnet = resnet_step(2)
matrix = numpy.random.default_rng(0).random(200_000)

# fmt: off
WAITING: list[Work] = [
    lambda: x.sum().item(),  # waits
    lambda: (x + 1).cpu(),  # waits
    lambda: (x + 1).tolist(),  # waits
    lambda: bool(x.sum() > 0),  # waits
    lambda: str(x + 1),  # waits
    lambda: x[x > 0.5],  # waits
    lambda: (x > 0.5).nonzero(),  # waits
    lambda: x.unique(),  # waits
    lambda: torch.tensor([1.0], device="cuda"),  # waits
    lambda: pageable.cuda(),  # waits
    lambda: pageable.copy_(x + 1, non_blocking=True),  # waits
    lambda: x.repeat_interleave((x * 3).long()),  # waits
    lambda: (x + 1, torch.cuda.synchronize()),  # waits
    lambda: (x + 1, torch.cuda.current_stream().synchronize()),  # waits
    lambda: (x + 1, event.record(), event.synchronize()),  # waits
    lambda: (len(torch.ones(1 << 26, device="cuda")), torch.cuda.empty_cache()),  # waits
    lambda: (hooked * 2).sum().backward(),  # waits
    lambda: compiled(x).sum().item(),  # waits
    lambda: (c + 1).get(),  # waits
    lambda: float(c.sum()),  # waits
    lambda: c[c > 5],  # waits
    lambda: cupy.unique(c),  # waits
    lambda: (c + 1, cupy.cuda.Device().synchronize()),  # waits
    lambda: doubled(j).block_until_ready(),  # waits
    lambda: numpy.asarray(doubled(j)),  # waits
    lambda: float(doubled(j)[0]),  # waits
]
# fmt: on


def on_a_side_stream() -> Any:
    with torch.cuda.stream(side):
        total = x.sum()
        return total.item()  # waits


def sleeps() -> None:
    x.mul_(1)
    time.sleep(0.01)


def slow_python() -> Any:
    return x * sum(range(500_000)) + sum(each for each in range(20_000))


def fills_the_queue_line_by_line() -> None:
    for _ in range(2500):
        x.mul_(1)


def fills_the_queue_in_one_line() -> None:
    list(map(x.mul_, [1] * 2500))


def fills_a_side_streams_queue() -> None:
    with torch.cuda.stream(side):
        fills_the_queue_in_one_line()


WAITING.append(on_a_side_stream)
CLEAN: list[Work] = [
    lambda: x * 2 + 1,
    sleeps,
    lambda: (x + 1, numpy.sort(matrix)),
    lambda: (pinned.cuda(non_blocking=True), pinned.copy_(x, non_blocking=True)),
    lambda: (weight * 2).sum().backward(),
    lambda: compiled(x),
    lambda: replay(),
    lambda: cupy.sin(c).sum(),
    lambda: doubled(j),
    slow_python,
    lambda: train_resnet(),
    fills_the_queue_line_by_line,
    fills_the_queue_in_one_line,
    fills_a_side_streams_queue,
]


def score(fn: Work, options: Options) -> Iterator[Score]:
    yield score_waits(options, fn)


def label(fn: Work) -> str:
    if fn.__name__ != "<lambda>":
        return fn.__name__
    source = inspect.getsource(fn).partition("lambda: ")[2]
    return source.partition("  #")[0].strip().removesuffix(",")


compiled(x)  # While the other groups import.
CASES: dict[str, Case] = {label(fn): partial(score, fn) for fn in WAITING + CLEAN}
