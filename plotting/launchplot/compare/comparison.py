"""Compares two sets of runs, measurement by measurement."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from launchplot.compare.changes import (
    ADDED,
    DISTURBED,
    FAILED,
    MISSING,
    STATUS,
    Change,
    RowSet,
    answer_change,
    new_failure,
)
from launchplot.compare.drift import (
    MOST_DRIFT,
    RATIO_OF,
    compared_keys,
    drifted_together,
    with_pace_ratio,
    without_drift,
)
from launchplot.compare.lines import line_changes, with_margins
from launchplot.compare.rules import Kind, Rules, kind_of
from launchplot.compare.verdicts import CHANGED, direction, verdict_of, worse_runs
from launchplot.results import Measurement, Run
from launchplot.results.machine import Difference
from launchplot.results.model import BETTER, TOO_NOISY, WORSE
from launchplot.results.names import BASELINE
from launchplot.results.warnings import disturbed_by
from launchplot.units import format_metric


@dataclass(frozen=True)
class Comparison:
    old: str  # The file or folder.
    new: str
    old_runs: Sequence[Run]
    new_runs: Sequence[Run]
    differences: Sequence[Difference]
    warnings: Sequence[str]
    changes: Sequence[Change]


def compare_runs(old_runs: Sequence[Run], new_runs: Sequence[Run], rules: Rules) -> list[Change]:
    runs = with_margins([*old_runs, *new_runs])
    old_runs, new_runs = runs[: len(old_runs)], runs[len(old_runs) :]
    rows = [row for run in runs for row in run.measurements.values()]
    in_catalogue = {row.name for row in rows if not row.own and row.status == "ok"}
    own_names = {row.name for row in rows if row.own} - in_catalogue
    olds, news = _sides(old_runs, own_names), _sides(new_runs, own_names)
    changes: list[Change] = []
    for name, own in olds | news:
        old, new = (sides.get((name, own), RowSet(())) for sides in (olds, news))
        if old.is_disturbed or new.is_disturbed:
            found = _disturbed_changes(name, old, new, rules)
        else:
            found = _changes(name, old.undisturbed, new.undisturbed, rules)
        if any(row.disturbed for _, row in (*old.rows, *new.rows)):
            risen = _risen_counts(name, old, new, rules)
            found = [*(risen.pop(each.metric, each) for each in found), *risen.values()]
        if not any(each.verdict == FAILED or each.regression for each in found) and (
            failure := new_failure(old, new)
        ):
            failed = new.named(new.failed)
            found.append(Change(name, STATUS, FAILED, can_fail=False, reason=failure, runs=failed))
        changes += found
    return [
        replace(each, lines=line_changes(old_runs, new_runs, each.name, each.metric))
        if each.kind is Kind.COUNT
        else each
        for each in changes
    ]


def _changes(name: str, old: RowSet, new: RowSet, rules: Rules) -> list[Change]:
    stored = {
        key
        for _, row in (*old.rows, *new.rows)
        for key, metric in row.metrics.items()
        if not metric.is_tally or rules.names(name, key)
    }
    pace_first = sorted(old.pooled | new.pooled, key=lambda key: key not in ("pace_ratio", "pace"))
    found = [
        _metric_change(name, key, old, new, rules)
        for key in pace_first
        if key in stored or _implied_count_matters(name, key, old, new, rules)
    ]
    answer = answer_change(name, old, new, rules)
    return [*found, answer] if answer else found


def _implied_count_matters(name: str, key: str, old: RowSet, new: RowSet, rules: Rules) -> bool:
    """Two files that both say nothing of waits need no row on them, unless it is asked for."""
    before, after = old.pooled.get(key), new.pooled.get(key)
    if not before or not after or not before.per_call:
        return False
    return before.high > 0 or after.high > 0 or rules.names(name, key)


def _disturbed_changes(name: str, old: RowSet, new: RowSet, rules: Rules) -> list[Change]:
    """Nothing is compared. But an undisturbed failure in NEW needs no OLD to be one."""
    sides = {"OLD": old, "NEW": new}
    reason = "; ".join(
        f"{role} was {disturbed_by(row for _, row in side.rows)}"
        for role, side in sides.items()
        if side.is_disturbed
    )
    alone = answer_change(name, RowSet(()), new.undisturbed, rules)
    found = []
    for each in _changes(name, old, new, rules):
        if alone and alone.regression and alone.metric == each.metric:
            found.append(alone)
        elif each.verdict == FAILED and new.undisturbed.failed:
            found.append(each)
        else:
            uncompared = Change(name, each.metric, DISTURBED, each.can_fail, reason=reason)
            found.append(replace(uncompared, old=each.old, new=each.new))
    return found


def _risen_counts(name: str, old: RowSet, new: RowSet, rules: Rules) -> dict[str, Change]:
    """A row that has `launches` counted the driver's calls, which no disturbance alters."""
    counted = RowSet([(run, row) for run, row in new.rows if "launches" in row.metrics])
    return {
        each.metric: each
        for each in _changes(name, old, counted, rules)
        if each.kind is Kind.COUNT and each.regression
    }


def _sides(runs: Sequence[Run], own_names: Collection[str]) -> dict[tuple[str, bool], RowSet]:
    """By name and owner: a user's latency/kernel is not the catalogue's.

    A row that failed in an earlier file does not show its owner, and goes by `own_names`.
    """
    rows: dict[tuple[str, bool], list[tuple[Run, Measurement]]] = defaultdict(list)
    for run in runs:
        for name, row in run.measurements.items():
            rows[name, row.own or name in own_names].append((run, with_pace_ratio(row)))
    return {key: RowSet(found) for key, found in rows.items()}


def _metric_change(name: str, key: str, old: RowSet, new: RowSet, rules: Rules) -> Change:
    before, after = old.pooled.get(key), new.pooled.get(key)
    rows = [row for _, row in (*old.rows, *new.rows) if row.metrics]
    can_fail = rules.can_fail(name, key, rows)
    change = Change(name, key, ADDED, can_fail, old=before, new=after)
    if before is None:
        return replace(change, reason=old.absence)
    if failure := new_failure(old, new):
        runs = new.named(new.failed)
        compared = (before, after) if after and after.unit == before.unit else None
        change = replace(change, reason=failure, runs=runs, compared=compared)
        return replace(change, verdict=FAILED, regression=can_fail)
    if after is None:
        return replace(change, verdict=MISSING, reason=new.absence)
    if before.unit != after.unit:
        reason = f"the unit was {before.unit} and is {after.unit}"
        return replace(change, verdict=CHANGED, regression=can_fail, reason=reason)

    # A comparison's ratios are to its own baseline. Every other user's are to the empty launch.
    is_operation = all(row.own and f"{BASELINE}call" not in row.metrics for row in rows)
    ratios = without_drift(key, old.pooled, new.pooled) if is_operation else None
    # A folder may mix files that have the ratio with earlier ones that lack it.
    if ratios and any(len(s.figures(RATIO_OF[key])) != len(s.figures(key)) for s in (old, new)):
        ratios = None
    compared = ratios or (before, after)
    fewest_runs = min(len(old.figures(key)), len(new.figures(key)))
    same_gpu_model = old.rows[0][0].gpu.name == new.rows[0][0].gpu.name
    example = next(row for row in rows if key in row.figures)
    kind = kind_of(example, key, same_gpu_model)
    threshold = rules.threshold_for(Kind.CORRECTED if ratios else kind, fewest_runs)
    verdict = verdict_of(*compared, threshold)
    change = replace(
        change,
        verdict=verdict,
        regression=can_fail and verdict in (WORSE, CHANGED),
        threshold=threshold,
        compared=compared,
        kind=Kind.CORRECTED if ratios else kind,
        direction=direction(*compared),
        repeats_another=is_operation and key in RATIO_OF.values() and not can_fail,
    )
    is_drift = (
        verdict in (BETTER, WORSE)
        and not rules.names(name, key)
        and drifted_together(key, old.pooled, new.pooled, threshold)
    )
    if is_drift:
        reason = "A and B changed alike, as they do when the host's speed drifts"
        change = replace(change, verdict=TOO_NOISY, regression=False, direction="", reason=reason)
    if not can_fail:
        return change
    if not is_drift:
        keys = compared_keys(key) if ratios else [key]
        change = _run_by_run(change, keys, old, new, rules.threshold_for(kind, runs=1), kind)
    if (ratios or is_drift) and not change.regression:
        # A host that became several times slower did not drift, though its ratios hold still.
        change = _run_by_run(change, [key], old, new, MOST_DRIFT - 1, kind)
    return change


def _run_by_run(
    change: Change, keys: Sequence[str], old: RowSet, new: RowSet, threshold: float, kind: Kind
) -> Change:
    """Names the runs that are worse in each of `keys`."""
    if len(old.figures(keys[0])) == len(new.figures(keys[0])) == 1:
        return change
    found = [worse_runs(old.figures(key), new.figures(key), threshold, kind) for key in keys]
    at_fault = set.intersection(*({run.path for run in each.runs} for each in found))
    if not (runs := [run for run in found[0].runs if run.path in at_fault]):
        return change
    # The row's own figures are medians, which a minority of runs leaves as they were.
    figures = [metric for run, metric in new.figures(change.metric) if run.path in at_fault]
    ordered = sorted(figures, key=lambda metric: metric.value)
    ends = dict.fromkeys(format_metric(each) for each in ordered[:1] + ordered[-1:])
    reason = f"worse than usual at {' to '.join(ends)}{new.share(runs)}"
    change = replace(change, runs=new.named(runs), reason=reason)
    if all(each.certain for each in found):
        return replace(change, verdict=WORSE, regression=True, direction=WORSE)
    return change if change.regression else replace(change, reason=f"{reason}, perhaps by chance")
