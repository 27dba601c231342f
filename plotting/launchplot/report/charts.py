"""Builds charts: those that the outline asks for, and those that follow from a family's axes.

Nothing is left out for want of room: what outgrows one chart goes on in the next.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from matplotlib.figure import Figure

from launchplot.chart_data.selection import (
    Column,
    Panel,
    Sweep,
    rows_of,
    select_curves,
    select_grid,
    sweeps_among,
    units_of,
)
from launchplot.chart_data.subjects import Subject
from launchplot.chart_data.watched import Box
from launchplot.figures.panels import LINES, draw_dots, draw_sweeps
from launchplot.report.tables import Table
from launchplot.results import Measurement
from launchplot.results.names import label_of, spell_axes, unit_of
from launchplot.units import TICK_UNITS, format_setting

Draw = Callable[[Sequence[Subject]], Figure | None]  # None when there is nothing to show.

_MOST_ROWS = 24
_MOST_COLUMNS = 3
_MOST_PANELS = 6
_Y_LABELS = {"ns": "time", "1/s": "rate", "bytes": "size"}

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Chart:
    stem: str  # Of its files' names.
    draw: Draw
    caption: str


@dataclass(frozen=True)
class Flame:
    title: str
    meaning: str  # Of a box's width.
    tree: Box


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    subjects: Sequence[Subject]
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    description: str = ""
    leading_tables: Sequence[Table] = ()  # These come before the charts.
    sentences: Sequence[str] = ()  # Its conclusions, which come first of all.
    notes: Sequence[str] = ()
    flames: Sequence[Flame] = ()


@dataclass(frozen=True)
class Curves:
    """Asks for a panel of metrics against the number that follows `prefix` in a name."""

    title: str
    prefix: str
    metrics: Sequence[str]
    x_label: str
    x_unit: str = ""
    y_label: str = "time"
    less_x: bool = False  # Shows by how much each metric exceeds the axis's value.
    one_scale: bool = False  # Shares its y scale with the other panels.


def dots(title: str, pattern: str, **columns: str) -> Draw:
    """A row for each name that matches, labelled by the pattern's first group."""

    def draw(subjects: Sequence[Subject]) -> Figure | None:
        matches = filter(None, (re.fullmatch(pattern, name) for name in rows_of(subjects)))
        labels = {match[0]: _label(match[1]) for match in matches}
        return listed_dots(title, labels, columns)(subjects)

    return draw


def listed_dots(
    title: str, labels: Mapping[str, str], columns: Mapping[str, str], one_scale: bool = False
) -> Draw:
    def draw(subjects: Sequence[Subject]) -> Figure | None:
        grid = select_grid(subjects, labels, columns)
        return draw_dots(title, grid, one_scale) if grid else None

    return draw


def sweeps(title: str, *wanted: Curves) -> Draw:
    def draw(subjects: Sequence[Subject]) -> Figure | None:
        panels = [panel for each in wanted if (panel := _panel(subjects, each)).curves]
        return draw_sweeps(title, panels) if panels else None

    return draw


def _panel(subjects: Sequence[Subject], wanted: Curves) -> Panel:
    pattern = re.compile(re.escape(wanted.prefix) + r"([0-9]{1,12}(?:\.[0-9]{1,6})?)x?")
    matches = filter(None, map(pattern.fullmatch, rows_of(subjects)))
    positions = {match[0]: float(match[1]) for match in matches}
    curves = select_curves(subjects, positions, {key: key for key in wanted.metrics})
    return Panel(
        title=wanted.title,
        x_label=wanted.x_label,
        x_unit=wanted.x_unit,
        y_label=wanted.y_label,
        curves=[_less_position(curve) for curve in curves] if wanted.less_x else curves,
        keys=wanted.metrics,
        log=False if wanted.less_x else None,
        one_scale=wanted.one_scale,
    )


def _less_position(curve: Column) -> Column:
    points = []
    for point in curve.points:
        metric, x = point.metric, point.position
        less = replace(metric, value=metric.value - x, low=metric.low - x, high=metric.high - x)
        points.append(replace(point, metric=less))
    return replace(curve, points=points)


def _label(name: str) -> str:
    """copy/direction:h2d/bytes:4096 reads "copy, h2d, 4 KiB"."""
    words = re.sub(r"(direction|memory):", "", name)
    words = re.sub(
        r"(?<=/)bytes:([0-9]{1,12})", lambda m: format_setting(int(m[1]), "bytes"), words
    )
    return words.replace("/", ", ").replace(":", ": ")


def family_charts(
    subjects: Sequence[Subject], title: str, rows: Sequence[Measurement]
) -> list[Chart]:
    """Curves over each numeric axis, and dots for the rest. An answer's figures are in a table."""
    rows = [row for row in rows if not row.verdict]
    sweeps = sweeps_among(rows)
    charts = []
    for (stem, axis), group in by_stem_and_axis(sweeps).items():
        panels = [panel for sweep in group for panel in _panel_for_each_unit(subjects, sweep)]
        charts += curve_charts(f"{stem} by {axis}", panels)

    # Metrics that the same rows have share a chart, the ratios before the times.
    single = outside(sweeps, rows)
    units = units_of(subjects, [row.name for row in single])
    keys_by_rows: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key in _ratios_first(units):
        names = tuple(row.name for row in single if any(s.metric(row.name, key) for s in subjects))
        keys_by_rows[names].append(key)
    for keys in keys_by_rows.values():
        for some in _in_groups(keys, _MOST_COLUMNS):
            columns = {key: _with_unit(key, units[key]) for key in some}
            charts += dot_charts(subjects, f"{title}: {', '.join(some)}", single, columns)
    return charts


def by_stem_and_axis(sweeps: Sequence[Sweep]) -> dict[tuple[str, str], list[Sweep]]:
    groups: dict[tuple[str, str], list[Sweep]] = defaultdict(list)
    for sweep in sweeps:
        groups[sweep.stem, sweep.axis].append(sweep)
    return groups


def outside(sweeps: Sequence[Sweep], rows: Sequence[Measurement]) -> list[Measurement]:
    swept = {name for sweep in sweeps for name in sweep.positions}
    return [row for row in rows if row.name not in swept]


def panel_of(
    subjects: Sequence[Subject], sweep: Sweep, curves: Mapping[str, str], y_label: str
) -> Panel:
    """`curves` maps metrics to their names in the key."""
    return Panel(
        title=", ".join(spell_axes(sweep.held)),
        x_label=sweep.axis,
        x_unit=unit_of(sweep.axis),
        y_label=y_label,
        curves=select_curves(subjects, sweep.positions, curves),
        keys=list(curves),
    )


def curve_charts(title: str, panels: Sequence[Panel], caption: str = "") -> list[Chart]:
    def draw(page_title: str, some: Sequence[Panel], _: Sequence[Subject]) -> Figure:
        return draw_sweeps(page_title, some)

    return [
        Chart(slug(page_title), partial(draw, page_title, some), caption)
        for page_title, some in pages(title, [p for p in panels if p.curves], _MOST_PANELS)
    ]


def dot_charts(
    subjects: Sequence[Subject],
    title: str,
    rows: Sequence[Measurement],
    columns: Mapping[str, str],
    caption: str = "",
    one_scale: bool = False,
) -> list[Chart]:
    shown = [row for row in rows if any(s.metric(row.name, k) for s in subjects for k in columns)]
    charts = []
    for name, some in pages(title, shown, _MOST_ROWS):
        labels = {row.name: label_of(row) for row in some}
        charts.append(Chart(slug(name), listed_dots(name, labels, columns, one_scale), caption))
    return charts


def pages(title: str, items: Sequence[_Item], most: int) -> list[tuple[str, Sequence[_Item]]]:
    groups = _in_groups(items, most)
    return [
        (f"{title} ({number} of {len(groups)})" if len(groups) > 1 else title, group)
        for number, group in enumerate(groups, start=1)
    ]


def slug(text: str) -> str:
    """Safe as a file's name and as an anchor. Two texts may share one."""
    words = re.findall("[a-z0-9]+", text.lower().replace("'s", ""))
    return "-".join(words)[:60].strip("-") or "unnamed"


def _panel_for_each_unit(subjects: Sequence[Subject], sweep: Sweep) -> Iterator[Panel]:
    units = units_of(subjects, list(sweep.positions))
    keys_by_unit: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for key in _ratios_first(units):
        keys_by_unit[units[key], key.endswith("_ratio")].append(key)
    for (unit, _), keys in keys_by_unit.items():
        for some in _in_groups(keys, len(LINES)):
            y_label = _with_unit(some[0], unit) if len(some) == 1 else _Y_LABELS.get(unit, unit)
            yield panel_of(subjects, sweep, {key: key for key in some}, y_label)


def _with_unit(key: str, unit: str) -> str:
    return key if unit in TICK_UNITS or key.endswith(unit) else f"{key} ({unit})"


def _ratios_first(units: Mapping[str, str]) -> list[str]:
    return sorted(units, key=lambda key: not key.endswith("_ratio"))


def _in_groups(items: Sequence[_Item], most: int) -> list[Sequence[_Item]]:
    return [items[start : start + most] for start in range(0, len(items), most)]
