"""Writes a page that needs no other file, and draws its figure.

That shows the outstanding operations over time, above what the host and the GPU were doing.
"""

import base64
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from launchplot import __version__
from launchplot.figures import style
from launchplot.figures.style import save
from launchplot.text import shorten
from launchplot.timeline.causes import Cause
from launchplot.timeline.names import short_kernels
from launchplot.timeline.output.evidence import STYLES, change, share_of
from launchplot.timeline.output.figure_data import (
    BLOCKED,
    LAUNCHING,
    OTHER_CALLS,
    SYNCHRONISING,
    Lanes,
)
from launchplot.timeline.output.report import Report
from launchplot.timeline.output.tables import comparison_table, tables, totals
from launchplot.timeline.output.terminal import LEVELS
from launchplot.timeline.summary.model import Summary
from launchplot.units import format_time

FIGURE = "timeline"
OPEN_ROWS, MOST_ROWS = 12, 200
NAME_WIDTH = 64
COLOURS = {
    LAUNCHING: style.BLUE,
    BLOCKED: style.VERMILION,
    SYNCHRONISING: style.PURPLE,
    OTHER_CALLS: "#B0B0B0",
} | {str(cause): look.colour for cause, look in STYLES.items()}
# The first colours of the palette would read as the states below.
STREAM_COLOURS = (style.INK, style.SKY, style.ORANGE, style.PURPLE, style.GREEN, style.BLUE)
UNITS = ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1.0, "ns"))
CHARACTERS_ACROSS = 140
KEY_COLUMNS = 7
LANE_INCHES, RANGE_INCHES, QUEUE_INCHES = 0.55, 0.24, 2.6


def write_page(report: Report, lanes: Lanes, title: str, directory: Path) -> Path:
    job, diagnosis, comparison = report.job, report.diagnosis, report.comparison
    name = shorten(Path(job.rank.file).name, 60)
    known = diagnosis.limit_certain and diagnosis.limit != Cause.UNKNOWN
    heading = name + f": {diagnosis.verdict}, limited by {diagnosis.limit}" * known
    save(draw(lanes, job.analysis.summary, heading), directory, FIGURE)
    loaders = [
        jinja2.PackageLoader(str(__package__), ""),
        jinja2.PackageLoader("launchplot.report"),
    ]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = environment.get_template("timeline.html").render(
        version=__version__,
        title=title,
        report=report,
        styles=STYLES,
        share_of=share_of,
        format_time=format_time,
        comparison=comparison and (comparison_table(comparison), change(comparison)),
        figure=FIGURE,
        svg=base64.b64encode((directory / f"{FIGURE}.svg").read_bytes()).decode(),
        totals=totals(report),
        tables=tables(report, LEVELS),
        short=lambda rows: short_kernels([row[0] for row in rows], NAME_WIDTH),
        open_rows=OPEN_ROWS,
        most_rows=MOST_ROWS,
    )
    page = directory / "index.html"
    page.write_text(html, encoding="utf-8")
    return page


def draw(lanes: Lanes, summary: Summary, title: str) -> Figure:
    first, last = int(lanes.edges[0]), int(lanes.edges[-1])
    scale, unit = next((step for step in UNITS if last >= 2 * step[0]), UNITS[-1])
    heights = [QUEUE_INCHES, *[LANE_INCHES] * len(lanes.lanes)]
    if lanes.ranges:
        heights.insert(1, RANGE_INCHES * len(lanes.ranges))
    figure = style.new_figure(sum(heights) + 1.6)
    axes = figure.subplots(len(heights), 1, sharex=True, height_ratios=heights)
    axes[0].set_title(title)
    _draw_queues(axes[0], lanes, summary, scale)
    if lanes.ranges:
        _draw_ranges(axes[1], lanes, scale)

    for panel, lane in zip(axes[-len(lanes.lanes) :], lanes.lanes, strict=True):
        floor = np.zeros(len(lanes.edges) - 1)
        for state, share in lane.shares.items():
            if not share.any():
                continue
            top = floor + share
            panel.stairs(top, lanes.edges / scale, baseline=floor, fill=True, color=COLOURS[state])
            floor = top
        panel.set_ylim(0, 1)
        _label_lane(panel, lane.label)

    hidden = f"; {lanes.hidden} streams or lanes not drawn" if lanes.hidden else ""
    margin = 0.005 * (last - first)
    axes[-1].set_xlim((first - margin) / scale, (last + margin) / scale)
    axes[-1].set_xlabel(
        f"time from the first call ({unit}); in the lanes, height is share of the time{hidden}"
    )
    seen = {state for lane in lanes.lanes for state, share in lane.shares.items() if share.any()}
    handles = [Patch(color=colour, label=each) for each, colour in COLOURS.items() if each in seen]
    axes[-1].legend(
        handles=handles,
        ncols=min(len(handles), KEY_COLUMNS),
        columnspacing=1,
        handlelength=1,
        fontsize=9,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.42 / LANE_INCHES),
    )
    return figure


def _draw_queues(panel: Axes, lanes: Lanes, summary: Summary, scale: float) -> None:
    edges = lanes.edges / scale
    for curve, colour in zip(lanes.curves, STREAM_COLOURS, strict=False):
        label = shorten(curve.label, 40)
        panel.stairs(curve.means, edges, fill=True, color=colour, alpha=0.2)
        panel.stairs(curve.peaks, edges, baseline=None, color=colour, lw=0.9, label=label)
    top = max(2, *(int(curve.peaks.max()) for curve in lanes.curves))
    limit = summary.queue_limit
    # A limit far above the peak would flatten the curve.
    if limit and limit <= 4 * top:
        top = max(top, limit)
        panel.axhline(
            limit, color=style.VERMILION, ls="--", lw=1, zorder=0.9, label=f"limit: {limit:,}"
        )
    labels = panel.get_legend_handles_labels()[1]
    # A legend wider than the panel would make the layout squeeze every panel.
    columns = 3 if max(map(len, labels), default=0) <= 25 else 2
    panel.set_ylim(0, top * (1.08 + 0.14 * -(-len(labels) // columns)))
    ticks = MaxNLocator(nbins=6, integer=True, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top)
    panel.set_yticks([tick for tick in ticks if 0 <= tick <= top])
    panel.set_ylabel("outstanding operations\n(line: peak; shade: mean)")
    panel.grid(axis="y")
    panel.legend(loc="upper left", ncols=columns, fontsize=8, borderaxespad=0.1)


def _draw_ranges(panel: Axes, lanes: Lanes, scale: float) -> None:
    for level, bars in enumerate(lanes.ranges):
        extents = [(bar.start / scale, (bar.end - bar.start) / scale) for bar in bars]
        panel.broken_barh(extents, (level, 1), facecolor=style.FAINT, edgecolor="white")
        for bar in bars:
            room = int(CHARACTERS_ACROSS * (bar.end - bar.start) / np.ptp(lanes.edges))
            if room >= min(len(bar.name), 7):
                middle, text = (bar.start + bar.end) / 2 / scale, shorten(bar.name, room)
                panel.text(middle, level + 0.5, text, ha="center", va="center", fontsize=7.5)
    panel.set_ylim(len(lanes.ranges), 0)
    _label_lane(panel, "ranges")


def _label_lane(panel: Axes, label: str) -> None:
    panel.set_yticks([])
    panel.set_ylabel(label, rotation=0, ha="right", va="center")
