"""Distributions as exceedance curves, which give the tail as much room as the bulk."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from launchplot.chart_data.subjects import Subject
from launchplot.figures.frame import colour, framed, marker, scale
from launchplot.results.model import Metric

_Curve = dict[float, float]  # From the share of samples that are slower, to a time.
_LEVELS = {0.5: "median", 0.1: "p90", 0.01: "p99", 1e-3: "p99.9", 1e-4: "p99.99", 1e-5: "p99.999"}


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
