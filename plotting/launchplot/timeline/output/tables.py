"""The tables that the terminal and the page share. The first column of each holds names."""

from dataclasses import dataclass, field

import numpy as np

from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import PROFILER_STEP
from launchplot.timeline.output.evidence import percent
from launchplot.timeline.output.report import Report
from launchplot.timeline.summary.diagnosis import Comparison
from launchplot.timeline.summary.model import Costs, PlaceRow, RankRow, Site, StreamRow, Summary
from launchplot.units import format_number, format_time

COST_TITLES = ("call", "wait", "run", "all runs", "peak", "blocked", "lost", "sync", "idle")
OUTSIDE = "(outside all of them)"
SERIES_WIDTH = 20


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    below: list[list[str]] = field(default_factory=list)  # more lines for each name
    kernels: bool = False
    optional: tuple[str, ...] = ()  # the columns to drop, in this order, where room is short


def tables(report: Report, levels: str) -> list[Table]:
    """`levels` are the characters that draw a small chart, from empty to full."""
    summary, places = report.job.summary, report.job.summary.places
    every = [
        _ranks(report.job.ranks if len(report.job.ranks) > 1 else [], report.job.straggler),
        _sites("Where the host waits", "waiting", summary.wait_sites),
        _sites("Where the host allocates and frees", "taking", summary.allocation_sites),
        _places("operator", places.operators),
        _places("module", places.modules),
        _places("range", places.ranges),
        _times(summary),
        Table(
            "Queues",
            ("stream", "operations", "peak", "mean", "blocked", "over the span"),
            [_stream(row, levels) for row in summary.streams],
        ),
        Table(
            "Ranges, with what is inside them (call, wait and run are medians)",
            ("range", "times", "open", "operations", *COST_TITLES),
            [
                (
                    row.name,
                    f"{row.instances:,}",
                    format_time(row.host_ns),
                    f"{row.operations:,}",
                    *_costs(row),
                )
                for row in summary.by_range
            ],
            optional=("call", "wait", "run", "blocked"),
        ),
        Table(
            "Kernels and copies (call, wait and run are medians)",
            ("kernel", "runs", *COST_TITLES),
            [
                (row.name, f"{row.run.count if row.run else 0:,}", *_costs(row))
                for row in summary.by_kernel
            ],
            kernels=True,
            optional=("blocked", "peak"),
        ),
    ]
    return [table for table in every if table.rows]


def comparison_table(comparison: Comparison) -> Table:
    pairs = [(str(cause), comparison.before[cause], comparison.after[cause]) for cause in Cause]
    pairs.append(("all", sum(comparison.before.values()), sum(comparison.after.values())))
    return Table(
        f"Before and after, for {'a step' if comparison.per == 'step' else 'the span'}, as traced",
        ("cause", "before", "after", "change"),
        [
            (name, _time(old), _time(new), "+" * (new > old) + _time(new - old))
            for name, old, new in pairs
            if old or new
        ],
    )


def totals(report: Report) -> list[tuple[str, str]]:
    summary, job = report.job.summary, report.job
    limit = "not known" if summary.blocked_calls else "not reached, so not known"
    if summary.queue_limit:
        source = "measured depth + 1" if summary.queue_limit_source == "against" else "inferred"
        limit = f"{summary.queue_limit:,} ({source})"
    blocked = f"{summary.blocked_calls:,}, losing {format_time(summary.blocked_ns)}"
    if summary.driver_full_records:
        blocked += f" (by the driver's records; {summary.inferred_blocked_calls:,} by their times)"
    gpus = sorted({rank.name for rank in job.ranks if rank.name})
    steps = summary.steps
    span = format_time(summary.span_ns)
    if steps:
        each = format_time(sum(steps.account.values()))
        span += f"; {format_number(steps.count)} × {steps.name}, {each} each"
    return [
        ("Trace", ", ".join([summary.format, *gpus[:3]]) + " and others" * (len(gpus) > 3)),
        ("Span", span),
        ("Kernels", f"{summary.kernels:,}"),
        ("Copies, memsets", f"{summary.copies:,}, {summary.memsets:,}"),
        ("Graph launches", f"{summary.graph_launches:,}"),
        ("Peak outstanding", f"{summary.peak_outstanding:,}"),
        ("Queue limit", limit),
        ("Blocked calls", blocked),
        ("Synchronising calls", f"{summary.sync_calls:,}, taking {format_time(summary.sync_ns)}"),
    ]


def _ranks(ranks: list[RankRow], straggler: int | None) -> Table:
    return Table(
        "Ranks",
        ("rank", "GPU", "span", "busy", "idle", "collectives", "limit"),
        [
            (
                str(row.rank) + " (straggler)" * (row.rank == straggler) + f" {row.host}".rstrip(),
                str(row.device),
                format_time(row.span_ns),
                percent(row.busy_ns, row.span_ns),
                percent(row.idle_ns, row.span_ns),
                _time(row.collective_ns),
                str(row.limit),
            )
            for row in sorted(ranks, key=lambda row: row.rank != straggler)
        ],
    )


def _sites(title: str, time: str, sites: list[Site]) -> Table:
    def place(site: Site) -> list[str]:
        parts = (("under", site.operator), ("in", site.frame))
        own = " ".join(f"{word} {name}" for word, name in parts if name)
        return [own] * bool(own) + [f"through {site.origin}"] * bool(site.origin)

    return Table(
        title,
        ("call", "count", time, "GPU idle"),
        [
            (each.call, f"{each.count:,}", format_time(each.ns), _time(each.idle_ns))
            for each in sites
        ],
        below=[place(site) for site in sites],
    )


def _places(kind: str, rows: list[PlaceRow]) -> Table:
    if all(row.name in (PROFILER_STEP, None) for row in rows):
        rows = []
    return Table(
        f"Launches and idle time by {kind}, each counted once",
        (kind, "launches", "GPU idle"),
        [(row.name or OUTSIDE, f"{row.launches:,}", _time(row.idle_ns)) for row in rows],
    )


def _times(summary: Summary) -> Table:
    rows = []
    for name, each in (("call", summary.call), ("wait", summary.wait), ("run", summary.run)):
        if each:
            figures = (each.median_ns, each.p99_ns, each.max_ns, each.total_ns)
            rows.append((name, f"{each.count:,}", *map(format_time, figures)))
    title = "An operation's call, its wait in the queue, and its run"
    return Table(title, ("time", "count", "median", "p99", "max", "total"), rows)


def _stream(row: StreamRow, levels: str) -> tuple[str, ...]:
    peaks = np.reshape(row.outstanding, (SERIES_WIDTH, -1)).max(axis=1)
    heights = np.ceil(peaks * (len(levels) - 1) / max(peaks.max(), 1)).astype(int)
    return (
        row.label,
        f"{row.operations:,}",
        f"{row.peak_outstanding:,}",
        format_number(round(row.mean_outstanding, 3)),
        f"{row.blocked_calls:,}",
        "|" + "".join(levels[height] for height in heights) + "|",
    )


def _costs(costs: Costs) -> list[str]:
    medians = [each.median_ns if each else None for each in (costs.call, costs.wait, costs.run)]
    return [
        *("-" if median is None else format_time(median) for median in medians),
        format_time(costs.run.total_ns) if costs.run else "-",
        f"{costs.peak_outstanding:,}",
        f"{costs.blocked_calls:,}",
        *map(_time, (costs.blocked_ns, costs.sync_ns, costs.device_idle_ns)),
    ]


def _time(ns: int) -> str:
    return format_time(ns) if ns else "0"
