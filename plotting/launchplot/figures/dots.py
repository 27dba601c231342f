"""Alternatives side by side: a row for each, a panel for each metric."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from launchplot.chart_data.selection import Column, Grid
from launchplot.figures import style
from launchplot.figures.frame import (
    by_subject,
    draw_points,
    extent,
    framed,
    scale,
    scale_around_one,
)
from launchplot.text import wrapped
from launchplot.units import format_value

_MOST_LABELLED_SUBJECTS = 4
_LINE_INCHES = 0.16
_STRIPE = "#F5F5F5"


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
