"""One of two ranks, which differ in speed. A collective hangs unless both make the same calls."""

import os
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

import torch
import torch.distributed as group

import launchbench
from cases import Options, Score, by_name
from workloads import Work

RANK = int(os.environ["RANK"])
gradients = torch.zeros(1024, device="cuda")


def with_a_collective(_: Options) -> Iterator[Score]:
    made: list[str] = []

    def step(name: str) -> Work:
        def call() -> None:
            made.append(name)
            group.all_reduce(gradients.mul_(1))
            time.sleep(0.0005 * RANK)

        return call

    uses: dict[str, Callable[[], object]] = {
        "measure": lambda: launchbench.measure(step("A")).pace,
        "compare": lambda: launchbench.compare(step("A"), step("B")).pace,
        "find_waits": lambda: f"{len(launchbench.find_waits(step('A')))} lines",
    }
    patience = timedelta(seconds=10)
    group.init_process_group("gloo", os.environ["RENDEZVOUS"], patience, 2, RANK)
    for name, use in uses.items():
        made.clear()
        answer, orders = use(), [[""], [""]]
        group.all_gather_object(orders, made)
        counts = " and ".join(str(len(order)) for order in orders)
        yield Score("the same calls", f"{counts} calls; {answer}", orders[0] == orders[1], name)
    group.destroy_process_group()


CASES = by_name(with_a_collective)
