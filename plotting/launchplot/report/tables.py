"""The report's tables, as rows of plain text for the template to escape."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from launchplot.chart_data.subjects import Distribution, Subject
from launchplot.prediction import (
    SHORTEST_CHECKED_BURST,
    accuracy,
    constants_or_none,
    measured_bursts,
)
from launchplot.results.machine import facts_of
from launchplot.results.model import Metric
from launchplot.text import some_of
from launchplot.units import (
    COUNT_UNITS,
    format_interval,
    format_metric,
    format_value,
    resolving_digits,
)

_WAYS_HEADER = (
    "Mechanism",
    "The host's time for each kernel",
    "From kernel to kernel on the GPU",
    "Set-up, once",
    "Needs",
)


@dataclass(frozen=True)
class Bar:
    name: str
    colour: str
    share: float = 0  # Of its cell's width.


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""  # A second line.
    style: str = ""  # A class in the style sheet.
    hint: str = ""  # Shown under the pointer.
    bars: Sequence[Bar] = ()


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    folded: bool = False
    note: str = ""  # A line above it.
    key: Sequence[Bar] = ()  # To the colours of its bars.


def metric_table(subjects: Sequence[Subject], names: Sequence[str], folded: bool = True) -> Table:
    rows = []
    for name in names:
        found = [row for each in subjects if (row := each.pooled.measurements.get(name))]
        metrics = {key: metric for row in found for key, metric in row.metrics.items()}
        notes = " ".join(dict.fromkeys(note for row in found for note in row.notes))
        for index, (key, metric) in enumerate(metrics.items()):
            first = Cell("") if index else Cell(name, notes, "name")
            figures = [_figure(each.metric(name, key)) for each in subjects]
            rows.append(
                [
                    first,
                    Cell(key, metric.unit * (metric.unit in COUNT_UNITS), "name"),
                    Cell(metric.side),
                    *figures,
                ]
            )
    header = ("Measurement", "Metric", "Side", *(each.label for each in subjects))
    return Table(header, rows, "The numbers", folded)


def accuracy_table(subjects: Sequence[Subject]) -> Table:
    rows = []
    for subject in subjects:
        constants, bursts = constants_or_none(subject.pooled), measured_bursts(subject.pooled)
        for key in ("returned", "complete"):
            if constants and (found := accuracy(constants, bursts, key)):
                errors = (f"{found.median_error:.1%}", f"{found.worst_error:.1%}")
                label = Cell(subject.label, " ".join(constants.notes))
                rows.append([label, *map(Cell, (key, str(found.bursts), *errors))])
    title = f"The prediction's error over bursts of {SHORTEST_CHECKED_BURST} launches or more"
    return Table(("GPU", "Metric", "Bursts", "Median error", "Worst error"), rows, title)


def outlier_table(distributions: Sequence[Distribution]) -> Table:
    rows = [
        [
            Cell(run.machine, run.file),
            Cell(each.subject.pooled.gpu.name),
            Cell(each.title),
            Cell(format_metric(run.metric), format_interval(run.metric)),
            Cell(format_value(each.median, each.unit)),
        ]
        for each in distributions
        for run in each.figures
        if run.outlying
    ]
    header = ("Machine", "GPU", "Figure", "Its value", "The model's median")
    return Table(header, rows, "Outlying machines")


def machine_table(subjects: Sequence[Subject]) -> Table:
    # A file with several kinds of row gets one column.
    by_files: dict[tuple[str, ...], Subject] = {}
    for subject in subjects:
        by_files.setdefault(tuple(run.source for run in subject.runs), subject)
    subjects = list(by_files.values())
    facts = [facts_of(subject.runs) for subject in subjects]
    rows = [[Cell("File"), *(Cell(some_of([run.source for run in s.runs])) for s in subjects)]]
    for key in dict.fromkeys(key for own in facts for key in own):
        values = [own.get(key, []) for own in facts]
        differs = key[1] != "run" and any(value != values[0] for value in values)
        cells = [Cell(some_of(value), style="differs" * differs) for value in values]
        rows.append([Cell(key[0]), *cells])
    return Table(("", *(subject.label for subject in subjects)), rows)


def problem_table(subjects: Sequence[Subject], status: str) -> Table:
    """Skipped or failed measurements, a row for each GPU and reason."""
    rows = []
    for subject in subjects:
        names: dict[str, dict[str, None]] = defaultdict(dict)
        files: dict[str, dict[str, None]] = defaultdict(dict)
        for run in subject.runs:
            for row in run.measurements.values():
                if row.status == status:
                    names[row.reason][row.name] = None
                    files[row.reason][run.source] = None
        for reason, found in names.items():
            where = some_of(list(files[reason])) if len(subject.runs) > 1 else ""
            why = Cell(reason or "no reason given", style="alarm" * (status == "failed"))
            rows.append([Cell(subject.label, where), why, Cell(", ".join(found), style="name")])
    return Table(("GPU", "Reason", "Measurements"), rows, status.capitalize())


def _figure(metric: Metric | None) -> Cell:
    if metric is None:
        return Cell("–")
    digits = resolving_digits(metric)
    details = [format_interval(metric)]
    if details[0] and metric.interval == "range":
        details[0] += " (range)"
    if metric.is_mean:
        details.append("a mean")
    if metric.uncertainty >= 1:
        details.append(f"± {format_value(metric.uncertainty, metric.unit)}")
    if metric.unit == "ns" and metric.tails:
        tails = {**metric.tails, "max": metric.max}
        details += [
            f"{k} {format_value(v, 'ns', digits)}" for k, v in tails.items() if v is not None
        ]
    text = format_metric(metric, digits)
    if metric.unstable:
        text = f"~{text} (unstable)"
    if metric.disturbed:
        text = f"!{text} (disturbed)"
    return Cell(text, " · ".join(filter(None, details)), "figure")


def brief_cell(metric: Metric | None) -> Cell:
    if metric is None:
        return Cell("–")
    details = [format_interval(metric)]
    if 2 * metric.uncertainty > metric.high - metric.low:  # The interval alone would mislead.
        details.append(f"± {format_value(metric.uncertainty, metric.unit)}")
    text = "!" * metric.disturbed + "~" * metric.unstable + format_metric(metric)
    return Cell(text, " · ".join(filter(None, details)), "figure brief")


def ways_tables(subjects: Sequence[Subject]) -> list[Table]:
    """One for each GPU, best first. The figure that sets the pace is shaded."""
    tables = []
    for subject in subjects:
        rows = []
        ways = [each for each in subject.pooled.findings if each.code == "way_to_run"]
        for finding in sorted(ways, key=lambda each: each.number("pace_ns") or 0):
            name = finding.measurement
            host, gap, set_up = (subject.metric(name, k) for k in ("host_time", "gap", "set_up"))
            if not host or not gap:
                continue
            row = subject.pooled.measurements[name]
            times = [brief_cell(each) for each in (host, gap, set_up)]
            slower = int(gap.value >= host.value)
            times[slower] = Cell(times[slower].text, times[slower].small, "figure brief marked")
            rows.append([Cell(row.mechanism or name, name), *times, Cell(row.needs)])
        title = f"Ways to run 200 small kernels on {subject.label}"
        note = "Best first. The slower of host and GPU sets the pace, and is shaded."
        tables.append(Table(_WAYS_HEADER, rows, title, note=note))
    return tables
