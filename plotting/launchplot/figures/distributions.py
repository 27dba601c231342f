"""Distributions: of one run's samples as exceedance curves, and of a figure over many runs."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from launchplot.chart_data.subjects import Distribution, RunFigure, Subject
from launchplot.figures import style
from launchplot.figures.frame import colour, framed, marker, scale
from launchplot.results.model import Metric
from launchplot.text import wrapped

_Curve = dict[float, float]  # From the share of samples that are slower, to a time.
_LEVELS = {0.5: "median", 0.1: "p90", 0.01: "p99", 1e-3: "p99.9", 1e-4: "p99.99", 1e-5: "p99.999"}
_GOLDEN = 0.618034  # Its multiples scatter the dots evenly, and the same way each time.


def draw_tails(subjects: Sequence[Subject]) -> Figure | None:
    panels: dict[str, list[tuple[Subject, _Curve]]] = {}
    for key in ("call", "start", "complete"):
        for subject in subjects:
            metric = subject.median_run.trusted("latency/kernel", key)
            if metric and metric.unit == "ns" and len(curve := _curve(metric)) > 1:
                panels.setdefault(key, []).append((subject, curve))
    if not panels:
        return None
    drawn = [entry for entries in panels.values() for entry in entries]
    rarest = min(min(curve) for _, curve in drawn)
    figure = framed("The tails of an empty kernel's launch", 3.0, [each for each, _ in drawn])
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (key, entries) in zip(row, panels.items(), strict=True):
        scale(
            axes, "x", "ns", [t for _, curve in entries for t in curve.values()], log=True, ticks=4
        )
        axes.set_yscale("log")
        axes.set_title(key)
        axes.set_xlabel("time")
        axes.grid(True, axis="y")
        for subject, curve in entries:
            # Between p99 and the slowest sample nothing is known, so that stretch is dotted.
            known = [share for share in curve if share >= 0.01]
            marked = [share for share in curve if share in _LEVELS or share == min(curve)]
            for shares, line in ((known, "-"), (list(curve)[len(known) - 1 :], ":"), (marked, "")):
                times = [curve[share] for share in shares]
                mark = "" if line else marker(subject)
                axes.plot(times, shares, color=colour(subject), linestyle=line, marker=mark)
    levels = [share for share in _LEVELS if share >= rarest]
    row[0].set_yticks(levels, [f"{share * 100:g}% ({_LEVELS[share]})" for share in levels])
    row[0].minorticks_off()
    row[0].set_ylim(rarest / 1.6, 1.25)
    row[0].set_ylabel("share of launches that are slower")
    return figure


def _curve(metric: Metric) -> _Curve:
    if metric.quantiles and "p99" in metric.tails:
        curve = {(100 - percent) / 100: metric.quantiles[percent] for percent in range(100)}
    else:
        curve = {0.5: metric.value}
        curve |= {
            share: metric.tails[name] for share, name in _LEVELS.items() if name in metric.tails
        }
    if metric.max is not None and metric.samples and metric.samples > 100:
        curve[1 / math.floor(metric.samples)] = metric.max
    return curve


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
