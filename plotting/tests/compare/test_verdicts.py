import random
from pathlib import Path

import pytest

from launchplot.compare.pooling import median_interval, pool_metrics
from launchplot.compare.rules import Kind
from launchplot.compare.verdicts import ratio, ratio_interval, verdict_of, worse_runs
from launchplot.results.model import Gpu, Metric, Run


def timing(value, half=1, better="lower"):
    return Metric("ns", value, value - half, value + half, better=better)


def stepped(value):
    """From a timer that steps 32 ns."""
    return Metric("ns", value, value, value, better="lower", uncertainty=32)


def depth(value, at_least=False):
    return Metric("calls", value, value, value, better="higher", at_least=at_least)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (timing(100), timing(112), "same"),
        (timing(100), timing(114), "too noisy to tell"),
        (timing(100, 55), timing(95, 50), "too noisy to tell"),
        (stepped(0), stepped(0), "same"),
        (stepped(0), stepped(32), "too noisy to tell"),
        (stepped(64), stepped(96), "too noisy to tell"),
        (stepped(64), stepped(160), "worse"),
        (stepped(1024), stepped(1056), "same"),
        (timing(100), timing(116), "worse"),
        (timing(100), timing(84), "better"),
        (timing(100, 10), timing(120, 10), "too noisy to tell"),
        (timing(100, better="higher"), timing(50), "worse"),
        (timing(100, better="neither"), timing(50), "changed"),
        (timing(0, 0), timing(0, 0), "same"),
        (timing(0, 0), timing(50), "worse"),
        (timing(-100), timing(-50), "worse"),
        (depth(500, at_least=True), depth(500, at_least=True), "same"),
        (depth(500, at_least=True), depth(200), "worse"),
        (depth(500, at_least=True), depth(900), "too noisy to tell"),
        (depth(500), depth(200, at_least=True), "too noisy to tell"),
        (depth(500), depth(900, at_least=True), "better"),
    ],
)
def test_verdicts(old, new, verdict):
    assert verdict_of(old, new, 0.15) == verdict


def test_a_ratio_and_its_interval():
    assert ratio(timing(100, 20), timing(150, 30)) == 1.5
    assert ratio_interval(timing(100, 20), timing(150, 30)) == (1.0, 2.25)
    assert ratio_interval(stepped(96), stepped(96)) == (0.5, 2)
    assert ratio_interval(timing(10, 20), timing(150)) is None


@pytest.mark.parametrize(
    "pair", [(timing(0), timing(5)), (timing(-5), timing(-9)), (depth(5, True), depth(2))]
)
def test_a_meaningless_ratio_is_absent(pair):
    assert ratio(*pair) is None


@pytest.mark.parametrize(
    ("count", "ranks"), [(6, (1, 6)), (9, (2, 8)), (10, (2, 9)), (100, (40, 61))]
)
def test_order_statistics_match_the_binomial_tables(count, ranks):
    assert median_interval(range(count, 0, -1)) == ranks


@pytest.mark.parametrize("count", [3, 4, 5, 6, 10, 30])
def test_the_interval_over_runs_covers_the_centre(count):
    rng = random.Random(count)
    intervals = [median_interval([rng.gauss(0, 1) for _ in range(count)]) for _ in range(1500)]
    assert 0.935 < sum(low <= 0 <= high for low, high in intervals) / len(intervals) < 0.99


def test_two_runs_pool_to_the_span_of_their_intervals():
    pooled = pool_metrics([timing(100, 5), timing(120, 5)])
    assert (pooled.low, pooled.value, pooled.high) == (95, 110, 125)


def test_scatter_in_device_time_seldom_fails_a_fleet():
    """Each run's interval is ±1%, and leaves out the scatter between runs."""
    rng = random.Random(0)

    def fleet(count, scatter):
        runs = [Run(Path(str(n)), Gpu("GPU"), {}, host_name=f"node{n}") for n in range(count)]
        return [(run, timing(rng.gauss(100, scatter))) for run in runs]

    def failures(*kind):
        trials = (worse_runs(fleet(*kind), fleet(*kind), 0.05, Kind.DEVICE) for _ in range(300))
        return sum(each.certain for each in trials)

    assert failures(32, 1) <= 3
    assert failures(32, 4) < failures(1, 4)
