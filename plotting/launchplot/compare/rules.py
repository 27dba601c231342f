"""Which threshold a metric is held to, and whether it can fail a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase

from launchplot.results import Measurement
from launchplot.results.names import BASELINE, FRAMEWORKS

# How large a change must be to count, as a share of the earlier figure.
DRIFT_THRESHOLD = 0.15  # One run's interval does not contain the host's drift between runs.
NO_DRIFT_THRESHOLD = 0.05  # Where there is no drift, it is taken out, or the interval contains it.
DEPTH_THRESHOLD = 0.05  # A limit in bytes moves by a few calls from trial to trial.
LONE_RUN_THRESHOLD = 0.5  # Among many runs, chance takes one past DRIFT_THRESHOLD, but not this.

RUNS_FOR_SPREAD = 3  # From this many runs, the interval comes from the spread between them.
OUTLYING_DEVIATIONS = 3.5  # In robust standard deviations, among at least FEWEST_PEERS runs.
FEWEST_PEERS = 5

_DEVICE_TIMES = ("device", "device_cold", "as_graph", "events_net")
_MAIN_TIMES = ("pace", "call", "complete", "device", "device_cold")


class Kind(Enum):
    """What sets a figure's threshold. The values are as `compare` prints them."""

    TIMING = "a timing"
    CORRECTED = "a timing without drift"
    DEVICE = "your device time"
    DEPTH = "a depth"
    COUNT = "launches, waits and allocations"


@dataclass(frozen=True)
class Rules:
    threshold: float | None = None  # The user's, for every timing.
    fail_on: tuple[str, ...] = ()

    def threshold_for(self, kind: Kind, runs: int) -> float:
        """`runs` is the number on the side that has fewer."""
        if kind in (Kind.DEPTH, Kind.COUNT):
            return DEPTH_THRESHOLD if kind is Kind.DEPTH else 0.0
        if self.threshold is not None:
            return self.threshold
        may_drift = kind is Kind.TIMING and runs < RUNS_FOR_SPREAD
        return DRIFT_THRESHOLD if may_drift else NO_DRIFT_THRESHOLD

    def can_fail(self, name: str, key: str, rows: Sequence[Measurement]) -> bool:
        """`rows` are the measurement's, from both sides."""
        if key == "depth" or self.names(name, key):
            return True
        # Where a row has no `device`, its time from a pair of events is the device's time.
        stands_in = key == "events_net" and any("device" not in row.metrics for row in rows)
        return any(_can_fail_by_default(row, key, stands_in) for row in rows)

    def names(self, name: str, key: str) -> bool:
        return any(matches(pattern, name, key) for pattern in self.fail_on)


def kind_of(row: Measurement, key: str, same_gpu_model: bool) -> Kind:
    metric = row.figures[key]
    if key == "depth":
        return Kind.DEPTH
    if metric.per_call:
        return Kind.COUNT
    on_device = metric.side == "device" or key.removeprefix(BASELINE) in _DEVICE_TIMES
    is_device_time = row.own and metric.unit == "ns" and on_device
    return Kind.DEVICE if is_device_time and same_gpu_model else Kind.TIMING


def matches(pattern: str, name: str, key: str = "") -> bool:
    """Whether it matches the measurement's name, or else NAME/METRIC if `key` is given."""
    spellings = (name, f"{name}/{key}") if key else (name,)
    return any(text == pattern or fnmatchcase(text, pattern) for text in spellings)


def _can_fail_by_default(row: Measurement, key: str, stands_in: bool) -> bool:
    """Whatever the file marks as a headline, and a user's counts and main times.

    A user's row that has none of those times counts with each metric that has a better direction.
    """
    if not (metric := row.figures.get(key)):
        return False
    if metric.headline:
        return True
    is_burst = bool(row.operation) and row.family == "burst"
    if not row.own or is_burst or row.verdict or row.name.startswith(FRAMEWORKS):
        return False
    if row.family == "watch" and "pace" not in row.metrics:  # With no loop, these are totals.
        return False
    if metric.per_call or stands_in:
        return True
    times = [each for each in row.metrics if each.removeprefix(BASELINE) in _MAIN_TIMES]
    return key in times if times or row.operation else metric.better != "neither"
