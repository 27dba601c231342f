"""What must keep working inside a block. Each trial says whether it did."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

import launchbench
from cases import Case, Options, Score
from workloads import capture_in_another_thread

x = torch.ones(1024, device="cuda").mul_(1).add_(0)


def workers_start_in_the_block() -> bool:
    loader = torch.utils.data.DataLoader(range(8), 2, num_workers=2, timeout=20)
    with launchbench.no_waits():
        batches = list(loader)
        x.mul_(1)
    return bool(torch.cat(batches).tolist() == list(range(8)))


def capture_in_the_block() -> bool:
    total, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
    total.add_(x * 0)
    with launchbench.expect(), torch.cuda.graph(graph):
        total.add_(x * 2)
    with launchbench.no_waits() as counted:
        graph.replay()
    return bool(counted.launches == 1 and total.sum().item() == 2 * len(x))


def capture_beside_the_block() -> bool:
    with capture_in_another_thread():
        with launchbench.no_waits() as counted:
            x.mul_(1)
        waits = launchbench.find_waits(lambda: x.mul_(1), calls=2)
    return counted.launches == 1 and not waits


def score(trial: Callable[[], bool], options: Options) -> Iterator[Score]:
    right = sum(trial() for _ in range(options.trials))
    yield Score("works", f"{right}/{options.trials}", right == options.trials)


CASES: dict[str, Case] = {
    trial.__name__: partial(score, trial)
    for trial in (workers_start_in_the_block, capture_in_the_block, capture_beside_the_block)
}
