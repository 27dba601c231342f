"""The tables that lead the sections on operations, comparisons and frameworks."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from launchplot.chart_data.selection import limit_of
from launchplot.chart_data.subjects import Subject
from launchplot.report.answers import COMPARED, comparison_sentences
from launchplot.report.tables import Cell, Table, brief_cell
from launchplot.results import Measurement
from launchplot.results.model import BETTER, WORSE
from launchplot.results.names import BASELINE, FRAMEWORKS, label_of
from launchplot.results.watched import COUNTS
from launchplot.units import format_metric, format_value

_TIMES = {
    "pace": "Pace in a loop",
    "call": "Host (call)",
    "device": "Device",
    "complete": "Complete",
}
_DETAILS = {
    "launches": "Launches",
    "waits": "Waits",
    "allocations": "Allocations",
    "as_graph": "Device, as a graph (estimate)",
    "as_graph_at_least": "Device, as a graph (at least)",
    "device_cold": "Device, with an empty L2 cache",
    "cycle": "Calls in a cycle",
}
_GAINS = {
    "speedup_at_most": "A faster host gains at most",
    "speedup_without_waits": "Removing its waits gains",
}
_VERDICT_STYLES = {BETTER: "marked", WORSE: "differs"}


def operation_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    def cells(subject: Subject, row: Measurement) -> list[Cell]:
        finding = subject.pooled.finding("limit", row.name)
        gains = (finding.number(key) if finding else None for key in _GAINS)
        is_close = bool(finding and finding.figures.get("is_close"))
        remarks = ("in doubt" * is_close, finding.share if finding else "")
        return [
            *(brief_cell(row.metrics.get(key)) for key in _TIMES),
            Cell(limit_of(subject, row.name) or "–", "; ".join(filter(None, remarks)), "answer"),
            *(Cell("–" if gain is None else f"{format_value(gain, 'ratio')}×") for gain in gains),
        ]

    header = ("Operation", *_TIMES.values(), "Limit", *_GAINS.values())
    return _by_row(subjects, [name for name in names if name.startswith("latency/")], header, cells)


def count_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    """The operations that have a count, or a device time in other conditions."""

    def cells(_: Subject, row: Measurement) -> list[Cell]:
        return [brief_cell(row.metrics.get(key)) for key in _DETAILS]

    having = [n for n in names if any(s.metric(n, key) for s in subjects for key in _DETAILS)]
    table = _by_row(subjects, having, ("Operation", *_DETAILS.values()), cells, notes=False)
    return replace(table, title="In one call")


def comparison_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    def cells(_: Subject, row: Measurement) -> list[Cell]:
        sentences, found = comparison_sentences(row), []
        for key in COMPARED:
            if key not in sentences:
                found.append(Cell("–"))
                continue
            ratio, time = row.metrics[key], key.removesuffix("_ratio")
            sides = {"A": row.metrics.get(BASELINE + time), "B": row.metrics.get(time)}
            details = [f"{side} {format_metric(each)}" for side, each in sides.items() if each]
            if ratio.candidates > 1:
                details.append(f"interval widened for {ratio.candidates} candidates")
            style = _VERDICT_STYLES.get(ratio.verdict, "")
            found.append(Cell(sentences[key], " · ".join(details), style))
        return found

    header = [_TIMES[key.removesuffix("_ratio")] for key in COMPARED]
    return _by_row(subjects, names, ("Comparison", *header), cells)


def compared_count_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    def cells(_: Subject, row: Measurement) -> list[Cell]:
        pairs = ((row.metrics.get(BASELINE + key), row.metrics.get(key)) for key in COUNTS)
        return [
            Cell(
                f"A {format_metric(a)} · B {format_metric(b)}", "", "differs" * (a.value != b.value)
            )
            if a and b
            else Cell("–")
            for a, b in pairs
        ]

    having = [n for n in names if any(s.metric(n, "launches") for s in subjects)]
    header = ("Comparison", *(_DETAILS[key] for key in COUNTS))
    return replace(_by_row(subjects, having, header, cells, notes=False), title="In one call")


def framework_labels(rows: Iterable[Measurement]) -> dict[str, str]:
    """The cheapest first."""
    return {row.name: row.name.removeprefix(FRAMEWORKS) for row in sorted(rows, key=_cost)}


def frameworks_table(subjects: Sequence[Subject]) -> Table:
    """For each GPU, the cheapest first, and last those that were not measured."""
    keys = ("call_ratio", "call", "complete_ratio", "complete", "device")
    rows = []
    for subject in subjects:
        found = {name: row for run in subject.runs for name, row in run.measurements.items()}
        found |= subject.pooled.measurements
        for name, label in framework_labels(found.values()).items():
            row = found[name]
            remark = " ".join(row.notes) if row.metrics else f"{row.status}: {row.reason}"
            first = Cell(label, remark, "alarm" * (row.status == "failed"))
            rows.append(
                [first, Cell(subject.label), *(brief_cell(row.metrics.get(k)) for k in keys)]
            )
    header = ("Call, over an empty launch's", "Call", "Complete, over an empty launch's")
    return _without_idle_columns(("Through", "GPU", *header, "Complete", "Device"), rows, subjects)


def _cost(row: Measurement) -> tuple[float, ...]:
    metrics = (row.metrics.get(key) for key in ("call_ratio", "call"))
    return tuple(metric.value if metric else math.inf for metric in metrics)


def _by_row(
    subjects: Sequence[Subject],
    names: Sequence[str],
    header: Sequence[str],
    cells: Callable[[Subject, Measurement], list[Cell]],
    notes: bool = True,
) -> Table:
    rows = [
        [
            Cell(label_of(row), " ".join(row.notes) * notes),
            Cell(subject.label),
            *cells(subject, row),
        ]
        for name in names
        for subject in subjects
        if (row := subject.pooled.measurements.get(name)) and row.metrics
    ]
    return _without_idle_columns((header[0], "GPU", *header[1:]), rows, subjects)


def _without_idle_columns(
    header: Sequence[str], rows: Sequence[Sequence[Cell]], subjects: Sequence[Subject]
) -> Table:
    """Drops the columns that are empty, and gives a lone GPU's name as the table's title."""
    lone = len(subjects) == 1
    kept = [
        index
        for index in range(len(header))
        if any(row[index].text != "–" for row in rows) and not (lone and index == 1)
    ]
    title = f"On {subjects[0].label}" if lone else ""
    return Table([header[i] for i in kept], [[row[i] for i in kept] for row in rows], title)
