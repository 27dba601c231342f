"""What a comparison could not check: an error where it must not pass, and else a warning."""

from collections.abc import Iterator, Sequence

from launchplot.compare.changes import (
    DISTURBED,
    FAILED,
    MISSING,
    NOT_RECORDED,
    STATUS,
    VERDICT,
    Change,
)
from launchplot.compare.comparison import Comparison
from launchplot.compare.pooling import overlapping
from launchplot.compare.rules import DRIFT_THRESHOLD, matches
from launchplot.compare.verdicts import verdict_of
from launchplot.errors import InputError
from launchplot.results import Metric, Run
from launchplot.results.inputs import Inputs
from launchplot.results.model import WORSE
from launchplot.results.warnings import disturbed_list
from launchplot.text import counted, some_of


def require_whole_runs(new: Inputs) -> None:
    """A run that was stopped, or that crashed, may have been about to show a regression."""
    if new.damaged:
        raise InputError(f"{new.damaged[0]}; a run that cannot be read cannot pass")
    if partial := [run for run in new.runs if not run.complete]:
        cause = f" ({partial[0].stopped_by})" if partial[0].stopped_by else ""
        others = f", as did {counted(len(partial) - 1, 'other')}" if len(partial) > 1 else ""
        raise InputError(
            f"{partial[0].source}: the run ended early{cause}{others}, so it cannot pass; "
            "run it again"
        )


def require_named_rows(comparisons: Sequence[Comparison], patterns: Sequence[str]) -> None:
    """`comparisons` are those of one NEW, one for each GPU model in it."""
    changes = [change for comparison in comparisons for change in comparison.changes]
    old, new = comparisons[0].old, comparisons[0].new
    for pattern in patterns:
        named = [change for change in changes if matches(pattern, change.name, change.metric)]
        if not named:
            _refuse_unmeasured(comparisons, pattern)
            _refuse_unknown_metric(changes, pattern)
            raise InputError(f"--fail-on {pattern}: no measurement or metric has that name")
        for change in named:
            if change.verdict == DISTURBED:
                raise InputError(
                    f"--fail-on {pattern}: {change.name} cannot be compared, because "
                    f"{change.reason}; measure it again"
                )
            if change.verdict == MISSING and not _is_detail(change, pattern):
                raise InputError(f"--fail-on {pattern}: {new} lacks {_what_is_absent(change)}")
        if not any(change.was_checked for change in named):
            lacking = old if named[0].old is None else new
            raise InputError(f"--fail-on {pattern}: {lacking} lacks {_what_is_absent(named[0])}")
        for comparison in comparisons:
            _require_in_every_run(comparison, pattern)


def require_something_checked(comparison: Comparison) -> None:
    if not any(change.was_checked for change in comparison.changes):
        if lost := [c for c in comparison.changes if c.verdict == DISTURBED and c.can_fail]:
            raise InputError(
                f"{comparison.new}: nothing could be checked, because {lost[0].reason}; "
                "measure it again"
            )
        raise InputError(
            f"{comparison.new}: shares no depth, verdict on order, count or headline timing "
            f"with {comparison.old}, so nothing could fail; name metrics with --fail-on"
        )


def _is_detail(missing: Change, pattern: str) -> bool:
    """A measurement that was named as a whole may lose a metric that is not always recorded."""
    return missing.reason == NOT_RECORDED and matches(pattern, missing.name)


def _what_is_absent(change: Change) -> str:
    if change.reason == NOT_RECORDED:
        return f"{change.metric} of {change.name}, though it has that measurement"
    return f"{change.name} ({change.reason})"


def _refuse_unknown_metric(changes: Sequence[Change], pattern: str) -> None:
    """For a row that has figures, but on neither side the one that is named."""
    row_pattern, _, key = pattern.rpartition("/")
    rows = [c for c in changes if c.metric != STATUS and matches(row_pattern, c.name)]
    if keys := [change.metric for change in rows if change.name == rows[0].name]:
        raise InputError(
            f"--fail-on {pattern}: the measurement {rows[0].name} has no metric {key}; it has "
            f"{', '.join(keys)}"
        )


def _refuse_unmeasured(comparisons: Sequence[Comparison], pattern: str) -> None:
    """For a row that exists, but has no figure on either side."""
    for run in (run for comparison in comparisons for run in comparison.new_runs):
        for name, row in run.measurements.items():
            if row.status != "ok" and (matches(pattern, name) or pattern.startswith(f"{name}/")):
                raise InputError(
                    f"--fail-on {pattern}: {run.source} lacks {name} "
                    f"({row.status}: {row.reason or 'no reason'})"
                )


def _require_in_every_run(comparison: Comparison, pattern: str) -> None:
    """A folder's other runs must not stand in for those that lost a named row."""
    for change in comparison.changes:
        if change.was_checked and matches(pattern, change.name, change.metric):
            is_whole = change.metric == VERDICT or matches(pattern, change.name)
            key = "" if is_whole else change.metric
            _, old_share = _lacking(comparison.old_runs, change.name, key)
            runs, new_share = _lacking(comparison.new_runs, change.name, key)
            if new_share > old_share:
                raise InputError(
                    f"--fail-on {pattern}: {f'{key} of ' * bool(key)}{change.name} is absent from "
                    f"{some_of([run.source for run in runs])}"
                )


def _lacking(runs: Sequence[Run], name: str, key: str) -> tuple[list[Run], float]:
    """The runs that neither measured it nor failed to, and their share of that program's runs."""

    def has_it(run: Run) -> bool:
        row = run.measurements.get(name)
        if row is None or row.status == "skipped":
            return False
        return row.status == "failed" or not key or key in row.figures

    having = [run for run in runs if has_it(run)]
    lacking = overlapping([run for run in runs if not has_it(run)], having)
    return lacking, len(lacking) / max(1, len(having) + len(lacking))


def unchecked_warnings(changes: Sequence[Change], new_runs: Sequence[Run]) -> list[str]:
    found = (_unchecked(changes), _still_failing(changes, new_runs), _put_down_to_drift(changes))
    return list(filter(None, found))


def disturbance_warnings(old_runs: Sequence[Run], new_runs: Sequence[Run]) -> list[str]:
    return [
        f"In {role}, {found} Disturbed figures are not compared; measure them again."
        for role, runs in (("OLD", old_runs), ("NEW", new_runs))
        if (found := disturbed_list(row for run in runs for row in run.measurements.values()))
    ]


def watch_warnings(old_runs: Sequence[Run], new_runs: Sequence[Run]) -> Iterator[str]:
    for run in (*old_runs, *new_runs):
        for entry in run.watched:
            if not entry.steps:
                yield (
                    f"{run.source}: {entry.program} has no loop, so its counts are for the whole "
                    "run, and fail the comparison only if --fail-on names them."
                )
            if lost := round(entry.figures.get("lost_calls", 0)):
                yield (
                    f"{run.source}: the records of {counted(lost, 'call')} of {entry.program} were "
                    "lost, so its counts may be too low."
                )


def _unchecked(changes: Sequence[Change]) -> str:
    others = [each for each in changes if each.verdict != DISTURBED]
    count = sum(bool(each.can_fail and each.old and not each.was_checked) for each in others)
    return f"NEW lacks {counted(count, 'result')} that could have failed it." if count else ""


def _still_failing(changes: Sequence[Change], new_runs: Sequence[Run]) -> str:
    told = {each.name for each in changes if each.verdict == FAILED or each.regression}
    rows = (row for run in new_runs for row in run.measurements.values())
    names = dict.fromkeys(r.name for r in rows if r.status == "failed" and r.name not in told)
    if not names:
        return ""
    return f"{counted(len(names), 'measurement')} failed in OLD and in NEW: {some_of([*names])}."


def _put_down_to_drift(changes: Sequence[Change]) -> str:
    rises = {
        f"{each.name} {each.metric}": each.new.value / each.old.value - 1
        for each in changes
        if each.drift_corrected and each.verdict != WORSE
        if isinstance(each.old, Metric) and isinstance(each.new, Metric)
        if verdict_of(each.old, each.new, DRIFT_THRESHOLD) == WORSE
    }
    if not rises:
        return ""
    return (
        f"{some_of([*rises])} took up to {max(rises.values()):.0%} longer in NEW. The empty launch "
        "slowed too, so that is put down to the host. A change that slows every launch would look "
        "the same."
    )
