"""Prints the report in 80 columns."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.table import Table as Grid

from launchplot.text import shorten
from launchplot.timeline.causes import Amounts
from launchplot.timeline.names import cut, distinct_names, short_kernels
from launchplot.timeline.output.evidence import STYLES, change, share_of
from launchplot.timeline.output.report import Report
from launchplot.timeline.output.tables import Table, comparison_table, tables, totals
from launchplot.units import format_time

WIDTH = 80
ROWS = 8
NARROWEST_NAME = 40  # With less room than this, a long name gets a line of its own.
LEVELS, ASCII_LEVELS = " ▁▂▃▄▅▆▇█", " .:-=+*#@"
ASCII_SIGNS = str.maketrans("µ×…", "ux~")  # Their escapes would make lines too long.
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=[nµm]?s\b)")
_GLUE = "\ue000"  # Rich would break a line even at a no-break space.


def print_report(report: Report) -> None:
    in_unicode = "utf" in (sys.stdout.encoding or "utf-8").lower()
    # Markup is off, because names come from users' files.
    console = Console(
        width=WIDTH, height=25, color_system=None, markup=False, emoji=False, highlight=False
    )
    with console.capture() as captured:
        for part in _parts(report, LEVELS if in_unicode else ASCII_LEVELS):
            console.print(part, overflow="fold")
    for line in captured.get().replace(_GLUE, " ").splitlines():
        print((line if in_unicode else line.translate(ASCII_SIGNS)).rstrip())


def _parts(report: Report, levels: str) -> Iterator[RenderableType]:
    account = report.diagnosis.account
    yield from (_bar(account), _glued(report.headline), "")
    causes = _grid(Column(), Column(justify="right"), Column(justify="right"), Column())
    for cause, ns in account.items():
        if ns:
            style, share = STYLES[cause], share_of(cause, report.diagnosis)
            causes.add_row(f"{style.mark} {cause}", format_time(ns), share, style.meaning)
    yield causes
    yield from _section("What to try", report.advice, numbered=True)
    if report.comparison:
        yield from _table(comparison_table(report.comparison), rows=len(account) + 1)
        yield _glued(change(report.comparison))
    yield from _section(report.verdict, report.evidence)
    yield from _section("Notes", report.notes)
    figures = _grid(Column(no_wrap=True), Column(overflow="fold"))
    for label, value in totals(report):
        figures.add_row(label, _glued(value))
    yield from ("", figures)
    for table in tables(report, levels):
        yield from _table(table, ROWS)


def _bar(account: Amounts) -> str:
    total = sum(account.values())
    edges = [round((WIDTH - 2) * ns / total) for ns in accumulate(account.values(), initial=0)]
    lengths = (end - start for start, end in pairwise(edges))
    marks = (STYLES[cause].mark * length for cause, length in zip(account, lengths, strict=True))
    return f"[{''.join(marks)}]"


def _section(title: str, texts: Sequence[str], numbered: bool = False) -> Iterator[RenderableType]:
    items = Grid.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for number, text in enumerate(texts, 1):
        items.add_row(f"  {number}." if numbered else "  -", _glued(text))
    if texts:
        yield from ("", title, items)


def _table(table: Table, rows: int) -> Iterator[RenderableType]:
    names, *columns = zip(table.header, *table.rows[:rows], strict=True)
    columns = [column for column in columns if set(column[1:]) != {"0"}] or columns

    longest = max(map(cell_len, names))

    def room() -> int:
        return WIDTH - sum(max(map(len, column)) + 2 for column in columns)

    for title in (*table.optional, *reversed(table.header)):
        fits = title in table.optional and longest < NARROWEST_NAME // 2
        if room() < (longest if fits else len(names[0])):
            columns = [column for column in columns if column[0] != title]
    width = min(longest, room())
    cut_at = WIDTH - 2 if width < min(longest, NARROWEST_NAME) else width
    labelled = short_kernels if table.kernels else distinct_names
    # Rows that have further lines are told apart by those.
    labels = (
        [cut(name, cut_at) for name in names[1:]] if table.below else labelled(names[1:], cut_at)
    )

    # A cell cannot span columns, so each row is a grid, and whole lines can come between them.
    def row(index: int, label: str) -> Grid:
        figures = (Column(width=max(map(len, each)) + 2, justify="right") for each in columns)
        grid = Grid.grid(Column(width=width), *figures)
        grid.add_row(label, *(column[index] for column in columns))
        return grid

    yield from ("", table.title, row(0, names[0]))
    for index, label in enumerate(labels, 1):
        yield from (label, row(index, "")) if cell_len(label) > width else (row(index, label),)
        for line in table.below[index - 1] if table.below else ():
            # A long path loses its middle, so that its line number stays whole.
            yield Padding(
                " ".join(shorten(word, WIDTH - 2) for word in line.split(" ")), (0, 0, 0, 2)
            )
    if len(table.rows) > rows:
        yield f"and {len(table.rows) - rows:,} more, which --json lists"


def _grid(*columns: Column) -> Grid:
    return Grid.grid(*columns, padding=(0, 2))


def _glued(text: str) -> str:
    """Keeps each time on one line with its unit."""
    return _BEFORE_UNIT.sub(_GLUE, text)
