"""Waits that the time of a call does not give away, and a slow call that is no wait."""

import itertools
import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy
import torch

import launchbench
from cases import Case, Options, Score, by_name
from cupti import tracing
from waits.scoring import Work, marked_lines, score_waits

logits = torch.rand(1024, 768, device="cuda")
a, b = torch.rand(2, device="cuda")
array = cupy.arange(1024.0)
batch = torch.empty(1 << 22).pin_memory()
prefetched = torch.empty_like(batch, device="cuda")
side, event = torch.cuda.Stream(), torch.cuda.Event()
layers = torch.nn.Sequential(*(torch.nn.Linear(768, 768) for _ in range(200)))
layers = layers.cuda().requires_grad_(False)


def beside_a_prefetch() -> Any:
    with torch.cuda.stream(side):
        prefetched.copy_(batch, non_blocking=True)
    return logits.argmax(1).cpu()  # waits


def long_tolist() -> Any:
    return logits.tolist()  # waits


def cpu_then_argsort() -> Any:
    return logits.cpu().numpy().argsort()  # waits


def cpu() -> Any:
    return (logits[0] + 1).cpu()  # waits


def cupy_get() -> Any:
    return (array + 1).get()  # waits


def event_after_200_layers() -> None:
    layers(logits[:8])
    event.record()
    event.synchronize()  # waits


def polling() -> None:
    logits @ logits.T
    event.record()
    while not event.query():  # waits
        pass


def two_in_one_line() -> Any:
    return a.item() + b.item()  # waits


def known_count(fn: Work, count: int, options: Options) -> Iterator[Score]:
    yield score_waits(options, fn, count)


def now_and_then(period: int, options: Options) -> Iterator[Score]:
    numbers = itertools.count()

    def step() -> None:
        total = a + b
        if next(numbers) % period == 0:
            total.item()  # waits

    def is_right(waits: list[launchbench.Wait]) -> bool:
        if {(each.file, each.line) for each in waits} != marked_lines(step):
            return False
        due = waits[0].calls / period
        return waits[0].count == 1 and math.floor(due) <= waits[0].waiting_calls <= math.ceil(due)

    trials = sorted((launchbench.find_waits(step) for _ in range(options.trials)), key=is_right)
    right = sum(map(is_right, trials))
    worst = [f"{each.waiting_calls} of {each.calls} calls at :{each.line}" for each in trials[0]]
    answer = f"{', '.join(worst) or 'none'}; {right}/{len(trials)}"
    yield Score(f"1 in {period} calls", answer, right == len(trials))


def read_slowly(numbers: list[int]) -> Any:
    time.sleep(0.02)
    return torch.tensor(numbers)


def slow_loader(options: Options) -> Iterator[Score]:
    loader = torch.utils.data.DataLoader(
        range(10**6), 8, num_workers=2, collate_fn=read_slowly, pin_memory=True
    )
    batches = iter(loader)

    def step() -> Any:
        return next(batches).cuda(non_blocking=True) + 1

    yield score_waits(options, step, 0)


def batched_svd(options: Options) -> Iterator[Score]:
    matrices = torch.rand(16, 64, 64, generator=torch.Generator().manual_seed(0)).cuda()

    def step() -> Any:
        return torch.linalg.svd(matrices)  # waits

    step()
    with tracing() as traced:
        step()
    yield score_waits(options, step, traced.waits)


_ONCE = beside_a_prefetch, long_tolist, cpu_then_argsort, cpu, cupy_get, event_after_200_layers
CASES: dict[str, Case] = {fn.__name__: partial(known_count, fn, 1) for fn in (*_ONCE, polling)}
CASES["two_in_one_line"] = partial(known_count, two_in_one_line, 2)
CASES |= {f"every_{period}": partial(now_and_then, period) for period in (2, 8, 20, 50)}
CASES |= by_name(slow_loader, batched_svd)
