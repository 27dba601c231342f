"""`launchplot compare`: its options, which runs meet which, its JSON and its exit status."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from launchplot.commands.options import Subparsers, number_between
from launchplot.compare import checks, verdicts
from launchplot.compare.changes import Change
from launchplot.compare.comparison import Comparison, compare_runs
from launchplot.compare.lines import LineChange
from launchplot.compare.pooling import by_gpu_model, overlapping
from launchplot.compare.rules import DRIFT_THRESHOLD, NO_DRIFT_THRESHOLD, Rules
from launchplot.compare.text import print_text
from launchplot.console import note, print_json
from launchplot.errors import InputError
from launchplot.results import Metric, Run
from launchplot.results.inputs import load_inputs
from launchplot.results.machine import differences, host_warning
from launchplot.results.warnings import run_warnings
from launchplot.text import printable


def add_parser(subparsers: Subparsers) -> None:
    summary = "compare runs, and optionally fail on a regression"
    parser = subparsers.add_parser("compare", help=summary, description=summary)
    parser.add_argument("old", metavar="OLD", type=Path, help="a result file, or a folder of runs")
    parser.add_argument(
        "new", metavar="NEW", type=Path, nargs="+", help="the same; each is compared with OLD"
    )
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit 1 on a regression, and 2 if NEW is incomplete. A regression is a slower time or "
        "more launches, waits or allocations in your own code; a slower empty kernel or gap "
        "between kernels; a smaller depth; or work that ran in another order",
    )
    parser.add_argument(
        "--fail-on",
        metavar="NAME[/METRIC]",
        action="append",
        default=[],
        help="let these fail it too; takes * wildcards, repeats, and implies --fail-on-regression",
    )
    parser.add_argument(
        "--threshold",
        metavar="PERCENT",
        type=_percentage,
        help=f"the change that a timing must exceed (default: {DRIFT_THRESHOLD * 100:g}, but "
        f"{NO_DRIFT_THRESHOLD * 100:g} for your device time on the same GPU model, where the "
        "host's drift can be taken out, and between folders of three or more runs)",
    )
    parser.add_argument("--all", action="store_true", help="list every row, even those unchanged")
    parser.add_argument("--json", action="store_true", help="print a JSON array of all rows")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    rules = Rules(args.threshold, tuple(args.fail_on))
    is_gate = args.fail_on_regression or bool(rules.fail_on)
    old_runs = load_inputs([args.old]).runs
    comparisons = []
    for path in args.new:
        inputs = load_inputs([path])
        if is_gate:
            checks.require_whole_runs(inputs)
        pairs = _pairs(old_runs, inputs.runs, args.old, path)
        found = [_compare(args.old, old, path, new, rules) for old, new in pairs]
        checks.require_named_rows(found, rules.fail_on)
        for comparison in found if is_gate else ():
            checks.require_something_checked(comparison)
        comparisons += found

    new_models = {comparison.new_runs[0].gpu.name for comparison in comparisons}
    if absent := [model for model in by_gpu_model(old_runs) if model not in new_models]:
        warning = f"NEW has no run on {' or '.join(absent)}, which OLD has."
        comparisons[-1] = replace(comparisons[-1], warnings=[warning, *comparisons[-1].warnings])
    if args.json:
        print_rows(comparisons)
    else:
        print_text(comparisons, everything=args.all)
    return int(is_gate and any(c.regression for each in comparisons for c in each.changes))


def _pairs(
    old: Sequence[Run], new: Sequence[Run], old_path: Path, new_path: Path
) -> list[tuple[list[Run], list[Run]]]:
    """Runs of different GPU models are never pooled: they differ by more than noise."""
    olds, news = by_gpu_model(old), by_gpu_model(new)
    if len(olds) == 1:
        return [(list(old), runs) for runs in news.values()]
    if unmatched := [model for model in news if model not in olds]:
        raise InputError(
            f"{old_path}: holds several GPU models, but not {unmatched[0]} of {new_path}; "
            "name one file, or a folder of one model"
        )
    return [(olds[model], runs) for model, runs in news.items()]


def _compare(
    old_path: Path, old: list[Run], new_path: Path, new: list[Run], rules: Rules
) -> Comparison:
    changes = compare_runs(old, new, rules)
    # A file that the other side has nothing to set against says nothing about the machines.
    old, new = overlapping(old, new) or old, overlapping(new, old) or new
    warnings = [host_warning([*old, *new]), *run_warnings([*old, *new], separator="\n")]
    warnings += [*checks.disturbance_warnings(old, new), *checks.unchecked_warnings(changes, new)]
    warnings += checks.watch_warnings(old, new)
    return Comparison(
        old=printable(str(old_path)),
        new=printable(str(new_path)),
        old_runs=old,
        new_runs=new,
        differences=differences(old, new),
        warnings=[warning for warning in warnings if warning],
        changes=changes,
    )


def _percentage(text: str) -> float:
    percent = number_between(0, 10_000)(text.removesuffix("%"))
    if 0 < percent < 1 and not text.endswith("%"):
        raise argparse.ArgumentTypeError(
            f"{text} is ambiguous: write {percent * 100:g}% or {text}%"
        )
    return percent / 100


def print_rows(comparisons: Sequence[Comparison]) -> None:
    """Standard output holds the rows alone. The machines' differences go to standard error."""
    for comparison in comparisons:
        for difference in comparison.differences:
            note(f"{difference.label} differs: {difference.old} -> {difference.new}")
        for warning in comparison.warnings:
            note(f"warning: {warning}")
    print_json([_row(each, change) for each in comparisons for change in each.changes])


def _row(comparison: Comparison, change: Change) -> dict[str, object]:
    compared = change.compared
    low, high = (compared and verdicts.ratio_interval(*compared)) or (None, None)
    metric = next((side for side in (change.old, change.new) if isinstance(side, Metric)), None)
    return {
        "name": change.name,
        "metric": change.metric,
        "ratio": compared and verdicts.ratio(*compared),
        "ratio_low": low,
        "ratio_high": high,
        "verdict": change.verdict,
        "direction": change.direction or None,
        "regression": change.regression,
        "can_fail": change.can_fail,
        "threshold": change.threshold,
        "drift_corrected": change.drift_corrected,
        "unit": metric and metric.unit,
        "side": metric and metric.side,
        "old": _figure(change.old),
        "new": _figure(change.new),
        "reason": change.reason or None,
        "runs": [{"file": run.source, "host": run.host_name or None} for run in change.runs],
        "lines": [_line(line) for line in change.lines],
        "old_source": comparison.old,
        "new_source": comparison.new,
        "gpu": comparison.new_runs[0].gpu.name,
    }


def _line(line: LineChange) -> dict[str, object]:
    return {
        "file": line.place.file,
        "function": line.place.function,
        "source": line.source or None,
        "old_line": line.old_place and line.old_place.line,
        "new_line": line.new_place and line.new_place.line,
        "old": line.old,
        "new": line.new,
    }


def _figure(figure: Metric | str | None) -> object:
    if not isinstance(figure, Metric):
        return figure
    return {key: getattr(figure, key) for key in ("value", "low", "high", "at_least")}
