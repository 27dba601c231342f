"""What a report tells apart, each file or else each GPU model, and how a model's runs spread."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from launchplot.compare.pooling import by_gpu_model, pool_runs, robust_deviation
from launchplot.compare.rules import (
    DEPTH_THRESHOLD,
    DRIFT_THRESHOLD,
    FEWEST_PEERS,
    OUTLYING_DEVIATIONS,
)
from launchplot.results import Measurement, Metric, Run
from launchplot.results.names import FRAMEWORKS
from launchplot.text import printable

MOST_SEPARATE_FILES = 6


@dataclass(frozen=True)
class Subject:
    index: int  # Fixes its colour and marker in every figure.
    label: str
    runs: Sequence[Run]
    pooled: Run  # The one run, or the medians over all.
    median_run: Run  # Supplies what cannot be pooled: series and tails.

    @property
    def generation(self) -> str:
        return self.pooled.gpu.generation

    def metric(self, name: str, key: str) -> Metric | None:
        row = self.pooled.measurements.get(name)
        return row.metrics.get(key) if row else None


@dataclass(frozen=True)
class Subjects:
    """Kinds of row that never share a chart. A subject's runs hold only its kind of row."""

    catalogue: Sequence[Subject]
    own: Sequence[Subject]
    frameworks: Sequence[Subject]
    watched: Sequence[Subject]

    def told_apart(self) -> list[Subject]:
        """All of them in that order, with labels that differ."""
        found = list(self.catalogue)
        for group, kind in (
            (self.own, "your code"),
            (self.frameworks, "frameworks"),
            (self.watched, "watched"),
        ):
            taken = {subject.label for subject in found}
            found += [
                replace(s, label=f"{s.label}, {kind}") if s.label in taken else s for s in group
            ]
        return found


def subjects_of(runs: Sequence[Run]) -> Subjects:
    """Oldest generation first. A GPU model has the same colour in each kind."""
    ordered = sorted(runs, key=generation_order)
    indices: dict[tuple[str, int], int] = {}
    groups = []
    for kind in ("catalogue", "own", "frameworks", "watched"):
        parts = [part for run in ordered if (part := _part_of(run, kind))]
        seen: Counter[str] = Counter()
        subjects = []
        for label, members in _labelled(parts):
            model = members[0].gpu.name
            seen[model] += 1
            index = indices.setdefault((model, seen[model]), len(indices))
            subjects.append(
                Subject(index, label, members, pool_runs(members), _median_run(members))
            )
        groups.append(subjects)
    return Subjects(*groups)


def generation_order(run: Run) -> tuple[list[int], str, str]:
    capability = [int(part) for part in re.findall(r"[0-9]{1,4}", run.gpu.compute_capability)]
    return capability, run.gpu.generation, run.gpu.name


def _part_of(run: Run, kind: str) -> Run | None:
    rows = {name: row for name, row in run.measurements.items() if _kind(run, row) == kind}
    is_empty_run = not run.measurements and kind == ("watched" if run.watched else "catalogue")
    return replace(run, measurements=rows) if rows or is_empty_run else None


def _kind(run: Run, row: Measurement) -> str:
    if any(entry.row == row.name for entry in run.watched):
        return "watched"
    return "frameworks" if row.name.startswith(FRAMEWORKS) else "own" if row.own else "catalogue"


def _labelled(runs: Sequence[Run]) -> Iterator[tuple[str, Sequence[Run]]]:
    if len(runs) <= MOST_SEPARATE_FILES:
        return zip(_file_labels(runs), ([run] for run in runs), strict=True)
    return ((_marked(model, group), group) for model, group in by_gpu_model(runs).items())


def _file_labels(runs: Sequence[Run]) -> list[str]:
    models = Counter(run.gpu.name for run in runs)
    file_names = Counter(run.path.name for run in runs)
    labels = []
    for run in runs:
        file = printable(run.path.name) if file_names[run.path.name] == 1 else run.source
        name = run.gpu.name if models[run.gpu.name] == 1 else f"{run.gpu.name}, {file}"
        labels.append(_marked(name, [run]))
    return labels


def _marked(name: str, runs: Sequence[Run]) -> str:
    """The marks travel with a figure that is copied out of the report."""
    states = {
        "partial": sum(not run.complete for run in runs),
        "profiled": sum(run.profiled for run in runs),
    }
    if len(runs) == 1:
        marks = [state for state, count in states.items() if count]
    else:
        marks = [f"{len(runs)} runs", *(f"{n} {state}" for state, n in states.items() if n)]
    return f"{name} ({', '.join(marks)})" if marks else name


def _median_run(runs: Sequence[Run]) -> Run:
    """Among the runs with the most series, the one whose launch call is the median."""

    def series(run: Run) -> int:
        return sum(len(row.series) for row in run.measurements.values())

    def call(run: Run) -> float:
        metric = run.metric("latency/kernel", "call")
        return metric.value if metric else 0.0

    most = max(map(series, runs))
    fullest = sorted((run for run in runs if series(run) == most), key=call)
    return fullest[len(fullest) // 2]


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
