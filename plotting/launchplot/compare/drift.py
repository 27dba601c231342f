"""Takes the host's drift out of the comparison of a user's operation.

The operation was timed in turns with the launch of an empty kernel, so its ratio to that launch
holds still while the host speeds up or slows down. That is so only for a time that the host sets.
For one that the device sets, dividing by the host's speed would put the drift in.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from launchplot.results import Measurement, Metric
from launchplot.results.names import BASELINE

RATIO_OF = {"call": "call_ratio", "complete": "complete_ratio", "pace": "pace_ratio"}

MOST_DRIFT = 2.0  # An empty launch that changed by more than this factor did not merely drift.
_MOST_WAITING = 0.1  # The share of a call that may be spent waiting for the device.
_FILLS_NO_QUEUE = 100  # A call as short as this many launches cannot have filled the queue.
_LEAST_PAUSE = 10  # A call shorter than this many launches is taken not to sleep.
_STILL = 0.02  # A time that changed by less than this share stood still.

_Metrics = Mapping[str, Metric]


def with_pace_ratio(row: Measurement) -> Measurement:
    """An operation's pace has no stored ratio to the empty launch, but its call gives one."""
    parts = [row.metrics[key] for key in ("pace", "call", "call_ratio") if key in row.metrics]
    if len(parts) < 3 or "pace_ratio" in row.metrics or min(each.low for each in parts) <= 0:
        return row
    pace, call, call_ratio = parts
    value = pace.value * call_ratio.value / call.value
    error = value * math.hypot(*map(_relative_width, parts)) / 2
    ratio = Metric("ratio", value, value - error, value + error, better="lower")
    return replace(row, implied={**row.implied, "pace_ratio": ratio})


def without_drift(key: str, old: _Metrics, new: _Metrics) -> tuple[Metric, Metric] | None:
    """The two ratios to compare in place of the times `key`, if they are fit for that."""
    drift = _drift(key, old, new)
    if drift is None or not (_host_sets(key, old) and _host_sets(key, new)):
        return None
    if _keeps_its_own_time(key, old, new, drift):
        return None
    before, after = _as_independent(old[RATIO_OF[key]], new[RATIO_OF[key]])
    if key == "call":
        return before, after
    # The true correction lies between this one and another. Only a part of the empty launch's
    # completion drifts with the host, but nearly all of a long call's does. And a loop may be paced
    # by something that does not follow this thread at all, such as a data loader.
    if (other_drift := _drift("call", old, new) if key == "complete" else 1) is None:
        return None
    shift = after.value * drift / other_drift - after.value
    return before, replace(after, low=after.low + min(shift, 0), high=after.high + max(shift, 0))


def compared_keys(key: str) -> list[str]:
    """Where one run must be worse for its corrected time to be. A pace need not follow the host."""
    return [RATIO_OF[key], key] if key == "pace" else [RATIO_OF[key]]


def drifted_together(key: str, old: _Metrics, new: _Metrics, threshold: float) -> bool:
    """Whether `key` is a comparison's time on the host, and changed as the other side's did."""
    time = key.removeprefix(BASELINE)
    factors = []
    for each in (time, BASELINE + time):
        before, after = old.get(each), new.get(each)
        if time not in RATIO_OF or not before or not after or min(before.value, after.value) <= 0:
            return False
        factors.append(after.value / before.value)
    return all(map(_could_be_drift, factors)) and max(factors) <= (1 + threshold) * min(factors)


def _as_independent(old: Metric, new: Metric) -> tuple[Metric, Metric]:
    """Narrows the two intervals, so that their ends add up as independent errors do: in squares.

    Times keep the plain sum, as a margin for their drift. These ratios have none to allow for.
    """

    def share(one: float, other: float) -> float:
        return math.hypot(one, other) / (one + other) if one + other > 0 else 1

    (old_below, old_above), (new_below, new_above) = (
        (1 - each.low / each.value, each.high / each.value - 1) for each in (old, new)
    )
    of_a_rise, of_a_fall = share(old_above, new_below), share(old_below, new_above)

    def narrowed(ratio: Metric, below: float, above: float) -> Metric:
        low, high = ratio.value * (1 - below), ratio.value * (1 + above)
        return replace(ratio, low=low, high=high, better="lower")

    return (
        narrowed(old, of_a_fall * old_below, of_a_rise * old_above),
        narrowed(new, of_a_rise * new_below, of_a_fall * new_above),
    )


def _drift(key: str, old: _Metrics, new: _Metrics) -> float | None:
    """The empty launch's time in the new runs over that in the old."""
    plain = []
    for side in (old, new):
        time, ratio = side.get(key), side.get(RATIO_OF.get(key, ""))
        if not time or not ratio or ratio.unit != "ratio" or min(time.value, ratio.value) <= 0:
            return None
        plain.append(time.value / ratio.value)
    drift = plain[1] / plain[0]
    return drift if _could_be_drift(drift) else None


def _could_be_drift(factor: float) -> bool:
    return 1 / MOST_DRIFT <= factor <= MOST_DRIFT


def _host_sets(key: str, metrics: _Metrics) -> bool:
    call, device = metrics.get("call"), metrics.get("device")
    if call is None:
        return False
    if "waits" in metrics and metrics["waits"].value > 0:
        return device is not None and device.value <= _MOST_WAITING * call.value
    if key == "call" and metrics["call_ratio"].value < _FILLS_NO_QUEUE:
        return True
    return device is not None and device.value < call.value


def _keeps_its_own_time(key: str, old: _Metrics, new: _Metrics, drift: float) -> bool:
    """A call that sleeps or waits on a clock does not follow the host, so only its ratio drifts.

    It shows twice: the time stood still while the empty launch's moved, and on each side it is
    much steadier than the ratio.
    """
    if abs(new[key].value / old[key].value - 1) > _STILL or abs(drift - 1) <= _STILL:
        return False
    return all(
        side[RATIO_OF[key]].value >= _LEAST_PAUSE
        and 2 * _relative_width(side[key]) < _relative_width(side[RATIO_OF[key]])
        for side in (old, new)
    )


def _relative_width(metric: Metric) -> float:
    return (metric.high - metric.low) / metric.value
