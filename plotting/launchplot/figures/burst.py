"""Bursts of launches: call by call up to the queue's wall, and whole beside their prediction."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from launchplot.chart_data.selection import BurstSeries, Point, Wall, burst_series_of
from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import caption, colour, draw_points, framed, scale
from launchplot.figures.panels import mark_positions
from launchplot.prediction import Burst, constants_or_none, measured_bursts, predicted_ns
from launchplot.results.model import Metric
from launchplot.units import format_count, format_setting, format_time

_MOST_POINTS = 4000
_MOST_LENGTHS = 6
_MOST_VECTOR_POINTS = 3000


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


def draw_prediction(subjects: Sequence[Subject]) -> Figure | None:
    found = [(each, bursts) for each in subjects if (bursts := measured_bursts(each.pooled))]
    if not found:
        return None
    everything = [burst for _, bursts in found for burst in bursts]
    lengths = sorted({burst.kernel_ns for burst in everything})[:_MOST_LENGTHS]
    everything = [burst for burst in everything if burst.kernel_ns in lengths]
    keys = [key for key in ("returned", "complete") if any(b.metric == key for b in everything)]
    predicted = any(constants_or_none(subject.pooled) for subject, _ in found)
    figure = framed(
        "Bursts, measured" + (" and predicted" if predicted else ""),
        0.7 + 1.9 * len(keys),
        [subject for subject, _ in found],
        [Line2D([], [], color=style.GREY, linewidth=1.1, label="predicted")] * predicted,
    )
    grid = figure.subplots(len(keys), len(lengths), sharex=True, sharey=True, squeeze=False)
    times = [end for burst in everything for end in (burst.measured.low, burst.measured.high)]
    scale(grid[0, 0], "y", "ns", times, log=True)
    mark_positions(grid[0, 0], [burst.launches for burst in everything], "", 125 // len(lengths))
    for row, key in zip(grid, keys, strict=True):
        row[0].set_ylabel(key, fontweight="bold")
        for axes, length in zip(row, lengths, strict=True):
            axes.grid(True, axis="y")
            for subject, bursts in found:
                if own := [b for b in bursts if (b.metric, b.kernel_ns) == (key, length)]:
                    _draw_subject(axes, subject, own)
    for top, bottom, length in zip(grid[0], grid[-1], lengths, strict=True):
        top.set_title(f"{format_setting(length, 'ns')} kernels" if length else "empty kernels")
        bottom.set_xlabel("launches")
    return figure


def _draw_subject(axes: Axes, subject: Subject, bursts: Sequence[Burst]) -> None:
    draw_points(axes, [Point(subject, b.launches, b.measured) for b in bursts], across=False)
    if constants := constants_or_none(subject.pooled):
        most = max(burst.launches for burst in bursts)
        counts = sorted({round(count) for count in np.geomspace(1, most, 120)})
        times = [predicted_ns(constants, n, bursts[0].kernel_ns, bursts[0].metric) for n in counts]
        axes.plot(counts, times, color=colour(subject), linewidth=1.1)


def draw_wall(subjects: Sequence[Subject]) -> Figure | None:
    found = [
        (subject, row.series["call"], row.metrics.get("depth"))
        for subject in subjects
        if (row := subject.median_run.measurements.get("depth/kernel"))
        if row.series.get("call") and not row.disturbed
    ]
    if not found:
        return None
    figure = framed("Each launch call while the device is held", 0.3 + 2.3 * len(found))
    times = [end for _, calls, _ in found for end in (min(calls), max(calls))]
    longest = max(len(calls) for _, calls, _ in found)
    panels = figure.subplots(len(found), squeeze=False)[:, 0]
    for axes, (subject, calls, depth) in zip(panels, found, strict=True):
        scale(axes, "x", "calls", [longest], headroom=0.01, ticks=10)
        scale(axes, "y", "ns", times, log=True, headroom=0.12)
        axes.plot(
            np.arange(1, len(calls) + 1),
            np.asarray(calls),
            ".",
            color=colour(subject),
            markersize=3,
            rasterized=len(calls) > _MOST_VECTOR_POINTS,
        )
        axes.set_title(caption(subject, one_run=True))
        axes.set_ylabel("time in the call")
        if depth:
            _annotate(axes, calls, depth, colour(subject))
    panels[-1].set_xlabel("launch number")
    return figure


def _annotate(axes: Axes, calls: Sequence[float], depth: Metric, ink: str) -> None:
    if depth.at_least:
        axes.text(0.01, 0.95, "No call blocked.", transform=axes.transAxes, va="top")
        return
    # The series is one trial, whose count can differ a little from the median of all.
    blocked = int(np.argmax(np.asarray(calls)))
    if not depth.low <= blocked <= depth.high:
        blocked = round(depth.value)
    if not 0 < blocked < len(calls) or calls[blocked] < 10 * np.median(calls[:blocked]):
        return
    axes.axvspan(blocked + 1, len(calls), color="#F0F0F0", linewidth=0, zorder=0)
    axes.axvline(blocked + 1, color=style.INK, linewidth=1, zorder=1)
    axes.plot(blocked + 1, calls[blocked], "o", color=ink, markersize=7)
    on_left = blocked > 0.4 * axes.get_xlim()[1]
    axes.annotate(
        f"{format_count(blocked)} calls return at once, at a median of "
        f"{format_time(float(np.median(calls[:blocked])))}.\n"
        f"Call {format_count(blocked + 1)} blocks until the gate is opened.",
        (blocked + 1, calls[blocked]),
        xytext=(-10 if on_left else 10, 4),
        textcoords="offset points",
        ha="right" if on_left else "left",
        va="top",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5},
        in_layout=False,
    )
