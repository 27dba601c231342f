"""The tables of questions and answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from launchplot.chart_data.subjects import Subject
from launchplot.report.tables import Cell, Table
from launchplot.results.model import INCONCLUSIVE, AxisValue, Measurement
from launchplot.results.names import label_of, spell_value, without_axes
from launchplot.results.warnings import disturbed_by, undisturbed_if_any
from launchplot.units import format_metric


def verdict_tables(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> list[Table]:
    """Questions that differ only by axes make a matrix. Their wording is in a folded table."""
    alike: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    asked = [row for row in rows if any(r.verdict for s in subjects for r in _rows(s, row.name))]
    for row in asked:
        if row.axes:
            alike[without_axes(row.name, row.axes), [*row.axes][-1]].append(row)
    groups = {key: group for key, group in alike.items() if len(group) > 1}
    in_matrices = [row.name for group in groups.values() for row in group]
    return [
        _question_table(subjects, [row.name for row in asked if row.name not in in_matrices]),
        *(_matrix(subjects, stem, axis, group) for (stem, axis), group in groups.items()),
        replace(
            _question_table(subjects, in_matrices),
            title="Each question of the matrices, and what CUDA's documentation says",
            folded=True,
        ),
    ]


def _matrix(
    subjects: Sequence[Subject], stem: str, axis: str, rows: Sequence[Measurement]
) -> Table:
    """A column for each value of `axis`, and a line for each setting of the others and each GPU."""
    columns = list(dict.fromkeys(row.axes[axis] for row in rows))
    lines: dict[str, dict[AxisValue, str]] = defaultdict(dict)
    for row in rows:
        others = {key: value for key, value in row.axes.items() if key != axis}
        line = replace(row, name=without_axes(row.name, {axis: row.axes[axis]}), axes=others)
        lines[label_of(line)][row.axes[axis]] = row.name
    cells = [
        [
            Cell(label, subject.label * (len(subjects) > 1), "setting"),
            *(_answer(_rows(subject, names.get(value, ""))) for value in columns),
        ]
        for label, names in lines.items()
        for subject in subjects
    ]
    header = ("", *(f"{axis}: {spell_value(axis, value)}" for value in columns))
    first = next(r.verdict for s in subjects for r in _rows(s, rows[0].name) if r.verdict)
    return Table(
        header,
        cells,
        stem,
        note=first.question and f"The question, for the first cell: {first.question}",
    )


def _question_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    rows = []
    for name in names:
        found = [_rows(subject, name) for subject in subjects]
        verdict = next((row.verdict for own in found for row in own if row.verdict), None)
        if verdict:
            promise = f"Promised: {verdict.promised}" if verdict.promised else ""
            question = Cell(verdict.question or name, name if verdict.question else "", "question")
            rows.append(
                [question, *map(_answer, found), Cell(promise, verdict.documented, "prose")]
            )
    header = ("Question", *(subject.label for subject in subjects), "CUDA's documentation")
    return Table(header, rows)


def evidence_table(subjects: Sequence[Subject], names: Sequence[str]) -> Table:
    rows = []
    for name in names:
        found = [subject.median_run.measurements.get(name) for subject in subjects]
        cells = [
            Cell(verdict.evidence, verdict.control and f"Control: {verdict.control}")
            if (verdict := row and row.verdict)
            else Cell("")
            for row in found
        ]
        if any(cell.text or cell.small for cell in cells):
            rows.append([Cell(name, style="name"), *cells])
    header = ("Measurement", *(subject.label for subject in subjects))
    return Table(header, rows, "The evidence", folded=True)


def _rows(subject: Subject, name: str) -> list[Measurement]:
    return [run.measurements[name] for run in subject.runs if name in run.measurements]


def _answer(rows: Sequence[Measurement]) -> Cell:
    if not rows:
        return Cell("–")
    rows = undisturbed_if_any(rows)
    tally = Counter(row.verdict.observed if row.verdict else row.status for row in rows)
    text = ", ".join(f"{word} ({count})" for word, count in tally.most_common())
    if len(tally) == 1:
        text = next(iter(tally))
    if disturbed := disturbed_by(rows):
        return Cell(f"!{text}", disturbed, "differs")
    if any(row.verdict and row.verdict.breaks_promise for row in rows):
        return Cell(text, "breaks CUDA's promise", "alarm")
    metrics = rows[0].metrics if len(rows) == 1 else {}
    figures = "\n".join(f"{key}: {format_metric(metric)}" for key, metric in metrics.items())
    if INCONCLUSIVE in tally:
        return Cell(text, figures, "answer differs")
    return Cell(text, figures, "answer marked" if text in ("blocks", "no") else "answer")
