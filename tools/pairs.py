"""Small differences on a drifting host, from many short pairs in alternating order."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Median:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def text(self, layout: str) -> str:
        return f"{self.value:{layout}} ({self.low:{layout}} to {self.high:{layout}})"


def median_of(values: Sequence[float]) -> Median:
    ordered = sorted(values)
    outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
    return Median(statistics.median(ordered), ordered[outside], ordered[-1 - outside])


def in_pairs(
    first: Callable[[], float], second: Callable[[], float], pairs: int
) -> list[tuple[float, float]]:
    """Each function gives its own reading."""
    return [
        (first(), second()) if number % 2 else (second(), first())[::-1] for number in range(pairs)
    ]


def added_share(readings: Sequence[tuple[float, float]]) -> Median:
    return median_of([second / first - 1 for first, second in readings])
