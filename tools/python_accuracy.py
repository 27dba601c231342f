"""Sets launchbench.measure beside other timers, in one run, and prints a Markdown table.

    python tools/python_accuracy.py

It needs launchbench, PyTorch, Triton, CuPy and nvbench's cuda-bench.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import cupyx.profiler
import numpy
import torch
import triton.testing

import launchbench
from workloads import Work, spin


def events_net(fn: Work) -> float:
    net = launchbench.measure(fn).events_net
    return net.value / 1000 if net else float("nan")


def do_bench(fn: Work) -> float:
    return float(triton.testing.do_bench(fn, return_mode="median")) * 1000


def do_bench_cudagraph(fn: Work) -> float:
    def in_torchs_stream() -> None:
        with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
            fn()

    return float(triton.testing.do_bench_cudagraph(in_torchs_stream, return_mode="median")) * 1000


def cupy_benchmark(fn: Work) -> float:
    return float(numpy.median(cupyx.profiler.benchmark(fn, n_repeat=300).gpu_times)) * 1e6


def nvbench(callables: list[Work]) -> list[tuple[float, float]]:
    """Its cold time in µs and the seconds that it took, for each. It runs once in a process."""
    import cuda.bench

    seconds = []

    def benchmark(state: Any) -> None:
        fn, began = callables[state.get_int64("index")], time.perf_counter()
        with cupy.cuda.ExternalStream(state.get_stream().addressof()):
            state.exec(lambda _: fn())
        seconds.append(time.perf_counter() - began)

    cuda.bench.register(benchmark).add_int64_axis("index", range(len(callables)))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.json")
        cuda.bench.run_all_benchmarks(["nvbench", "--quiet", "--json", str(out)])
        states = json.loads(out.read_text())["benchmarks"][0]["states"]
    means = (
        next(each for each in state["summaries"] if each["tag"] == "nv/cold/time/gpu/mean")
        for state in states
    )
    return [(float(m["data"][0]["value"]) * 1e6, s) for m, s in zip(means, seconds, strict=True)]


def cupti_sum(fn: Work) -> float:
    """In µs. The profiler slows the host from then on, so this comes after everything else."""
    calls = 5
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(calls):
            fn()
        torch.cuda.synchronize()
    on_device = (each for each in profile.events() if each.device_type.name == "CUDA")
    return float(sum(each.device_time for each in on_device)) / calls


def timed(timer: Callable[[Work], float], fn: Work) -> tuple[float, float]:
    began = time.perf_counter()
    return timer(fn), time.perf_counter() - began


def main() -> None:
    kernels = [spin(10), spin(10, python_us=300)]
    timers = {
        "launchbench's `events_net`": events_net,
        "`do_bench`": do_bench,
        "`do_bench_cudagraph`": do_bench_cudagraph,
        "CuPy's `benchmark`": cupy_benchmark,
    }
    kernels[0]()
    first_use = timed(events_net, kernels[0])[1]
    do_bench(kernels[0])
    readings = {name: [timed(timer, fn) for fn in kernels] for name, timer in timers.items()}
    slowest = max(timed(events_net, spin(k, p))[1] for k, p in ((0, 0), (80, 0), (1, 70)))
    readings["nvbench"] = nvbench(kernels)

    print("| A 10 µs kernel | Alone | Behind 300 µs of Python | Time to measure it alone |")
    print("|---|---|---|---|")
    for name, ((alone, seconds), (behind, _)) in readings.items():
        print(f"| {name} | {alone:.2f} µs | {behind:.2f} µs | {seconds:.2f} s |")
    print(f"| CUPTI | {' | '.join(f'{cupti_sum(fn):.2f} µs' for fn in kernels)} | |")
    print(f"\nThe first `measure` in the process took {first_use:.2f} s, and the slowest for three")
    print(f"other callables of under 100 µs took {slowest:.2f} s.")


if __name__ == "__main__":
    main()
