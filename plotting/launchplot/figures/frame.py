"""What the figures share: a title, a key to the GPUs, axes that carry units, and marks."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from launchplot.chart_data.selection import Point
from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.text import wrapped
from launchplot.units import TICK_UNITS, format_setting

_TITLE_INCHES = 0.38
_TITLE_LINE_INCHES = 0.21
_TITLE_CHARACTERS = 80
_KEY_ROW_INCHES = 0.24
_KEY_CHARACTERS = 120  # As many as fit across a figure.
_LOG_FROM_RATIO = 60
_LOG_STEPS = ((1, 2, 5), (1, 3), (1,))  # Finest first.


def colour(subject: Subject) -> str:
    return style.PALETTE[subject.index % len(style.PALETTE)]


def marker(subject: Subject) -> str:
    return style.MARKERS[subject.index % len(style.MARKERS)]


def caption(subject: Subject, one_run: bool = False) -> str:
    label = f"{subject.generation}: {subject.label}" if subject.generation else subject.label
    of_many = one_run and len(subject.runs) > 1
    return wrapped(label + ", its median run" * of_many, _TITLE_CHARACTERS)


def framed(
    title: str, height_inches: float, keyed: Iterable[Subject] = (), extra: Sequence[Artist] = ()
) -> Figure:
    """A figure with `height_inches` left for its axes, under a title and a key."""
    subjects = {subject.index: subject for subject in keyed}
    handles: list[Artist] = [
        Line2D([], [], color=colour(each), marker=marker(each), linestyle="", label=caption(each))
        for _, each in sorted(subjects.items())
    ]
    handles += extra
    widths = [len(str(handle.get_label())) + 7 for handle in handles]
    columns = len(handles) if sum(widths) <= _KEY_CHARACTERS else _KEY_CHARACTERS // max(widths)
    columns = max(1, columns)
    key_lines = sum(str(handle.get_label()).count("\n") + 1 for handle in handles)
    heading = wrapped(title, _TITLE_CHARACTERS)
    title_inches = _TITLE_INCHES + _TITLE_LINE_INCHES * heading.count("\n")
    header = title_inches + _KEY_ROW_INCHES * math.ceil(key_lines / columns)
    total = height_inches + header
    figure = style.new_figure(total)
    figure.set_label(title)
    rect = (0.005, 0, 0.985, height_inches / total)
    figure.set_layout_engine("constrained", rect=rect, h_pad=0.08, hspace=0)
    figure.text(0.01, 1 - 0.08 / total, heading, va="top", fontsize=12.5, fontweight="bold")
    if handles:
        figure.legend(
            handles=handles,
            ncols=columns,
            loc="upper left",
            bbox_to_anchor=(0.012, 1 - title_inches / total),
            borderaxespad=0,
            borderpad=0,
            handletextpad=0.4,
        )
    return figure


def scale(
    axes: Axes,
    which: Literal["x", "y"],
    unit: str,
    values: Iterable[float],
    *,
    log: bool | None = None,
    headroom: float = 0.06,
    ticks: int = 5,
) -> None:
    """Fits an axis to `values`: logarithmic if they span decades, else linear and through zero.

    `headroom` is the share of the range to leave free at the upper end.
    """
    axis = axes.xaxis if which == "x" else axes.yaxis
    set_scale = axes.set_xscale if which == "x" else axes.set_yscale
    set_limits = axes.set_xlim if which == "x" else axes.set_ylim
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    positive = next((value for value in ordered if value >= 1e-6), math.inf)
    if log is None:
        log = high > _LOG_FROM_RATIO * positive
    if log and low >= positive:
        span = max(high / low, 4)
        low, high = low / span**0.06, low * span ** (1 + headroom)
        set_scale("log")
        axis.set_major_locator(FixedLocator(_log_ticks(low, high, ticks)))
    elif log and low == 0 and high > positive:
        first = 10.0 ** math.floor(math.log10(positive))
        low, high = -0.2 * first, high * (10 * high / first) ** headroom
        set_scale("symlog", linthresh=first, linscale=0.6)
        decades = _log_ticks(first, high, ticks, [(1,)])
        # On an axis of many decades, the first lies so near to 0 that their labels would collide.
        is_crowded = math.log10(high / first) > ticks + 1
        axis.set_major_locator(FixedLocator([0, *decades[is_crowded:]]))
    else:
        low, high = min(low, 0), max(high, 0)
        span = high - low if high - low > 1e-6 else 1
        low, high = low - 0.04 * span * (low < 0), low + span * (1 + headroom)
        whole = unit in ("calls", "kernels")
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole))
    set_limits(low, high)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value, unit)))
    axis.grid(True)


def scale_around_one(
    axes: Axes, which: Literal["x", "y"], ratios: Iterable[float], *, headroom: float, ticks: int
) -> None:
    """Fits an axis closely to ratios, and rules it at 1, where two things are equal."""
    ordered = sorted([*ratios, 1.0])
    low, high = min(ordered[0], 0.99), max(ordered[-1], 1.01)
    scale(axes, which, "ratio", ordered, log=high > 4 * low, headroom=headroom, ticks=ticks)
    if high <= 4 * low:
        set_limits = axes.set_xlim if which == "x" else axes.set_ylim
        set_limits(low - 0.06 * (high - low), high + 1.2 * headroom * (high - low))
    rule = axes.axvline if which == "x" else axes.axhline
    rule(1, color=style.INK, linewidth=0.9, zorder=1)


def tick_label(value: float, unit: str) -> str:
    """Counts go bare, because their axis's label names them."""
    if value == 0 or unit not in TICK_UNITS:
        return format_setting(value) if abs(value) < 1e9 else f"{value:.3g}"
    return format_setting(value, unit) if abs(value) < 1e15 else f"{value:.3g} {unit}"


def _log_ticks(
    low: float, high: float, most: int, choices: Sequence[Sequence[int]] = _LOG_STEPS
) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in choices:
        ticks = [t for d in decades for step in steps if low <= (t := step * 10.0**d) <= high]
        if len(ticks) <= most + 1:
            return ticks
    return ticks[:: math.ceil(len(ticks) / (most + 1))]


def by_subject(points: Sequence[Point]) -> list[list[Point]]:
    indices = sorted({point.subject.index for point in points})
    return [[point for point in points if point.subject.index == index] for index in indices]


def extent(points: Sequence[Point]) -> list[float]:
    return [end for point in points for end in (point.metric.low, point.metric.high)]


def draw_points(
    axes: Axes,
    points: Sequence[Point],
    *,
    across: bool,
    shift: float = 0,
    aside_points: float = 0,
    line: str = "",
) -> None:
    """Draws one subject's points, their values along x if `across`. A lower bound is hollow.

    A disturbed figure gets a "!".

    `shift` moves the positions. `aside_points` moves the marks sideways, in typographic points,
    so that equal figures do not hide each other.
    """
    subject = points[0].subject
    sideways = ScaledTranslation(aside_points / 72, 0, axes.figure.dpi_scale_trans)

    def plot(places: Sequence[float], values: Sequence[float], **look: Any) -> None:
        x, y = (values, places) if across else (places, values)
        drawn = axes.plot(x, y, color=colour(subject), transform=axes.transData + sideways, **look)
        drawn[0].set_in_layout(False)

    # One line with gaps draws all the intervals.
    ends = [end for point in points for end in (point.metric.low, point.metric.high, math.nan)]
    plot([point.position + shift for point in points for _ in range(3)], ends, linewidth=1.6)
    places = [point.position + shift for point in points]
    values = [point.metric.value for point in points]
    look = {"marker": marker(subject), "markersize": 4.5, "clip_on": False, "linewidth": 1.3}
    plot(places, values, linestyle=line, **look)
    if bounds := [index for index, point in enumerate(points) if point.metric.at_least]:
        plot(places, values, linestyle="", markevery=bounds, markerfacecolor="white", **look)
    for place, point in zip(places, points, strict=True):
        if point.metric.disturbed:
            axes.annotate(
                "!",
                (point.metric.low, place) if across else (place, point.metric.high),
                xytext=(-7, 0) if across else (aside_points, 8),
                textcoords="offset points",
                ha="center",
                va="center",
                fontweight="bold",
                color=colour(subject),
                in_layout=False,
            )
