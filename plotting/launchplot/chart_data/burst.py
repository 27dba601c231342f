"""Finds the wall in a burst whose every launch was recorded."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from launchplot.results.model import Run

_NEARLY_FULL = 0.99  # The number outstanding wobbles a little once the queue is full.
_WALL_SLOWDOWN = 1.25


@dataclass(frozen=True)
class Wall:
    launch: int  # Counted from 1.
    time_ns: float
    outstanding: int  # Returned and not complete: the median from the wall on.
    pace_before_ns: float
    pace_after_ns: float


@dataclass(frozen=True)
class BurstSeries:
    kernel_ns: float | None
    returned_ns: NDArray[np.float64]
    completed_ns: NDArray[np.float64]
    wall: Wall | None


def burst_series_of(run: Run) -> BurstSeries | None:
    for name, row in run.measurements.items():
        if row.disturbed:
            continue
        returned, completed = row.series.get("returned", ()), row.series.get("completed", ())
        if not row.own and name.startswith("burst/trace") and len(returned) == len(completed) > 1:
            length = name.partition("kernel_ns:")[2][:12]
            times = np.asarray(returned), np.asarray(completed)
            return BurstSeries(float(length) if length.isdecimal() else None, *times, _wall(*times))
    return None


def _wall(returned: NDArray[np.float64], completed: NDArray[np.float64]) -> Wall | None:
    count = len(returned)
    outstanding = np.arange(1, count + 1) - np.searchsorted(np.sort(completed), returned, "right")
    # The first time that the backlog reaches the level at which it ends.
    level = np.median(outstanding[-max(1, count // 10) :])
    index = int(np.argmax(outstanding >= _NEARLY_FULL * level))
    if level < 2 or index >= 0.9 * count:
        return None
    before = float(returned[index]) / (index + 1)
    after = float(returned[-1] - returned[index]) / max(1, count - 1 - index)
    if not 0 < before * _WALL_SLOWDOWN < after:
        return None
    held = round(float(np.median(outstanding[index:])))
    return Wall(index + 1, float(returned[index]), held, before, after)
