"""Which threshold a metric is held to, and whether it can fail a comparison."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from launchplot.results import Measurement
from launchplot.results.names import BASELINE, FRAMEWORKS

DRIFT_THRESHOLD = 0.15  # One run's interval does not contain the drift between runs.
SPREAD_THRESHOLD = 0.05  # An interval over several runs does.
DRIFT_CORRECTED_THRESHOLD = 0.05  # For a time taken relative to the empty launch beside it.
DEPTH_THRESHOLD = 0.05  # A limit in bytes moves by a few calls from trial to trial.
LONE_RUN_THRESHOLD = 0.5  # Among many runs, chance takes one past DRIFT_THRESHOLD, but not this.

RUNS_FOR_SPREAD = 3
OUTLYING_DEVIATIONS = 3.5  # In robust standard deviations, among at least FEWEST_PEERS runs.
FEWEST_PEERS = 5


_TIMES = ("call", "complete", "device")


@dataclass(frozen=True)
class Rules:
    threshold: float | None = None  # The user's, for every figure but a depth.
    fail_on: tuple[str, ...] = ()

    def threshold_for(self, key: str, runs: int, drift_corrected: bool = False) -> float:
        """`runs` is the number on the side that has fewer."""
        if key == "depth":
            return DEPTH_THRESHOLD
        if self.threshold is not None:
            return self.threshold
        plain = SPREAD_THRESHOLD if runs >= RUNS_FOR_SPREAD else DRIFT_THRESHOLD
        return min(plain, DRIFT_CORRECTED_THRESHOLD) if drift_corrected else plain

    def can_fail(self, name: str, key: str, headline: bool) -> bool:
        return headline or key == "depth" or self.names(name, key)

    def names(self, name: str, key: str) -> bool:
        return any(matches(pattern, name, key) for pattern in self.fail_on)


def matches(pattern: str, name: str, key: str = "") -> bool:
    """Whether it matches the measurement's name, or else NAME/METRIC if `key` is given."""
    spellings = (name, f"{name}/{key}") if key else (name,)
    return any(text == pattern or fnmatchcase(text, pattern) for text in spellings)


def can_fail_by_default(row: Measurement, key: str) -> bool:
    """A file marks the headlines of its catalogue and operations, but not of a user's other rows.

    Of those, the times count: both sides' in a comparison. A row that has none of them counts with
    every metric that has a better direction.
    """
    if not (metric := row.metrics.get(key)):
        return False
    if metric.headline:
        return True
    if not row.own or row.operation or row.verdict or row.name.startswith(FRAMEWORKS):
        return False
    times = [each for each in row.metrics if each.removeprefix(BASELINE) in _TIMES]
    return key in times if times else metric.better != "neither"
