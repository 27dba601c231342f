"""The measured bursts, with the prediction drawn over them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from launchplot.chart_data.selection import Point
from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import colour, draw_points, framed, scale
from launchplot.figures.sweeps import mark_positions
from launchplot.prediction import Burst, constants_or_none, measured_bursts, predicted_ns
from launchplot.units import format_setting

_MOST_LENGTHS = 6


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
