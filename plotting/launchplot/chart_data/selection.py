"""Picks the points, curves, sweeps and bursts that a chart shows out of the subjects."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from launchplot.chart_data.subjects import Subject
from launchplot.results import Measurement, Metric
from launchplot.results.model import AxisValue, Run
from launchplot.results.names import spell_value, without_axes

SIDES = ("host", "device")

_Held = tuple[tuple[str, AxisValue], ...]
_NEARLY_FULL = 0.99  # The number outstanding wobbles a little once the queue is full.
_WALL_SLOWDOWN = 1.25


@dataclass(frozen=True)
class Sweep:
    """Two or more measurements that differ only in one numeric axis."""

    stem: str  # Their name without any axis.
    axis: str
    held: _Held  # The other axes.
    positions: Mapping[str, float]  # Each measurement's value of the axis.


def sweeps_among(rows: Iterable[Measurement]) -> list[Sweep]:
    found: dict[tuple[str, str, _Held], dict[str, float]] = defaultdict(dict)
    for row in rows:
        stem = without_axes(row.name, row.axes)
        for axis, value in row.axes.items():
            if row.metrics and isinstance(value, float):
                held = tuple(pair for pair in row.axes.items() if pair[0] != axis)
                found[stem, axis, held][row.name] = value
    return [Sweep(*key, places) for key, places in found.items() if len(set(places.values())) > 1]


@dataclass(frozen=True)
class Stretch:
    """Neighbouring values of an axis that have the same limit."""

    limit: str  # host or device
    first: float
    last: float


@dataclass(frozen=True)
class LimitsAlongAxis:
    subject: Subject
    axis: str
    stretches: Sequence[Stretch]

    @property
    def sentence(self) -> str:
        parts: list[str] = []
        for stretch in self.stretches:
            first, last = (spell_value(self.axis, end) for end in (stretch.first, stretch.last))
            where = f"at {first}" if first == last else f"from {first} to {last}"
            parts.append(f"the {stretch.limit} {'' if parts else 'limits '}{where}")
        text = ", ".join(parts)
        return f"T{text[1:]}."


def limit_of(subject: Subject, name: str) -> str:
    """As the file has it, such as host or device. Empty where it draws no conclusion."""
    finding = subject.pooled.finding("limit", name)
    limit = finding.figures.get("limit") if finding else None
    return limit if isinstance(limit, str) else ""


def limits_along(subjects: Sequence[Subject], sweep: Sweep) -> list[LimitsAlongAxis]:
    found = []
    for subject in subjects:
        limits = sorted((x, limit_of(subject, name)) for name, x in sweep.positions.items())
        stretches = []
        for limit, group in groupby(limits, key=lambda pair: pair[1]):
            places = [x for x, _ in group]
            if limit in SIDES:
                stretches.append(Stretch(limit, places[0], places[-1]))
        if stretches:
            found.append(LimitsAlongAxis(subject, sweep.axis, stretches))
    return found


@dataclass(frozen=True)
class Point:
    subject: Subject
    position: float  # A row's number, or the value of the swept axis.
    metric: Metric


@dataclass(frozen=True)
class Column:
    """One metric over several measurements: a panel of dots, or a curve."""

    key: str
    title: str
    points: Sequence[Point]  # All in one unit.

    @property
    def unit(self) -> str:
        return self.points[0].metric.unit

    @property
    def is_relative(self) -> bool:
        """Whether it is one time over another, to be read against 1."""
        return self.unit == "ratio" and self.key.endswith("_ratio")


@dataclass(frozen=True)
class Grid:
    rows: Sequence[str]
    columns: Sequence[Column]


@dataclass(frozen=True)
class Panel:
    """Curves over one axis."""

    title: str
    x_label: str
    x_unit: str
    y_label: str
    curves: Sequence[Column]  # All in one unit.
    keys: Sequence[str]  # Every curve that it might have. A curve's place here sets its line.
    log: bool | None = None  # None chooses the y scale by the figures.
    one_scale: bool = False  # It shares its y scale with the other panels.
    limits: Sequence[LimitsAlongAxis] = ()


def rows_of(subjects: Sequence[Subject]) -> dict[str, Measurement]:
    """Each measurement that any run has, as the first run to succeed in it has it."""
    rows: dict[str, Measurement] = {}
    for subject in subjects:
        for run in subject.runs:
            for name, row in run.measurements.items():
                if name not in rows or (row.metrics and not rows[name].metrics):
                    rows[name] = row
    return rows


def units_of(subjects: Sequence[Subject], names: Sequence[str]) -> dict[str, str]:
    """The unit of each metric that any of these measurements has."""
    units: dict[str, str] = {}
    for name in names:
        for subject in subjects:
            row = subject.pooled.measurements.get(name)
            for key, metric in row.metrics.items() if row else ():
                units.setdefault(key, metric.unit)
    return units


def select_grid(
    subjects: Sequence[Subject], labels: Mapping[str, str], columns: Mapping[str, str]
) -> Grid | None:
    """`labels` maps measurements to rows, `columns` metrics to titles. Empty ones drop out."""
    names = [n for n in labels if any(s.metric(n, key) for s in subjects for key in columns)]
    found = _select(subjects, {name: row for row, name in enumerate(names)}, columns)
    return Grid([labels[name] for name in names], found) if found else None


def select_curves(
    subjects: Sequence[Subject], positions: Mapping[str, float], titles: Mapping[str, str]
) -> list[Column]:
    """A curve for each metric of `titles` that was measured, its points in rising order."""
    curves = _select(subjects, dict(sorted(positions.items(), key=lambda pair: pair[1])), titles)
    return [curve for curve in curves if curve.unit == curves[0].unit]


def _select(
    subjects: Sequence[Subject], positions: Mapping[str, float], titles: Mapping[str, str]
) -> list[Column]:
    columns = []
    for key, title in titles.items():
        points = [
            Point(subject, position, metric)
            for name, position in positions.items()
            for subject in subjects
            if (metric := subject.metric(name, key))
        ]
        if points:
            unit = points[0].metric.unit
            columns.append(Column(key, title, [p for p in points if p.metric.unit == unit]))
    return columns


@dataclass(frozen=True)
class Wall:
    launch: int  # Counted from 1.
    time_ns: float
    outstanding: int  # Returned and not complete: the median from the wall on.
    pace_before_ns: float
    pace_after_ns: float


@dataclass(frozen=True)
class BurstSeries:
    kernel_ns: float | None
    returned_ns: NDArray[np.float64]
    completed_ns: NDArray[np.float64]
    wall: Wall | None


def burst_series_of(run: Run) -> BurstSeries | None:
    for name, row in run.measurements.items():
        if row.disturbed:
            continue
        returned, completed = row.series.get("returned", ()), row.series.get("completed", ())
        if not row.own and name.startswith("burst/trace") and len(returned) == len(completed) > 1:
            length = name.partition("kernel_ns:")[2][:12]
            times = np.asarray(returned), np.asarray(completed)
            return BurstSeries(float(length) if length.isdecimal() else None, *times, _wall(*times))
    return None


def _wall(returned: NDArray[np.float64], completed: NDArray[np.float64]) -> Wall | None:
    count = len(returned)
    outstanding = np.arange(1, count + 1) - np.searchsorted(np.sort(completed), returned, "right")
    # The first time that the backlog reaches the level at which it ends.
    level = np.median(outstanding[-max(1, count // 10) :])
    index = int(np.argmax(outstanding >= _NEARLY_FULL * level))
    if level < 2 or index >= 0.9 * count:
        return None
    before = float(returned[index]) / (index + 1)
    after = float(returned[-1] - returned[index]) / max(1, count - 1 - index)
    if not 0 < before * _WALL_SLOWDOWN < after:
        return None
    held = round(float(np.median(outstanding[index:])))
    return Wall(index + 1, float(returned[index]), held, before, after)
