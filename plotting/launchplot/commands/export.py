"""`launchplot export`."""

import argparse
import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from launchplot.chart_data.watched import folded, processes_of
from launchplot.commands.options import Subparsers, add_inputs
from launchplot.console import note
from launchplot.errors import InputError
from launchplot.results.inputs import load_inputs
from launchplot.results.model import Run
from launchplot.results.warnings import run_warnings

_RUN_COLUMNS = ("file", "gpu", "generation", "name", "metric")
_METRIC_COLUMNS = (
    *("unit", "value", "low", "high", "interval", "at_least"),
    *("p90", "p99", "max", "side", "better", "unstable"),
)
COLUMNS = (*_RUN_COLUMNS, *_METRIC_COLUMNS, "partial_run", "profiled_run", "disturbed")

_WEIGHTS = {"host": "host_ns", "idle": "idle_ns", "launches": "launches"}

_Cell = str | float | bool | None
# An underscore inside a word marks nothing up, and nearly every name has one.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def add_parser(subparsers: Subparsers) -> None:
    summary = "print one row for each metric as CSV or Markdown, or a watched run's stacks"
    parser = subparsers.add_parser("export", help=summary, description=summary)
    add_inputs(parser)
    parser.add_argument(
        "--format",
        choices=("csv", "markdown", "folded"),
        default="csv",
        help="folded gives a watched run's stacks, for flame-graph tools (default: csv)",
    )
    parser.add_argument(
        "--weight",
        choices=tuple(_WEIGHTS),
        help="for folded: the host's time in ns, the GPU's idle time, or launches (default: host)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.weight and args.format != "folded":
        raise InputError("--weight is only for --format folded")
    runs = load_inputs(args.inputs).runs
    for warning in run_warnings(runs):
        note(f"warning: {warning}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # This is data: the locale must not alter a name.
    if args.format == "folded":
        _write_folded(runs, _WEIGHTS[args.weight or "host"])
    else:
        write = _write_csv if args.format == "csv" else _write_markdown
        write(_rows(runs))
    return 0


def _write_folded(runs: Sequence[Run], weight: str) -> None:
    processes = processes_of(runs)
    if not processes:
        raise InputError(
            f"{runs[0].source}: holds no watched run, so it has no stacks; "
            "make one with `launchbench watch`"
        )
    for process in processes:
        for line in folded(process.entry.stacks, weight, process.label * (len(processes) > 1)):
            print(line)


def _rows(runs: Sequence[Run]) -> Iterator[list[_Cell]]:
    for result in runs:
        origin = (result.source, result.gpu.name, result.gpu.generation)
        for name, measurement in result.measurements.items():
            for key, metric in measurement.metrics.items():
                figures = [getattr(metric, column) for column in _METRIC_COLUMNS]
                marks = (not result.complete, result.profiled, " ".join(measurement.disturbed))
                yield [*origin, name, key, *figures, *marks]


def _write_csv(rows: Iterable[Sequence[_Cell]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(_no_formula(c) if isinstance(c, str) else _literal(c) for c in row)


def _write_markdown(rows: Iterable[Sequence[_Cell]]) -> None:
    print(f"| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}")
    for row in rows:
        cells = (_no_markup(c) if isinstance(c, str) else _literal(c) for c in row)
        print(f"| {' | '.join(cells)} |")


def _literal(cell: float | bool | None) -> str:
    """Every digit of the file's number."""
    return "" if cell is None else repr(cell).lower().removesuffix(".0")


def _no_formula(text: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _no_markup(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).translate(_ENTITIES)
