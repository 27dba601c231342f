"""Python callables whose time on the device is known, and real steps of two models."""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import cupy
import numpy
import torch

Work = Callable[[], object]

_SPIN = cupy.RawKernel(
    r"""extern "C" __global__ void spin(unsigned long long ns) {
      unsigned long long begin, now;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(begin));
      do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - begin < ns);
    }""",
    "spin",
)


def spin(kernel_us: float, python_us: float = 0) -> Work:
    """A kernel of that length, in CuPy's current stream, behind that much Python."""
    arguments = (numpy.uint64(kernel_us * 1000),)

    def launch() -> None:
        end = time.perf_counter() + python_us / 1e6
        while time.perf_counter() < end:
            pass
        _SPIN((1,), (1,), arguments)

    return launch


def decode_step() -> Callable[[], Any]:
    """One token through a small decoder with a cache of 128. Returns the next token's tensor."""
    width, heads, half = 512, 8, {"device": "cuda", "dtype": torch.float16}

    def linear(inputs: int, outputs: int) -> Any:
        return torch.nn.Linear(inputs, outputs, **half)

    embed, norm = torch.nn.Embedding(8192, width, **half), torch.nn.LayerNorm(width, **half)
    layers = [
        (linear(width, 3 * width), linear(width, width), linear(width, 2048), linear(2048, width))
        for _ in range(8)
    ]
    caches = torch.randn(8, 2, 1, heads, 128, width // heads, **half)
    head, token = linear(width, 8192), torch.zeros(1, 1, dtype=torch.long, device="cuda")

    def step() -> Any:
        with torch.no_grad():
            x = embed(token)
            for (project, merge, up, down), (keys, values) in zip(layers, caches, strict=True):
                q, k, v = project(norm(x)).view(1, 3, heads, 1, -1).unbind(1)
                keys[:, :, -1:], values[:, :, -1:] = k, v
                seen = torch.nn.functional.scaled_dot_product_attention(q, keys, values)
                x = x + merge(seen.reshape(1, 1, width))
                x = x + down(torch.nn.functional.gelu(up(norm(x))))
            return head(norm(x)).argmax()

    return step


def resnet_step(batch: int) -> Callable[[], Any]:
    """One step of training ResNet-18. Returns the loss's tensor."""
    import torchvision

    model = torchvision.models.resnet18().cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    images = torch.randn(batch, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (batch,), device="cuda")

    def step() -> Any:
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()
        return loss.detach()

    return step


@functools.cache
def _capturing_stream() -> Any:
    """One for all graphs, since using more streams can slow every graph's replay."""
    return torch.cuda.Stream()


def as_graph(step: Work) -> Work:
    side = _capturing_stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        step()
    return lambda: (graph.replay(), step)  # The graph knows the step's tensors only by address.


@contextmanager
def capture_in_another_thread() -> Iterator[None]:
    """Keeps a capture open during the block. Raises unless its graph then works."""
    total, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    is_open, may_end = threading.Event(), threading.Event()

    def capture() -> None:
        with torch.cuda.graph(graph):
            total.add_(1)
            is_open.set()
            may_end.wait()
            total.add_(2)

    total.add_(0)
    with ThreadPoolExecutor(1) as thread:
        capturing = thread.submit(capture)
        capturing.add_done_callback(lambda _: is_open.set())
        is_open.wait()
        try:
            yield
        finally:
            may_end.set()
        capturing.result()
    graph.replay()
    if total.item() != 3:
        raise RuntimeError(f"the other thread's graph gave {total.item()}, not 3")


def small_kernels(count: int) -> Work:
    x = torch.zeros(1024, device="cuda")

    def step() -> None:
        for _ in range(count):
            x.add_(1)

    return step
