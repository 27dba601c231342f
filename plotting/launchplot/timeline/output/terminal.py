"""Prints the report in 80 columns."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from launchplot.text import shorten
from launchplot.timeline.causes import Amounts
from launchplot.timeline.names import distinct_names, short_kernels
from launchplot.timeline.output.evidence import STYLES, change, share_of
from launchplot.timeline.output.report import Report
from launchplot.timeline.output.tables import Table, comparison_table, tables, totals
from launchplot.units import format_time

WIDTH = 80
ROWS = 8
NARROWEST_NAME = 40  # With less room than this, a long name gets a line of its own.
LEVELS, ASCII_LEVELS = " ▁▂▃▄▅▆▇█", " .:-=+*#@"
ASCII_SIGNS = str.maketrans("µ×…", "ux~")  # Their escapes would make lines too long.
_CONSOLE = Console()
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=[nµm]?s\b)")
_GLUE = "\ue000"  # Rich would break a line even at a no-break space.


def print_report(report: Report) -> None:
    in_unicode = "utf" in (sys.stdout.encoding or "utf-8").lower()
    for line in _lines(report, LEVELS if in_unicode else ASCII_LEVELS):
        print((line if in_unicode else line.translate(ASCII_SIGNS)).rstrip())


def _lines(report: Report, levels: str) -> Iterator[str]:
    account = report.diagnosis.account
    yield _bar(account)
    yield from _wrapped(report.headline)
    yield ""
    for cause, ns in account.items():
        if ns:
            look, share = STYLES[cause], share_of(cause, report.diagnosis)
            yield f"{look.mark} {cause!s:<11} {format_time(ns):>8} {share:>6}  {look.meaning}"
    yield from _section("What to try", report.advice, numbered=True)
    if report.comparison:
        yield from _table(comparison_table(report.comparison), rows=len(account) + 1)
        yield from _wrapped(change(report.comparison))
    yield from _section(f"Verdict: {report.diagnosis.verdict}", report.evidence)
    yield from _section("Notes", report.notes)
    yield ""
    for label, value in totals(report):
        yield from _wrapped(value, f"{label:<21}")
    for table in tables(report, levels):
        yield from _table(table, ROWS)


def _bar(account: Amounts) -> str:
    total = sum(account.values())
    edges = [round((WIDTH - 2) * ns / total) for ns in accumulate(account.values(), initial=0)]
    lengths = (end - start for start, end in pairwise(edges))
    marks = (STYLES[cause].mark * length for cause, length in zip(account, lengths, strict=True))
    return f"[{''.join(marks)}]"


def _section(title: str, paragraphs: Sequence[str], numbered: bool = False) -> Iterator[str]:
    if paragraphs:
        yield from ("", title)
    for number, text in enumerate(paragraphs, 1):
        yield from _wrapped(text, f"  {number}. " if numbered else "  - ")


def _wrapped(text: str, lead: str = "") -> Iterator[str]:
    glued = Text(_BEFORE_UNIT.sub(_GLUE, text))
    for number, line in enumerate(glued.wrap(_CONSOLE, WIDTH - len(lead), overflow="fold")):
        yield (" " * len(lead) if number else lead) + line.plain.replace(_GLUE, " ")


def _table(table: Table, rows: int) -> Iterator[str]:
    shown = table.rows[:rows]
    heading, *figures = _figure_lines(table, shown)
    room = WIDTH - len(heading)
    names = [row[0] for row in shown]
    labelled = short_kernels if table.kernels else distinct_names
    repeats = bool(table.below)  # Such rows are told apart by their second lines.
    longest = max(map(cell_len, [*names, table.header[0]]))
    own_line = room < min(longest, NARROWEST_NAME)
    width = WIDTH - 2 if own_line else min(longest, room)
    labels = [labelled([name], width)[0] for name in names] if repeats else labelled(names, width)

    yield from ("", table.title)
    indent = room if own_line else width
    yield set_cell_size(table.header[0], indent) + heading
    for index, (label, line) in enumerate(zip(labels, figures, strict=True)):
        if cell_len(label) > indent:
            yield label
            label = ""
        yield set_cell_size(label, indent) + line
        if table.below and table.below[index]:
            words = (shorten(word, WIDTH - 2) for word in table.below[index].split(" "))
            yield from _wrapped(" ".join(words), "  ")
    if len(table.rows) > rows:
        yield f"and {len(table.rows) - rows:,} more, which --json lists"


def _figure_lines(table: Table, rows: list[tuple[str, ...]]) -> list[str]:
    """The heading and each row, without the names, and without columns that hold only zeros."""
    columns = list(zip(table.header, *rows, strict=True))[1:]
    columns = [column for column in columns if set(column[1:]) != {"0"}] or columns

    def width() -> int:
        return sum(max(map(len, column)) + 2 for column in columns)

    for title in (*table.optional, *reversed(table.header)):
        if width() > WIDTH - len(table.header[0]):
            columns = [column for column in columns if column[0] != title]
    widths = [max(map(len, column)) + 2 for column in columns]
    return ["".join(map(str.rjust, cells, widths)) for cells in zip(*columns, strict=True)]
