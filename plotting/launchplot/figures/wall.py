"""The cost of each launch call behind a shut gate, up to the wall and past it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import caption, colour, framed, scale
from launchplot.results.model import Metric
from launchplot.units import format_count, format_time

_MOST_VECTOR_POINTS = 3000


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
