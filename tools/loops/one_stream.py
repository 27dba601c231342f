"""A process with all its kernels in one stream, not the default one, and copies in others.

Kernels in a second stream would slow its graphs.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import cupyx
import numpy

import launchbench
from cases import Options, Score, by_name
from loops.scoring import loop_ns, score_replay_after
from workloads import Work

KERNELS = 300


@dataclass
class Program:
    step: Work
    replay: Work  # The step as a graph.
    finish: Work  # Waits for either.
    upload: Work
    between_copies: Work


def in_cupy() -> Program:
    stream, for_graphs, for_copies = (cupy.cuda.Stream(non_blocking=True) for _ in range(3))
    pinned = cupyx.zeros_pinned(8)
    with stream:
        numbers = cupy.zeros(8)

    def step() -> None:
        with stream:
            for _ in range(KERNELS):
                cupy.add(numbers, 1, out=numbers)

    def upload() -> None:
        numbers.set(pinned, stream=for_copies)

    def between_copies() -> None:
        upload()
        stream.wait_event(for_copies.record())
        step()
        for_copies.wait_event(stream.record())
        numbers.get(stream=for_copies, out=pinned)

    step()
    stream.begin_capture()
    step()
    replay = partial(stream.end_capture().launch, for_graphs)
    return Program(step, replay, for_graphs.synchronize, upload, between_copies)


def in_jax() -> Program:
    import jax

    def sines(x: Any) -> Any:
        for _ in range(KERNELS):
            x = jax.lax.optimization_barrier(jax.numpy.sin(x))
        return x

    compiled, on_the_host = jax.jit(sines), numpy.ones(64, numpy.float32)
    call = partial(compiled, jax.numpy.ones(64))
    return Program(
        step=call,
        replay=call,
        finish=lambda: call().block_until_ready(),
        upload=lambda: jax.device_put(on_the_host),
        between_copies=lambda: numpy.asarray(compiled(on_the_host)),
    )


def watch(step: Work) -> None:
    with launchbench.watch():
        for _ in range(200):
            step()


program = in_jax() if os.environ["FRAMEWORK"] == "jax" else in_cupy()
step, measure_briefly = program.step, partial(launchbench.measure, budget=0.1)
USES: dict[str, Work] = {
    "measure of a copy": lambda: measure_briefly(program.upload),
    "measure of the graph": lambda: measure_briefly(program.replay),
    "measure with cold_l2": lambda: measure_briefly(step, cold_l2=True),
    "measure between copies": lambda: measure_briefly(program.between_copies),
    "measure": lambda: launchbench.measure(step),
    "compare": lambda: launchbench.compare(step, program.replay, budget=0.2),
    "find_waits": lambda: launchbench.find_waits(step),
    "watch": lambda: watch(program.between_copies),
}


def replay_afterwards(_: Options) -> Iterator[Score]:
    replay_ns = partial(loop_ns, program.replay, 200, lead_in=10, finish=program.finish)
    return score_replay_after(USES, replay_ns)


CASES = by_name(replay_afterwards)
