"""The charts of a user's operations and comparisons."""

from collections.abc import Sequence
from dataclasses import replace

from launchplot.chart_data.selection import (
    Panel,
    Sweep,
    limits_along,
    sweeps_among,
    units_of,
)
from launchplot.chart_data.subjects import Subject
from launchplot.report.charts import (
    Chart,
    by_stem_and_axis,
    curve_charts,
    dot_charts,
    outside,
    panel_of,
)
from launchplot.results import Measurement
from launchplot.results.names import BASELINE, short_name

_TIMES = {"pace": "pace, in a loop", "call": "host (call)", "device": "device"}
_AGAINST_EMPTY = {"call_ratio": "call", "complete_ratio": "complete"}
_B_OVER_A = {
    "pace_ratio": "pace",
    "call_ratio": "call",
    "device_ratio": "device",
    "complete_ratio": "complete",
}

_PACE_CAPTION = "The pace is a call's mean time in a loop. "
_TIMES_CAPTION = (
    "The host's time is spent inside the call. The device's is what one call keeps it busy for "
    "when the host is never late."
)
_LIMIT_CAPTION = " The limit passes from one to the other somewhere in a shaded stretch."
_EVENTS_CAPTION = (
    "The host's time is spent inside the call. events_net is one call's length on the device, "
    "from a pair of events."
)
_PAIRS_CAPTION = "Below 1, B is faster. A and B took turns, so drift cancels."


def operation_charts(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Chart]:
    latencies, depths, bursts = (
        [row for row in rows if row.family == family] for family in ("latency", "depth", "burst")
    )
    return [
        *_latency_charts(subjects, latencies),
        *_depth_charts(subjects, depths),
        *_burst_charts(subjects, bursts),
    ]


def comparison_charts(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Chart]:
    sweeps = [sweep for sweep in sweeps_among(rows) if sweep.axis != "candidate"]
    title = "B's time over A's, in each comparison"
    charts = dot_charts(subjects, title, outside(sweeps, rows), _B_OVER_A, _PAIRS_CAPTION)
    for (stem, axis), group in by_stem_and_axis(sweeps).items():
        ratios = [panel_of(subjects, sweep, _B_OVER_A, "B over A") for sweep in group]
        times = [_side_panel(subjects, sweep, side) for sweep in group for side in "AB"]
        name = short_name(stem)
        charts += curve_charts(f"{name}: B's time over A's, by {axis}", ratios, _PAIRS_CAPTION)
        charts += curve_charts(f"{name}: the times of A and B, by {axis}", times, _TIMES_CAPTION)
    return charts


def _side_panel(subjects: Sequence[Subject], sweep: Sweep, side: str) -> Panel:
    prefix = BASELINE if side == "A" else ""
    measured = units_of(subjects, list(sweep.positions))
    curves = {prefix + key: title for key, title in _TIMES.items() if key in measured}
    panel = panel_of(subjects, sweep, curves, "time for one call")
    return replace(
        panel,
        title=", ".join(filter(None, (side, panel.title))),
        log=True,
        one_scale=True,
    )


def _caption(panels: Sequence[Panel], times: str) -> str:
    turns = any(len(limits.stretches) > 1 for panel in panels for limits in panel.limits)
    return times + _LIMIT_CAPTION * turns


def _latency_charts(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Chart]:
    sweeps = sweeps_among(rows)
    single = outside(sweeps, rows)
    measured = units_of(subjects, [row.name for row in rows])
    times = {key: title for key, title in _TIMES.items() if key in measured}
    caption = _PACE_CAPTION * ("pace" in measured) + _TIMES_CAPTION
    if "device" not in measured and "events_net" in measured:  # From launchbench 0.1.
        times, caption = (
            {"call": "host (call)", "events_net": "device (events_net)"},
            _EVENTS_CAPTION,
        )
    charts = [
        *dot_charts(
            subjects,
            "Each operation's times",
            single,
            {**times, "complete": "complete"},
            caption,
            one_scale=True,
        ),
        *dot_charts(
            subjects,
            "Each operation's time over an empty launch's",
            single,
            _AGAINST_EMPTY,
            "Each took turns with the launch of an empty kernel, so the host's drift cancels.",
        ),
    ]
    for (stem, axis), group in by_stem_and_axis(sweeps).items():
        panels = [
            replace(
                panel_of(subjects, sweep, times, "time for one call"),
                log=True,
                limits=limits_along(subjects, sweep),
            )
            for sweep in group
        ]
        title = f"{short_name(stem)}: the host's and the device's time, by {axis}"
        charts += curve_charts(title, panels, _caption(panels, caption))
    return charts


def _depth_charts(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Chart]:
    sweeps = sweeps_among(rows)
    caption = "A hollow mark is a lower bound. A depth of 0 means that the first call blocks."
    columns = {"depth": "calls that return before one blocks"}
    charts = dot_charts(subjects, "Each operation's depth", outside(sweeps, rows), columns, caption)
    for (stem, axis), group in by_stem_and_axis(sweeps).items():
        panels = [panel_of(subjects, sweep, columns, "depth (calls)") for sweep in group]
        charts += curve_charts(f"{short_name(stem)}: depth, by {axis}", panels, caption)
    return charts


def _burst_charts(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Chart]:
    sweeps = [sweep for sweep in sweeps_among(rows) if sweep.axis == "launches"]
    curves = {"complete": "complete", "returned": "returned"}
    panels = []
    for sweep in sweeps:
        panel = panel_of(subjects, sweep, curves, "time")
        title = ", ".join(filter(None, (short_name(sweep.stem), panel.title)))
        panels.append(replace(panel, title=title, x_label="calls", log=True))
    caption = "When the last of so many calls in a row has returned, and when its work is done."
    return [
        *curve_charts("Bursts of each operation", panels, caption),
        *dot_charts(subjects, "Bursts of one size", outside(sweeps, rows), curves, caption),
    ]
