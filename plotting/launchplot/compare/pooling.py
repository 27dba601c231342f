"""One figure from several runs, with an interval that comes from the spread between them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from launchplot.compare.rules import NO_DRIFT_THRESHOLD, RUNS_FOR_SPREAD
from launchplot.results import Finding, Measurement, Metric, Run
from launchplot.results.migration import conclude
from launchplot.results.model import BETTER, SAME, TOO_NOISY, WORSE
from launchplot.results.warnings import undisturbed_if_any
from launchplot.units import COUNT_UNITS

# Student's t at 97.5%, by the number of runs. From six runs, order statistics reach 95% unaided.
_T_FACTOR = {3: 4.303, 4: 3.182, 5: 2.776}
_MAD_TO_DEVIATION = 1.4826  # For a normal distribution.
_NEGLIGIBLE = 0.001  # Two copies of one kernel can differ by this share.


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the centre of three or more values."""
    count = len(values)
    if count in _T_FACTOR:
        mean = statistics.fmean(values)
        half = _T_FACTOR[count] * statistics.stdev(values) / math.sqrt(count)
        return min(mean - half, *values), max(mean + half, *values)
    # Drop values from both ends while the chance that the median lies outside stays within 5%.
    dropped, outside = 0, 1
    while (outside := outside + math.comb(count, dropped + 1)) * 40 <= 2**count:
        dropped += 1
    ordered = sorted(values)
    return ordered[dropped], ordered[-1 - dropped]


def robust_deviation(values: Sequence[float]) -> float:
    """A standard deviation that stray values do not move, even if half of all are stray."""
    median = statistics.median_low(values)
    return _MAD_TO_DEVIATION * statistics.median_low(abs(value - median) for value in values)


def pool_metrics(metrics: Sequence[Metric]) -> Metric:
    """The median of the runs' values. Tails belong to one run, so the result has none."""
    first = metrics[0]
    if len(metrics) == 1:
        return first
    values = [metric.value for metric in metrics]
    is_count = first.per_call or first.unit in COUNT_UNITS
    if is_count or len(metrics) < RUNS_FOR_SPREAD:
        low, high, interval = min(m.low for m in metrics), max(m.high for m in metrics), "range"
    else:
        (low, high), interval = median_interval(values), "95%"
    centre = statistics.median_low if is_count else statistics.median
    value = centre(values)
    return Metric(
        unit=first.unit,
        value=value,
        low=low,
        high=high,
        side=first.side,
        better=first.better,
        interval=interval,
        at_least=any(metric.at_least and metric.value <= value for metric in metrics),
        unstable=2 * sum(metric.unstable for metric in metrics) >= len(metrics),
        headline=any(metric.headline for metric in metrics),
        uncertainty=statistics.median(metric.uncertainty for metric in metrics),
        verdict=_pooled_verdict(metrics, value, low, high),
        disturbed=any(metric.disturbed for metric in metrics),
        per_call=first.per_call,
    )


def _pooled_verdict(ratios: Sequence[Metric], value: float, low: float, high: float) -> str:
    """By launchbench's rule for one run."""
    verdicts = {ratio.verdict for ratio in ratios}
    if verdicts in ({""}, {SAME}) or (verdicts == {TOO_NOISY} and len(ratios) < RUNS_FOR_SPREAD):
        return ratios[0].verdict
    if any(ratio.disturbed for ratio in ratios):
        return TOO_NOISY
    margin = statistics.median(ratio.uncertainty for ratio in ratios)
    low, high = low - margin, high + margin
    if abs(value - 1) > _NEGLIGIBLE and (high < 1 or low > 1):
        return BETTER if high < 1 else WORSE
    return SAME if max(1 - low, high - 1) <= NO_DRIFT_THRESHOLD else TOO_NOISY


def gather_metrics(rows: Iterable[Measurement]) -> dict[str, list[Metric]]:
    """Each metric's figures over one measurement's rows, in the unit of the first."""
    gathered: dict[str, list[Metric]] = defaultdict(list)
    for row in rows:
        for key, metric in row.figures.items():
            if not gathered[key] or gathered[key][0].unit == metric.unit:
                gathered[key].append(metric)
    return dict(gathered)


def gather_measurements(runs: Iterable[Run]) -> dict[str, list[Measurement]]:
    gathered: dict[str, list[Measurement]] = defaultdict(list)
    for run in runs:
        for name, row in run.measurements.items():
            gathered[name].append(row)
    return dict(gathered)


def pool_runs(runs: Sequence[Run]) -> Run:
    """The first run's description over all the runs' metrics, with no series.

    Disturbed rows count only where there are no others. A verdict stays only where all agree.
    """
    if len(runs) == 1:
        return runs[0]
    measurements = {}
    for name, every_row in gather_measurements(runs).items():
        rows = undisturbed_if_any(every_row)
        stored = {key for row in rows for key in row.metrics}
        gathered = gather_metrics(rows).items()
        if metrics := {key: pool_metrics(found) for key, found in gathered if key in stored}:
            first = next(row for row in rows if row.metrics)
            shared = tuple(n for n in first.notes if all(n in r.notes for r in rows if r.metrics))
            answers = {row.verdict.observed for row in rows if row.verdict}
            verdict = first.verdict if len(answers) == 1 else None
            measurements[name] = replace(
                first, metrics=metrics, notes=shared, verdict=verdict, series={}, implied={}
            )
    pooled = replace(runs[0], measurements=measurements)
    # A conclusion that every run withheld is not drawn from their medians either.
    drawn = {(finding.code, finding.measurement) for run in runs for finding in run.findings}
    findings = (each for each in conclude(pooled) if (each.code, each.measurement) in drawn)
    return replace(pooled, findings=(*findings, *_shared_pause_cost(runs)))


def _shared_pause_cost(runs: Sequence[Run]) -> list[Finding]:
    """What all the runs found, with the medians of their figures.

    launchbench draws it from single repetitions, which a pooled run lacks.
    """
    found = [finding for run in runs if (finding := run.finding("pause_cost"))]
    causes = {finding.figures.get("cause") for finding in found}
    if len(causes) > 1 and causes <= {"host", "host_sleep", "host_caches"}:
        causes = {"host"}
    if len(causes) != 1:
        return []
    figures: dict[str, float | str | bool | None] = {}
    for key in found[0].figures:
        values = [value for finding in found if (value := finding.number(key)) is not None]
        figures[key] = statistics.median(values) if len(values) == len(found) else None
    return [Finding("pause_cost", {**figures, "cause": causes.pop()})]


def by_gpu_model(runs: Iterable[Run]) -> dict[str, list[Run]]:
    models: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        models[run.gpu.name].append(run)
    return dict(models)


def overlapping(runs: Sequence[Run], others: Sequence[Run]) -> list[Run]:
    """Those of `runs` that share a measurement with `others`. A folder may mix programs."""
    names = {name for run in others for name in run.measurements} if runs else set()
    return [run for run in runs if not names.isdisjoint(run.measurements)]
