"""Each GPU model's distribution over many runs, with the outlying machines named."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from launchplot.chart_data.fleet import Distribution, RunFigure
from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import colour, framed, marker, scale
from launchplot.text import wrapped

_GOLDEN = 0.618034  # Its multiples scatter the dots evenly, and the same way each time.


def draw_fleet(
    heading: str, distributions: Sequence[Distribution], subjects: Sequence[Subject]
) -> Figure:
    titles = list(dict.fromkeys(each.title for each in distributions))
    shown = {each.subject.index for each in distributions}
    keyed = [subject for subject in subjects if subject.index in shown]
    figure = framed(heading, 0.3 + (0.55 + 0.45 * len(shown)) * len(titles), keyed)
    panels = figure.subplots(len(titles), squeeze=False)[:, 0]
    for axes, title in zip(panels, titles, strict=True):
        own = [distribution for distribution in distributions if distribution.title == title]
        values = [run.metric.value for distribution in own for run in distribution.figures]
        scale(axes, "x", own[0].unit, values, headroom=0.1, ticks=8)
        axes.set_title(wrapped(title if own[0].unit == "ns" else f"{title}, in {own[0].unit}", 70))
        axes.set_yticks(range(len(own)), [wrapped(s.subject.pooled.gpu.name, 32) for s in own])
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(own) - 0.55, -0.7)
        for row, distribution in enumerate(own):
            _draw_distribution(axes, distribution, row)
    return figure


def _draw_distribution(axes: Axes, distribution: Distribution, row: int) -> None:
    ink, shape = colour(distribution.subject), marker(distribution.subject)
    usual = [run.metric.value for run in distribution.figures if not run.outlying]
    heights = row + 0.44 * (np.arange(len(usual)) * _GOLDEN % 1 - 0.5) * (len(usual) > 1)
    axes.plot(usual, heights, shape, color=ink, markersize=3.5, alpha=0.6, markeredgewidth=0)
    axes.vlines(
        distribution.median, row - 0.32, row + 0.32, color=style.INK, linewidth=1.5, zorder=3
    )
    outlying = [run for run in distribution.figures if run.outlying]
    outlying.sort(key=lambda run: -abs(run.metric.value - distribution.median))
    to_share = axes.transScale + axes.transLimits
    # Marks too close for a name each share the farthest one's. The page's table names them all.
    clusters: dict[float, list[RunFigure]] = {}
    for run in outlying:
        at = (run.metric.value, row)
        axes.plot(*at, shape, color=ink, markeredgecolor=style.INK, markersize=6.5)
        share = float(to_share.transform(at)[0])
        near = next((other for other in clusters if abs(share - other) < 0.22), share)
        clusters.setdefault(near, []).append(run)
    for share, (first, *others) in clusters.items():
        name = wrapped(first.machine, 40) + (f" +{len(others)}" if others else "")
        at = (first.metric.value, row)
        align = "left" if share < 0.15 else "right" if share > 0.85 else "center"
        axes.annotate(name, at, (0, 6), textcoords="offset points", ha=align, fontsize=8)
