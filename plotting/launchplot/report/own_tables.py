"""The tables that lead the sections on operations, comparisons and frameworks."""

import math
from collections.abc import Callable, Iterable, Sequence

from launchplot.chart_data.selection import limit_of
from launchplot.chart_data.subjects import Subject
from launchplot.report.answers import COMPARED, comparison_sentences
from launchplot.report.tables import Cell, Table, brief_cell
from launchplot.results import Measurement
from launchplot.results.model import BETTER, WORSE
from launchplot.results.names import BASELINE, FRAMEWORKS, label_of
from launchplot.units import format_metric, format_value

_VERDICT_STYLES = {BETTER: "marked", WORSE: "differs"}


def operation_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    def cells(subject: Subject, row: Measurement) -> list[Cell]:
        finding = subject.pooled.finding("limit", row.name)
        speedup = finding.number("speedup_at_most") if finding else None
        is_close = bool(finding and finding.figures.get("is_close"))
        return [
            Cell(limit_of(subject, row.name) or "–", "in doubt" * is_close, "answer"),
            Cell("–" if speedup is None else f"{format_value(speedup, 'ratio')}×"),
            *(brief_cell(row.metrics.get(k)) for k in ("call", "device", "complete", "waits")),
        ]

    header = ("Limit", "A faster host gains at most", "Host (call)", "Device", "Complete")
    latencies = [name for name in names if name.startswith("latency/")]
    return _by_row(subjects, latencies, ("Operation", *header, "Waits in a call"), cells)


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

    return _by_row(subjects, names, ("Comparison", "Host (call)", "Device", "Complete"), cells)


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
) -> Table:
    rows = [
        [Cell(label_of(row), " ".join(row.notes)), Cell(subject.label), *cells(subject, row)]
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
