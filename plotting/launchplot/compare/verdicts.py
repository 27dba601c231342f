"""Whether a figure changed: between two figures, and in single runs of a folder."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from launchplot.compare.pooling import robust_deviation
from launchplot.compare.rules import FEWEST_PEERS, LONE_RUN_THRESHOLD, OUTLYING_DEVIATIONS, Kind
from launchplot.results import Metric, Run
from launchplot.results.model import BETTER, SAME, TOO_NOISY, WORSE

CHANGED = "changed"  # Where neither direction is better.

_BEYOND_CHANCE = 0.01

Figures = Sequence[tuple[Run, Metric]]


def verdict_of(old: Metric, new: Metric, threshold: float) -> str:
    """A change is certain and past the threshold. `same` has its whole interval within it."""
    if _all_within(old, new, threshold):
        return SAME
    is_past = abs(new.value - old.value) > threshold * abs(old.value)
    return (is_past and direction(old, new)) or TOO_NOISY


def direction(old: Metric, new: Metric) -> str:
    """better, worse or changed if the figure certainly moved, however little. Else empty."""
    (old_low, old_high), (new_low, new_high) = _ends(old), _ends(new)
    rose = new_low > (math.inf if old.at_least else old_high)
    fell = old_low > (math.inf if new.at_least else new_high)
    if not rose and not fell:
        return ""
    if old.preferred == "neither":
        return CHANGED
    return BETTER if rose == (old.preferred == "higher") else WORSE


def ratio(old: Metric, new: Metric) -> float | None:
    """New over old. None where that means nothing: a bound, or a figure at or below zero."""
    if old.at_least or new.at_least:
        return None
    if old.value == new.value:
        return 1.0
    return new.value / old.value if old.value > 0 and new.value >= 0 else None


def ratio_interval(old: Metric, new: Metric) -> tuple[float, float] | None:
    """The extreme ratios that the two intervals and uncertainties allow."""
    (old_low, old_high), (new_low, new_high) = _ends(old), _ends(new)
    if ratio(old, new) is None or old_low <= 0 or new.low < 0:
        return None
    return max(new_low, 0) / old_high, new_high / old_low


def _all_within(old: Metric, new: Metric, threshold: float) -> bool:
    if old.at_least != new.at_least:
        return False
    if old.low == old.high == new.low == new.high == 0:  # No share of zero could hold a margin.
        return True
    (old_low, old_high), (new_low, new_high) = _ends(old), _ends(new)
    most_rise, most_fall = new_high - old_low, old_high - new_low
    return most_rise <= threshold * abs(old_low) and most_fall <= threshold * abs(old_high)


def _ends(metric: Metric) -> tuple[float, float]:
    return metric.low - metric.uncertainty, metric.high + metric.uncertainty


@dataclass(frozen=True)
class WorseRuns:
    runs: Sequence[Run] = ()
    certain: bool = False  # False where so few, by so little, could be chance.


def worse_runs(old: Figures, new: Figures, threshold: float, kind: Kind) -> WorseRuns:
    """`threshold` is that between two single runs."""
    usual = _usual_figure(old)

    def past(figures: Figures, limit: float) -> list[Run]:
        return [run for run, metric in figures if verdict_of(usual(run), metric, limit) == WORSE]

    if kind in (Kind.DEPTH, Kind.COUNT):  # These repeat exactly, so nothing is left to chance.
        worse = past(new, threshold)
        if len(worse) * len(old) <= len(past(old, threshold)) * len(new):
            worse = [
                run
                for run, metric in new
                if all(verdict_of(before, metric, threshold) == WORSE for _, before in old)
            ]
        return WorseRuns(worse, certain=True)

    ratios = [found for run, metric in new if (found := ratio(usual(run), metric)) is not None]
    scatter = robust_deviation(ratios) if len(ratios) >= FEWEST_PEERS else 0.0
    far = max(threshold, LONE_RUN_THRESHOLD)
    outlying = min(far, max(threshold, OUTLYING_DEVIATIONS * scatter))
    named, named_before = past(new, outlying), past(old, outlying)
    if len(named) * len(old) <= len(named_before) * len(new):
        return WorseRuns()
    if kind is Kind.DEVICE:  # The margin for one run alone is for a host's slow spells.
        far = outlying
    far_off, far_off_before = past(new, far), past(old, far)
    chance = min(
        _chance(len(named_before), len(old), len(named), len(new)),
        _chance(len(far_off_before), len(old), len(far_off), len(new)),
    )
    return WorseRuns(named, chance < _BEYOND_CHANCE or bool(far_off and not far_off_before))


def _usual_figure(old: Figures) -> Callable[[Run], Metric]:
    """What a run is held to: its own host's old figure if there is one, else the median of all."""
    by_host: dict[str, list[Metric]] = defaultdict(list)
    for run, metric in old:
        by_host[run.host_name].append(metric)
    hosts = {host: _median(metrics) for host, metrics in by_host.items() if host}
    overall = _median([metric for _, metric in old])
    return lambda run: hosts.get(run.host_name, overall)


def _median(metrics: Sequence[Metric]) -> Metric:
    """Of two in the middle, the better."""
    middle = statistics.median_high if metrics[0].preferred == "higher" else statistics.median_low
    value = middle(metric.value for metric in metrics)
    return next(metric for metric in metrics if metric.value == value)


def _chance(old_bad: int, old_runs: int, new_bad: int, new_runs: int) -> float:
    """That so many of the bad runs are new ones if nothing changed: Fisher's exact test."""
    bad = old_bad + new_bad
    ways = sum(
        math.comb(new_runs, k) * math.comb(old_runs, bad - k) for k in range(new_bad, bad + 1)
    )
    return ways / math.comb(old_runs + new_runs, bad)
