"""One launch on a time line, the host above the device."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from launchplot.chart_data.subjects import Subject
from launchplot.figures import style
from launchplot.figures.frame import caption, colour, framed, scale
from launchplot.results.model import Metric
from launchplot.units import format_time

_PARTS = ("call", "start", "run", "notice", "complete")
_HOST, _DEVICE, _SPANS = 2.0, 1.0, 0.05
_BAR = 0.56


def draw_launch(subjects: Sequence[Subject], name: str, title: str) -> Figure | None:
    found = [(each, parts) for each in subjects if (parts := _parts(each, name))]
    if not found:
        return None
    figure = framed(title, 0.3 + 2.05 * len(found))
    times = [time for _, parts in found for time in _times(parts)]
    panels = figure.subplots(len(found), squeeze=False)[:, 0]
    for axes, (subject, parts) in zip(panels, found, strict=True):
        # One scale makes the GPUs comparable, unless it would leave no room for the labels.
        shown = times if max(times) < 2 * parts["complete"].value else _times(parts)
        scale(axes, "x", "ns", shown, log=False, headroom=0.03, ticks=10)
        axes.set_ylim(-0.3, 3.15)
        axes.set_title(caption(subject))
        axes.tick_params(axis="y", length=0)
        axes.set_yticks([_HOST], ["host"], fontweight="bold")
        _draw_host(axes, parts["call"], parts["complete"], colour(subject))
        if "start" in parts and "run" in parts:
            axes.set_yticks([_HOST, _DEVICE], ["host", "device"], fontweight="bold")
            _draw_device(axes, parts, colour(subject))
        else:
            axes.set_ylim(1.4, 3.15)
    panels[-1].set_xlabel("time since the launch call began")
    return figure


def _parts(subject: Subject, name: str) -> dict[str, Metric]:
    found = {key: subject.pooled.trusted(name, key) for key in _PARTS}
    parts = {key: metric for key, metric in found.items() if metric and metric.unit == "ns"}
    return parts if "call" in parts and "complete" in parts else {}


def _times(parts: Mapping[str, Metric]) -> list[float]:
    on_device = sum(parts[key].value for key in ("start", "run", "notice") if key in parts)
    return [on_device, *(end for part in parts.values() for end in (part.low, part.high))]


def _draw_host(axes: Axes, call: Metric, complete: Metric, ink: str) -> None:
    waiting = complete.value - call.value
    axes.barh(_HOST, call.value, _BAR, color=ink)
    axes.barh(_HOST, waiting, _BAR, left=call.value, color=ink, alpha=0.16, linewidth=0)
    _write_inside(axes, 0, call.value, _HOST, "in the launch call", "white")
    _write_inside(axes, call.value, complete.value, _HOST, "free to work; here it waits", style.INK)
    # Each label ends at its mark, so the two meet only when the marks do.
    close = waiting < 0.24 * _width(axes)
    for label, metric, lift in (("call", call, 0.0), ("complete", complete, 0.36 * close)):
        _draw_interval(axes, metric, _HOST)
        align = "right" if metric.value > 0.12 * _width(axes) else "left"
        words = f"{label} {format_time(metric.value)}"
        height = _HOST + 0.36 + lift
        axes.text(
            metric.value, height, words, ha=align, va="bottom", weight="bold", in_layout=False
        )


def _draw_device(axes: Axes, parts: Mapping[str, Metric], ink: str) -> None:
    start, run = parts["start"], parts["run"]
    end = start.value + run.value
    axes.barh(_DEVICE, run.value, _BAR, left=start.value, color=ink, edgecolor=ink, linewidth=2)
    _draw_interval(axes, start, _DEVICE)
    words = f"run {format_time(run.value)}"
    if not _write_inside(axes, start.value, end, _DEVICE, words, "white"):
        beside = max(end, start.high) + 0.012 * _width(axes)
        axes.text(beside, _DEVICE, words, va="center", in_layout=False)
    margin = f" ± {format_time(start.uncertainty)}" if start.uncertainty else ""
    taken = _draw_span(axes, 0, start.value, f"start {format_time(start.value)}{margin}", 0)
    if notice := parts.get("notice"):
        _draw_span(axes, end, end + notice.value, f"notice {format_time(notice.value)}", taken)


def _draw_interval(axes: Axes, metric: Metric, height: float) -> None:
    ends = [metric.low, metric.high]
    axes.plot(ends, [height] * 2, color=style.INK, linewidth=1.2, marker="|", markersize=7)


def _draw_span(axes: Axes, begin: float, end: float, words: str, leftmost: float) -> float:
    """Centres the words, but not left of `leftmost`. Gives the time at which they end."""
    axes.plot([begin, end], [_SPANS] * 2, color=style.GREY, linewidth=1, marker="|", markersize=8)
    half = _room_for(axes, words) / 2
    centre = max((begin + end) / 2, leftmost + half)
    axes.text(centre, _SPANS + 0.12, words, ha="center", va="bottom", in_layout=False)
    return centre + half


def _write_inside(axes: Axes, begin: float, end: float, y: float, words: str, ink: str) -> bool:
    """Whether the words fitted."""
    fits = end - begin > _room_for(axes, words) + 0.03 * _width(axes)
    if fits:
        axes.text((begin + end) / 2, y, words, ha="center", va="center_baseline", color=ink)
    return fits


def _room_for(axes: Axes, words: str) -> float:
    return 0.0085 * (len(words) + 1) * _width(axes)


def _width(axes: Axes) -> float:
    low, high = axes.get_xlim()
    return high - low
