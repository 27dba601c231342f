"""Uploads the next batch in a second stream while it computes, and logs each loss."""

from collections.abc import Callable

import torch

import running
from layers import WIDTH, linear_layers

model = torch.nn.Sequential(*linear_layers(7))
on_host = torch.zeros(3, WIDTH, WIDTH).pin_memory()
batches = [on_host.cuda(), on_host.cuda()]
uploads = torch.cuda.Stream()


def make_loop(change: str) -> running.Loop:
    def loop(steps: int, after_step: Callable[[], object]) -> None:
        computing, losses = torch.cuda.current_stream(), []
        for _ in range(steps):
            running.work_on_the_host()
            uploads.wait_stream(computing)
            with torch.cuda.stream(uploads):
                batches[1].copy_(on_host, non_blocking=True)
            loss = model(batches[0][0]).square().mean()
            computing.wait_stream(uploads)
            batches.reverse()
            losses.append(loss if change == "log-later" else loss.item())
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["log-later"], torch.cuda.synchronize)
