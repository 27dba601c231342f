"""Return against completion through one long burst."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from launchplot.chart_data.burst import BurstSeries, Wall, burst_series_of
from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import caption, colour, framed, scale
from launchplot.units import format_count, format_time

_MOST_POINTS = 4000


def draw_burst(subjects: Sequence[Subject]) -> Figure | None:
    found = [(each, series) for each in subjects if (series := burst_series_of(each.median_run))]
    if not found:
        return None
    ink = colour(found[0][0]) if len(found) == 1 else style.GREY
    key = [
        Line2D([], [], color=ink, linewidth=2.4, label="returned to the host"),
        Line2D([], [], color=style.INK, linestyle="--", label="complete on the device"),
        Patch(color=ink, alpha=0.15, linewidth=0, label="outstanding: queued or running"),
    ]
    walls = all(series.wall for _, series in found)
    title = "The host runs ahead, then hits the wall" if walls else "One burst, launch by launch"
    figure = framed(title, 0.9 + 3.3 * len(found), extra=key)
    ends = [float(max(t.completed_ns.max(), t.returned_ns.max())) for _, t in found]
    panels = figure.subplots(len(found), squeeze=False)[:, 0]
    for axes, (subject, series), end in zip(panels, found, ends, strict=True):
        count = len(series.returned_ns)
        shown = max(ends) if max(ends) < 1.15 * end else end
        scale(axes, "x", "ns", [shown], log=False, headroom=0.02, ticks=8)
        scale(axes, "y", "calls", [count], headroom=0.17, ticks=8)
        length = "" if series.kernel_ns is None else f" of {format_time(series.kernel_ns)}"
        axes.set_title(
            f"{caption(subject, one_run=True)}  ·  {format_count(count)} kernels{length}"
        )
        axes.set_ylabel("launches")
        _draw_curves(axes, series, colour(subject))
        if series.wall:
            _explain(axes, series, series.wall, colour(subject))
    panels[-1].set_xlabel("time since the first launch call")
    return figure


def _draw_curves(axes: Axes, series: BurstSeries, ink: str) -> None:
    count = len(series.returned_ns)
    picks = np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
    returned, completed, launches = series.returned_ns[picks], series.completed_ns[picks], picks + 1
    outline = (
        np.concatenate([returned, completed[::-1]]),
        np.concatenate([launches, launches[::-1]]),
    )
    axes.fill(*outline, color=ink, alpha=0.15, linewidth=0)
    axes.plot(returned, launches, color=ink, linewidth=2.4)
    axes.plot(completed, launches, color=style.INK, linewidth=1.4, linestyle="--")
    axes.plot(returned[-1], count, "o", color=ink)
    axes.plot(completed[-1], count, "o", color=style.INK)
    back, done = float(returned[-1]), float(completed[-1])
    if done - back > 0.18 * done:
        _write(
            axes, f"host has control back\nat {format_time(back)}", (back, count), (-4, 5), "right"
        )
        _write(axes, f"device is done\nat {format_time(done)}", (done, count), (4, 5), "right")
    else:
        words = (
            f"host has control back at {format_time(back)}\ndevice is done at {format_time(done)}"
        )
        _write(axes, words, (done, count), (4, 5), "right")


def _explain(axes: Axes, series: BurstSeries, wall: Wall, ink: str) -> None:
    count = len(series.returned_ns)
    axes.plot(wall.time_ns, wall.launch, "o", color="white", mec=ink, mew=2, markersize=8)
    axes.annotate(
        f"The wall, near launch {format_count(wall.launch)}: the queue is full.\n"
        f"Up to here a call takes {format_time(wall.pace_before_ns)} on average.\n"
        f"From here on it takes {format_time(wall.pace_after_ns)}:\n"
        "the host waits for the device.",
        (wall.time_ns, wall.launch),
        xytext=(0.015, 0.96),
        textcoords="axes fraction",
        va="top",
        linespacing=1.35,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 2},
        arrowprops={"arrowstyle": "-", "color": style.GREY, "relpos": (0.2, 0), "shrinkB": 6},
        in_layout=False,
    )
    middle = (wall.launch + count) // 2
    time = float(series.returned_ns[middle])
    finished = int((series.completed_ns <= time).sum())
    arrow = {"arrowstyle": "<->", "color": style.INK, "shrinkA": 1, "shrinkB": 1}
    axes.annotate("", (time, middle + 1), (time, finished), arrowprops=arrow, in_layout=False)
    height = 0.6 * middle + 0.4 * finished
    _write(axes, f"{format_count(wall.outstanding)} outstanding", (time, height), (6, 0), "left")


def _write(
    axes: Axes, words: str, at: tuple[float, float], offset: tuple[float, float], align: str
) -> None:
    axes.annotate(
        words, at, offset, textcoords="offset points", ha=align, va="bottom", in_layout=False
    )
