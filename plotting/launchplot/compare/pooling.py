"""One figure from several runs, with an interval that comes from the spread between them."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from launchplot.compare.rules import NO_DRIFT_THRESHOLD, RUNS_FOR_SPREAD
from launchplot.results import Finding, Measurement, Metric, Run
from launchplot.results.model import BETTER, SAME, TOO_NOISY, WORSE
from launchplot.results.warnings import undisturbed_if_any
from launchplot.units import COUNT_UNITS

# Student's t at 97.5%, by the number of runs. From six runs, order statistics reach 95% unaided.
_T_FACTOR = {3: 4.303, 4: 3.182, 5: 2.776}
_MAD_TO_DEVIATION = 1.4826  # For a normal distribution.
_NEGLIGIBLE = 0.001  # Two copies of one kernel can differ by this share.

# For a finding: the figure that is its answer, and the one that puts the runs in order. Where the
# answer is a number, runs agree if they all have one.
_ANSWER_AND_ORDER = {
    "limit": ("limit", "speedup_at_most"),
    "launch_bound": ("shorter_than_ns", "shorter_than_ns"),
    "graph_pays": ("nodes", "nodes"),
    "depth_law": ("holds", "slots"),
    "pause_cost": ("cause", "complete_ns"),
    "gap_levels": ("slow_ns", "slow_ns"),
    "way_to_run": ("", "pace_ns"),
}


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
    is_count = first.per_call or first.is_tally or first.unit in COUNT_UNITS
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
        is_mean=first.is_mean,
        uncertainty=statistics.median(metric.uncertainty for metric in metrics),
        verdict=_pooled_verdict(metrics, value, low, high),
        disturbed=any(metric.disturbed for metric in metrics),
        per_call=first.per_call,
        is_tally=first.is_tally,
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
            notes = tuple(_shared_notes([row for row in rows if row.metrics]))
            answers = {row.verdict.observed for row in rows if row.verdict}
            verdict = first.verdict if len(answers) == 1 else None
            measurements[name] = replace(
                first,
                metrics=metrics,
                notes=notes,
                note_codes=(),
                verdict=verdict,
                series={},
                implied={},
            )
    keys = dict.fromkeys((each.code, each.measurement) for run in runs for each in run.findings)
    findings = (_pool_finding(runs, code, name) for code, name in keys)
    return replace(runs[0], measurements=measurements, findings=tuple(filter(None, findings)))


def _shared_notes(rows: Sequence[Measurement]) -> Iterator[str]:
    """The notes that every run has. Those with one code are one note, whatever their figures."""
    first, *others = (
        dict(zip(row.note_codes or row.notes, row.notes, strict=True)) for row in rows
    )
    for code, note in first.items():
        if all(notes.get(code) == note for notes in others):
            yield note
        elif all(code in notes for notes in others):
            yield f"{note} Other runs have other figures."


def _pool_finding(runs: Sequence[Run], code: str, name: str) -> Finding | None:
    """What most of the runs found, as the median run among them has it.

    Each run's writer drew its findings, so none is drawn anew from the pooled figures.
    """
    if name:
        votes = [run.finding(code, name) for run in _runs_that_measured(runs, name)]
    else:  # A run without it may have been filtered or disturbed, so that is no answer.
        votes = [finding for run in runs if (finding := run.finding(code))]
    answer_key, order_key = _ANSWER_AND_ORDER.get(code, ("", ""))

    def answer_of(finding: Finding) -> object:
        answer = finding.figures.get(answer_key)
        return "a number" if isinstance(answer, float) else answer

    drawn = [each for each in votes if each]
    if 2 * len(drawn) <= len(votes):
        return None
    [(commonest, count)] = Counter(map(answer_of, drawn)).most_common(1)
    if 2 * count <= len(votes):
        return Finding(code, {}, name, f"The {len(votes)} runs disagree.", "the runs disagree")
    agreeing = [each for each in drawn if answer_of(each) == commonest]
    median = sorted(agreeing, key=lambda each: each.number(order_key) or 0)[(count - 1) // 2]
    share = f"{count} of {len(votes)} runs"
    text = (
        median.text and f"{median.text} {share} found this, and the figures are the median run's."
    )
    return replace(median, text=text, share=share if count < len(votes) else "")


def _runs_that_measured(runs: Sequence[Run], name: str) -> Sequence[Run]:
    """Disturbed ones count only where there are no others."""
    rows = [(run, row) for run in runs if (row := run.measurements.get(name)) and row.metrics]
    return [run for run, row in rows if not row.disturbed] or [run for run, _ in rows]


def by_gpu_model(runs: Iterable[Run]) -> dict[str, list[Run]]:
    models: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        models[run.gpu.name].append(run)
    return dict(models)


def overlapping(runs: Sequence[Run], others: Sequence[Run]) -> list[Run]:
    """Those of `runs` that share a measurement with `others`. A folder may mix programs."""
    names = {name for run in others for name in run.measurements} if runs else set()
    return [run for run in runs if not names.isdisjoint(run.measurements)]
