"""How the headline figures spread over many machines, and which machines stand out."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from launchplot.chart_data.subjects import Subject
from launchplot.compare.pooling import robust_deviation
from launchplot.compare.rules import (
    DEPTH_THRESHOLD,
    DRIFT_THRESHOLD,
    FEWEST_PEERS,
    OUTLYING_DEVIATIONS,
)
from launchplot.results import Metric, Run
from launchplot.text import printable


@dataclass(frozen=True)
class RunFigure:
    machine: str
    file: str
    metric: Metric
    outlying: bool


@dataclass(frozen=True)
class Distribution:
    """One metric over the runs of one GPU model."""

    subject: Subject
    title: str
    unit: str
    median: float
    figures: Sequence[RunFigure]


def distributions_of(subjects: Sequence[Subject]) -> list[Distribution]:
    if all(len(subject.runs) == 1 for subject in subjects):
        return []
    headlines = {
        (name, key): metric.unit
        for subject in subjects
        for name, row in subject.pooled.measurements.items()
        for key, metric in row.metrics.items()
        if metric.headline
    }
    distributions = []
    for (name, key), unit in headlines.items():
        for subject in subjects:
            found = [
                (run, metric)
                for run in subject.runs
                if (row := run.measurements.get(name)) and not row.disturbed
                if (metric := row.metrics.get(key)) and metric.unit == unit
            ]
            if found:
                distributions.append(_distribution(subject, f"{key} of {name}", unit, found))
    return distributions


def _distribution(
    subject: Subject, title: str, unit: str, found: Sequence[tuple[Run, Metric]]
) -> Distribution:
    values = [metric.value for _, metric in found]
    median = statistics.median(values)
    # In a very uniform fleet the deviation is tiny, and ordinary drift must not count.
    share = DEPTH_THRESHOLD if unit == "calls" else DRIFT_THRESHOLD
    limit = max(OUTLYING_DEVIATIONS * robust_deviation(values), share * abs(median))
    figures = [
        RunFigure(
            machine=run.host_name or printable(run.path.name),
            file=run.source,
            metric=metric,
            outlying=len(found) >= FEWEST_PEERS and abs(metric.value - median) > limit,
        )
        for run, metric in found
    ]
    return Distribution(subject, title, unit, median, figures)
