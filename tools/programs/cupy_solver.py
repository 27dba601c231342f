"""Jacobi's method in CuPy, with a look at the residual after every 50 sweeps."""

from collections.abc import Callable

import cupy

import running

squared_distance = cupy.ReductionKernel(
    "T x, T y", "T total", "(x - y) * (x - y)", "a + b", "total = a", "0", "squared_distance"
)
stream = cupy.cuda.Stream(non_blocking=True)
with stream:
    grid, residual = cupy.zeros((512, 512), "float32"), cupy.zeros((), "float32")
    grid[0] = 1


def sweeps() -> None:
    for _ in range(50):
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        cupy.multiply(around, 0.25, out=grid[1:-1, 1:-1])
    squared_distance(grid[1], grid[2], residual)


def captured() -> Callable[[], None]:
    with stream:
        sweeps()
        stream.begin_capture()
        sweeps()
        graph = stream.end_capture()
    return lambda: graph.launch(stream)


def make_loop(change: str) -> running.Loop:
    step = captured() if change == "graph" else sweeps

    def loop(steps: int, after_step: Callable[[], object]) -> None:
        with stream:
            for _ in range(steps):
                step()
                if change != "no-residual":
                    float(residual)
                after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["graph", "no-residual"], stream.synchronize)
