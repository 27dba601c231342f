"""`launchplot timeline`."""

import argparse
import math
import os
from pathlib import Path

from launchplot.commands.options import Subparsers, check_output_folder
from launchplot.console import note, print_json
from launchplot.errors import InputError
from launchplot.text import counted, printable

LONGEST_MS = 1e12


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "timeline",
        help="say where a traced program's time goes, and what would save the most",
        description="Gives every moment of a GPU's time a cause, and ranks the remedies.",
    )
    add = parser.add_argument
    add(
        "traces",
        type=Path,
        nargs="+",
        metavar="TRACE",
        help="an Nsight Systems export (.sqlite, .sqlite.gz) or report (.nsys-rep), or a trace of "
        "PyTorch's or JAX's profiler (.json, .json.gz, .json.zst); several, or a folder, are the "
        "ranks of one job",
    )
    add(
        "--untraced-ms",
        type=_nanoseconds,
        metavar="T",
        help="how long all that is analysed takes without the tracer; corrects the limit and gains",
    )
    add("--range", metavar="NAME", help="analyse only the ranges of this name")
    add(
        "--from-ms",
        type=_nanoseconds,
        metavar="A",
        help="begin this long after the first call that queues work; if negative, before the end",
    )
    add("--to-ms", type=_nanoseconds, metavar="B", help="end at this time, counted in the same way")
    add("--before", type=Path, metavar="TRACE", help="an earlier trace or folder to compare with")
    add(
        "--against",
        type=Path,
        metavar="FILE",
        help="a launchbench result file from the traced machine, for its depth and launch cost",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="write index.html and the figure in DIR")
    add("--json", action="store_true", help="print JSON instead of tables")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.untraced_ms is not None and args.untraced_ms <= 0:
        raise InputError("--untraced-ms must be above zero")
    start, end = args.from_ms or 0, args.to_ms
    if end is not None and (start < 0) == (end < 0) and start >= end:
        raise InputError("--to-ms must lie after --from-ms")
    if args.output:
        check_output_folder(args.output, "timeline", ">Made by launchplot ")

    # NumPy would reserve memory for a thread on every CPU, and nothing here multiplies matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imported here, so that the other commands start without NumPy.
    from launchplot.timeline.calls.window import Selection
    from launchplot.timeline.job import Request, check_sizes, load_baseline, read_job
    from launchplot.timeline.output.report import as_json, make_report
    from launchplot.timeline.output.terminal import print_report
    from launchplot.timeline.summary.diagnosis import compare, diagnose

    baseline, warnings = load_baseline(args.against) if args.against else (None, [])
    selection = Selection(args.range, args.from_ms, args.to_ms)
    files = check_sizes(args.traces)
    earlier_files = check_sizes([args.before]) if args.before else None
    job = read_job(files, Request(selection, baseline, bool(args.output), args.untraced_ms))
    analysis = job.analysis
    diagnosis = diagnose(analysis.summary, analysis.details, analysis.gains, args.untraced_ms)
    before = None
    if earlier_files:
        earlier = read_job(earlier_files, Request(selection, baseline, with_lanes=False))
        name = printable(str(args.before))
        before = earlier, compare(earlier.summary, earlier.rank.limit, job.summary, name)
    report = make_report(job, diagnosis, before, warnings)

    if job.analysis.lanes:
        from launchplot.timeline.output.page import FIGURE, write_page

        page = write_page(report, job.analysis.lanes, _title(args.traces), args.output)
        note(f"wrote {page}, and {FIGURE}.svg and .png beside it")
    if args.json:
        print_json(as_json(report))
    else:
        print_report(report)
    return 0


def _nanoseconds(text: str) -> int:
    try:
        milliseconds = float(text)
    except ValueError:
        milliseconds = math.nan
    if not abs(milliseconds) < LONGEST_MS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of milliseconds")
    return round(milliseconds * 1e6)


def _title(paths: list[Path]) -> str:
    others = f" and {counted(len(paths) - 1, 'other')}" * (len(paths) > 1)
    return printable(paths[0].resolve().name) + others
