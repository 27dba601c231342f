"""Other programs on the machine. Run as a program, this is the neighbour on the GPU."""

import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def every_cpu_busy() -> Iterator[None]:
    spinning = ["sh", "-c", f"while kill -0 {os.getpid()}; do :; done"]
    load = [subprocess.Popen(spinning) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for process in load:
            process.kill()
            process.wait()


@contextmanager
def neighbour_on_the_gpu() -> Iterator[None]:
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, __file__], stdin=pipe, stdout=pipe) as neighbour:
        if not (neighbour.stdout and neighbour.stdout.readline()):
            raise RuntimeError("the neighbour on the GPU did not start")
        yield


@contextmanager
def crowded_machine() -> Iterator[None]:
    with neighbour_on_the_gpu(), every_cpu_busy():
        yield


def use_the_gpu_until_input_ends() -> None:
    import cupy

    array = cupy.zeros(1 << 27, dtype="float32")
    array += 1
    print("started", flush=True)
    while not select.select([sys.stdin], [], [], 0.0002)[0]:
        array += 1
        cupy.cuda.get_current_stream().synchronize()


if __name__ == "__main__":
    use_the_gpu_until_input_ends()
