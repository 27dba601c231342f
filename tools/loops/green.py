"""Work in a green context's stream and in an ordinary one. Either may be the longer."""

import ctypes
from collections.abc import Iterator

import cupy
import torch

import launchbench
from cases import Options, Score, by_name
from loops.scoring import loop_ns, near, timed
from workloads import spin

spin(0)()


def green_stream() -> int:
    driver, by = ctypes.CDLL("libcuda.so.1"), ctypes.byref

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with {status}")

    whole, part = ((ctypes.c_uint64 * 128)() for _ in range(2))  # Room for a CUdevResource.
    description, context, stream = (ctypes.c_void_p() for _ in range(3))
    of_multiprocessors = with_default_stream = non_blocking = 1
    call("cuDeviceGetDevResource", 0, whole, of_multiprocessors)
    call("cuDevSmResourceSplitByCount", part, by(ctypes.c_uint(1)), whole, None, 0, 16)
    call("cuDevResourceGenerateDesc", by(description), part, 1)
    call("cuGreenCtxCreate", by(context), description, 0, with_default_stream)
    call("cuGreenCtxStreamCreate", by(stream), context, non_blocking, 0)
    return stream.value or 0


def both_streams(options: Options) -> Iterator[Score]:
    green = cupy.cuda.ExternalStream(green_stream())

    def finish() -> None:
        green.synchronize()
        torch.cuda.synchronize()

    def score(green_us: int, ordinary_us: int) -> Iterator[Score]:
        first, second = spin(green_us), spin(ordinary_us)

        def step() -> None:
            with green:
                first()
            second()

        truth = loop_ns(step, 200, lead_in=3, finish=finish)
        measured, _ = timed(options, lambda: launchbench.measure(step))
        yield near(truth, measured.pace.value, f"{green_us} and {ordinary_us} µs, pace")
        yield near(truth, measured.device.value, f"{green_us} and {ordinary_us} µs, device")

    yield from score(100, 300)
    yield from score(300, 100)


CASES = by_name(both_streams)
