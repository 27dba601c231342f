"""Metrics in panels: as curves against a swept axis, or as dots with a row for each alternative."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator

from launchplot.chart_data.selection import Column, Grid, Panel, Point
from launchplot.figures import style
from launchplot.figures.frame import (
    by_subject,
    colour,
    draw_points,
    extent,
    framed,
    scale,
    scale_around_one,
    tick_label,
)
from launchplot.text import wrapped
from launchplot.units import format_value

LINES: tuple[Literal["-", "--", ":", "-."], ...] = ("-", "--", ":", "-.")
_CHARACTERS = 108  # As many as fit across a figure.
_LINE_INCHES = 0.16
_BAND_ALPHA = 0.13
_MOST_LABELLED_SUBJECTS = 4
_STRIPE = "#F5F5F5"


def draw_sweeps(title: str, panels: Sequence[Panel]) -> Figure:
    everything = [point for panel in panels for curve in panel.curves for point in curve.points]
    has_limits = any(panel.limits for panel in panels)
    columns = min(len(panels), 2 if len(panels) == 4 or has_limits else 3)
    rows, characters = math.ceil(len(panels) / columns), _CHARACTERS // columns
    more_lines = max(
        wrapped(panel.title, characters - 8).count("\n")
        + sum(note.count("\n") + 1 for note in _limit_notes(panel, characters))
        for panel in panels
    )
    turns = any(_turns(panel) for panel in panels)
    band = Patch(color=style.GREY, alpha=2 * _BAND_ALPHA, linewidth=0, label="the limit changes")
    height = (3.0 + _LINE_INCHES * more_lines) * rows
    figure = framed(title, height, [point.subject for point in everything], [band] * turns)
    grid = figure.add_gridspec(rows, columns)
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(grid[index])
        _draw_panel(axes, panel, everything if panel.one_scale else (), characters)
        _draw_limits(axes, panel, characters)
    return figure


def mark_positions(axes: Axes, positions: Sequence[float], unit: str, characters: int) -> None:
    """An x axis ticked at the measured values, in a panel `characters` wide."""
    values = sorted(set(positions))
    positive = [value for value in values if value > 0]
    if values[0] >= 0 and _grow_by_factors(positive):
        if values[0] > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.6)
        axes.minorticks_off()
    transform = axes.xaxis.get_transform()
    spaced = transform.transform(np.array(values, dtype=float))
    margin = 0.06 * (spaced[-1] - spaced[0]) or max(1, abs(spaced[0]))
    low, high = transform.inverted().transform(np.array([spaced[0] - margin, spaced[-1] + margin]))
    axes.set_xlim(low, high)
    labels = [tick_label(value, unit) + "×" * (unit == "x") for value in values]
    per_character = (spaced[-1] - spaced[0]) / (characters - 8)  # The y axis takes the rest.
    kept = [0]
    for index in range(1, len(values)):
        needed = (len(labels[kept[-1]]) + len(labels[index])) / 2 + 0.8
        if spaced[index] - spaced[kept[-1]] >= needed * per_character:
            kept.append(index)
        elif index == len(values) - 1:
            kept[-1] = index
    axes.set_xticks([values[index] for index in kept], [labels[index] for index in kept])


def _grow_by_factors(values: Sequence[float]) -> bool:
    """Whether a logarithmic axis spreads them at least as evenly as a linear one."""
    if len(values) < 2 or values[-1] < 4 * values[0]:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.sum() <= linear.max() / linear.sum())


def _draw_panel(axes: Axes, panel: Panel, others: Sequence[Point], characters: int) -> None:
    points = [point for curve in panel.curves for point in curve.points]
    has_key = len(panel.keys) > 1
    longest = max(len(curve.title) for curve in panel.curves)
    key_columns = max(1, min(len(panel.curves), (characters + 8) // (longest + 7)))
    room = 0.08 + 0.14 * math.ceil(len(panel.curves) / key_columns) * has_key
    values = extent([*points, *others])
    if all(curve.is_relative for curve in panel.curves):
        scale_around_one(axes, "y", values, headroom=room, ticks=6)
    else:
        scale(axes, "y", panel.curves[0].unit, values, log=panel.log, headroom=room, ticks=6)
    mark_positions(axes, [point.position for point in points], panel.x_unit, characters)
    indices = sorted({point.subject.index for point in points})
    handles = []
    for curve in panel.curves:
        line = LINES[panel.keys.index(curve.key)]
        label = wrapped(curve.title, characters - 8)
        handles.append(Line2D([], [], color=style.GREY, linestyle=line, label=label))
        for own in by_subject(curve.points):
            place = indices.index(own[0].subject.index) - (len(indices) - 1) / 2
            aside = place * min(3, 12 / len(indices))
            draw_points(axes, own, across=False, line=line, aside_points=aside)
    if has_key:
        axes.legend(
            handles=handles,
            loc="upper left",
            ncols=key_columns,
            fontsize=8,
            borderaxespad=0.1,
            columnspacing=1,
            handletextpad=0.4,
            frameon=True,
            edgecolor="none",
        ).set_in_layout(False)
    axes.set_title(wrapped(panel.title, characters - 8))
    axes.set_xlabel(wrapped(panel.x_label, characters))
    axes.set_ylabel(wrapped(panel.y_label, 34))


def _draw_limits(axes: Axes, panel: Panel, characters: int) -> None:
    """The limit turns somewhere between two measured values, so all of that stretch is shaded."""
    for ink, begin, end in _turns(panel):
        axes.axvspan(begin, end, color=ink, alpha=_BAND_ALPHA, linewidth=0, zorder=0)
    below = 36.0
    for limits, note in zip(panel.limits, _limit_notes(panel, characters), strict=True):
        axes.annotate(
            note,
            (0, 0),
            (0, -below),
            xycoords="axes fraction",
            textcoords="offset points",
            va="top",
            fontsize=8.5,
            color=colour(limits.subject),
        )
        below += 72 * _LINE_INCHES * (note.count("\n") + 1)


def _turns(panel: Panel) -> list[tuple[str, float, float]]:
    return [
        (colour(limits.subject), before.last, after.first)
        for limits in panel.limits
        for before, after in pairwise(limits.stretches)
        if before.limit != after.limit
    ]


def _limit_notes(panel: Panel, characters: int) -> list[str]:
    named = len({point.subject.index for curve in panel.curves for point in curve.points}) > 1
    return [
        wrapped(f"{limits.subject.label}: " * named + limits.sentence, characters + 10)
        for limits in panel.limits
    ]


def draw_dots(title: str, grid: Grid, one_scale: bool = False) -> Figure:
    subjects = [point.subject for column in grid.columns for point in column.points]
    indices = sorted({subject.index for subject in subjects})
    labelled = len(indices) <= _MOST_LABELLED_SUBJECTS
    names = [wrapped(row, 44) for row in grid.rows]
    name_inches = _LINE_INCHES * max(name.count("\n") + 1 for name in names)
    row_inches = 0.12 + max((0.135 if labelled else 0.07) * len(indices), name_inches)
    # The names take up to two fifths of the width, and the columns' titles share the rest.
    characters = (100 - min(44, max(map(len, names)))) // len(grid.columns)
    titles = [wrapped(column.title, characters) for column in grid.columns]
    title_inches = _LINE_INCHES * max(each.count("\n") for each in titles)
    figure = framed(title, 0.75 + title_inches + row_inches * len(grid.rows), subjects)
    panels = figure.subplots(1, len(grid.columns), squeeze=False)[0]
    for axes, column, heading in zip(panels, grid.columns, titles, strict=True):
        axes.set_title(heading)
        fitted = [p for each in (grid.columns if one_scale else [column]) for p in each.points]
        _fit_axis(axes, column, extent(fitted), labelled, len(grid.columns))
        _draw_column(axes, column, indices, labelled)
        axes.set_ylim(len(grid.rows) - 0.5, -0.5)
        axes.set_yticks([])
        for row in range(0, len(grid.rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=_STRIPE, linewidth=0, zorder=0)
    panels[0].set_yticks(range(len(grid.rows)), names)
    panels[0].tick_params(axis="y", length=0)
    return figure


def _fit_axis(
    axes: Axes, column: Column, values: Sequence[float], labelled: bool, panels: int
) -> None:
    room, ticks = 0.06 + 0.16 * panels * labelled, max(4, 9 - 2 * panels)
    if column.is_relative:
        scale_around_one(axes, "x", values, headroom=room, ticks=ticks)
    else:
        scale(axes, "x", column.unit, values, headroom=room, ticks=ticks)
    # A tick at the far end would run into the next panel's first.
    to_share = axes.transScale + axes.transLimits
    shown = [x for x in axes.get_xticks() if -0.001 <= to_share.transform((x, 0))[0] <= 0.92]
    axes.xaxis.set_major_locator(FixedLocator(shown))


def _draw_column(axes: Axes, column: Column, indices: Sequence[int], labelled: bool) -> None:
    unit = column.unit
    for points in by_subject(column.points):
        place = indices.index(points[0].subject.index)
        shift = 0.84 * ((place + 0.5) / len(indices) - 0.5)
        draw_points(axes, points, across=True, shift=shift)
        for point in points if labelled else ():
            metric = point.metric
            # 1.007 needs as many decimals as the 0.993 beside it.
            digits = 4 if column.is_relative and 1 <= metric.value < 1.1 else 3
            text = format_value(metric.value, unit, digits)
            behind = "white" if point.position % 2 else _STRIPE
            axes.annotate(
                "≥ " * metric.at_least + "~" * metric.unstable + text,
                (metric.high, point.position + shift),
                xytext=(6, 0),
                textcoords="offset points",
                va="center_baseline",
                fontsize=8,
                color=style.GREY,
                # The rule at 1 must not strike through the figure.
                bbox={"color": behind, "pad": 0, "linewidth": 0} if column.is_relative else None,
                in_layout=False,
            )
