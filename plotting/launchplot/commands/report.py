"""`launchplot report`."""

import argparse
from pathlib import Path

from launchplot.commands.options import Subparsers, add_inputs, check_output_folder
from launchplot.console import note
from launchplot.results.inputs import load_inputs
from launchplot.results.warnings import run_warnings
from launchplot.text import printable


def add_parser(subparsers: Subparsers) -> None:
    summary = "write one HTML page that opens offline, and its figures as SVG and PNG"
    parser = subparsers.add_parser("report", help=summary, description=summary)
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        default=Path("report"),
        help="where index.html and the figures go (default: report)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    inputs = load_inputs(args.inputs)
    check_output_folder(args.output, "report", "<p>Drawn by launchplot ")
    args.output.mkdir(parents=True, exist_ok=True)
    for warning in run_warnings(inputs.runs):
        note(f"warning: {warning}")

    # matplotlib takes a second to import, which the other commands need not pay.
    from launchplot.report.page import write_report

    print(printable(str(write_report(inputs, args.output))))
    return 0
