"""A watched program's pace, busy share and queue depth as it ran."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from launchplot.figures import style
from launchplot.figures.frame import framed, scale
from launchplot.results.watched import Period


def draw_over_time(title: str, periods: Sequence[Period]) -> Figure | None:
    if not periods:
        return None
    if paced := [each for each in periods if each.pace_ns is not None]:
        # Start-up may last far longer than the loop, so only its end is shown.
        earliest = paced[0].begin_ns - (periods[-1].end_ns - paced[0].begin_ns) / 4
        periods = [each for each in periods if each.end_ns >= earliest]
    curves: list[tuple[str, str, Sequence[float | None]]] = [
        ("Time for a step", "ns", [each.pace_ns for each in periods]),
        ("Share of the time that the GPU was busy", "", [each.busy_share for each in periods]),
        ("Operations in the queue", "calls", [each.queue_depth for each in periods]),
    ]
    curves = [curve for curve in curves if any(value is not None for value in curve[2])]
    figure = framed(title, 0.5 + 1.35 * len(curves))
    panels = figure.subplots(len(curves), sharex=True, squeeze=False)[:, 0]
    times = [end for each in periods for end in (each.begin_ns, each.end_ns)]
    for axes, (heading, unit, values) in zip(panels, curves, strict=True):
        levels = [math.nan if value is None else value for value in values for _ in range(2)]
        axes.plot(times, levels, color=style.BLUE, linewidth=1.3)
        axes.set_title(heading)
        known = [value for value in values if value is not None]
        scale(axes, "y", unit, known if unit else [1], log=None if unit == "ns" else False, ticks=4)
        if not unit:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        scale(axes, "x", "ns", times, log=False, ticks=8)
        axes.set_xlim(min(times), max(*times, min(times) * 1.001 + 1))
    panels[-1].set_xlabel("time since the program started")
    return figure
