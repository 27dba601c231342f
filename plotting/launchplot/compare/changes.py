"""The rows of a comparison, and how the answers to a question are compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from launchplot.compare.lines import LineChange
from launchplot.compare.pooling import gather_metrics, pool_metrics
from launchplot.compare.rules import Kind, Rules
from launchplot.compare.verdicts import CHANGED
from launchplot.results import Measurement, Metric, Run
from launchplot.results.model import BETTER, INCONCLUSIVE, SAME

MISSING = "missing"
ADDED = "added"
FAILED = "failed"
DISTURBED = "disturbed"
VERDICT = "verdict"  # Stands for the metric's name in a row about an answer.
STATUS = "status"  # The same, in a row about a failure.
NOT_RECORDED = "not recorded"  # The measurement succeeded, but has no such metric.

_Answers = Sequence[tuple[Run, str]]


@dataclass(frozen=True)
class Change:
    name: str
    metric: str
    verdict: str
    can_fail: bool
    regression: bool = False
    old: Metric | str | None = None  # A figure, or the answer to a question.
    new: Metric | str | None = None
    reason: str = ""
    threshold: float | None = None
    kind: Kind | None = None  # What set the threshold.
    # Old and new, or their ratios to the empty launch.
    compared: tuple[Metric, Metric] | None = None
    direction: str = ""  # better, worse or changed, if it certainly moved, however little.
    runs: Sequence[Run] = ()  # The new runs that are at fault, where there are several.
    repeats_another: bool = False  # An operation's ratio, which its time's row already reflects.
    lines: Sequence[LineChange] = ()  # Those of a watched program at which this count changed.

    @property
    def drift_corrected(self) -> bool:
        return self.kind is Kind.CORRECTED

    @property
    def was_checked(self) -> bool:
        if self.verdict == DISTURBED:
            return False
        return self.regression or (self.can_fail and None not in (self.old, self.new))


@dataclass(frozen=True)
class RowSet:
    """One measurement as the runs of OLD have it, or those of NEW."""

    rows: Sequence[tuple[Run, Measurement]]

    @cached_property
    def pooled(self) -> dict[str, Metric]:
        gathered = gather_metrics(row for _, row in self.rows)
        return {key: pool_metrics(metrics) for key, metrics in gathered.items()}

    @property
    def undisturbed(self) -> "RowSet":
        """Without the runs in which it was disturbed."""
        return RowSet([(run, row) for run, row in self.rows if not row.disturbed])

    @property
    def is_disturbed(self) -> bool:
        """Whether it was, in every run that measured it."""
        marks = [bool(row.disturbed) for _, row in self.rows if row.status != "skipped"]
        return bool(marks) and all(marks)

    def figures(self, key: str) -> list[tuple[Run, Metric]]:
        found = ((run, row.figures.get(key)) for run, row in self.rows)
        return [(run, each) for run, each in found if each and each.unit == self.pooled[key].unit]

    @property
    def failed(self) -> list[Run]:
        return [run for run, row in self.rows if row.status == "failed"]

    @property
    def absence(self) -> str:
        """Why it has no figure."""
        if not self.rows:
            return "not in the file"
        row = self.rows[0][1]
        return NOT_RECORDED if row.status == "ok" else f"{row.status}: {row.reason or 'no reason'}"

    def share(self, runs: Sequence[Run]) -> str:
        return f" (in {len(runs)} of {len(self.rows)} runs)" if len(self.rows) > 1 else ""

    def named(self, runs: Sequence[Run]) -> Sequence[Run]:
        """One run alone needs no naming."""
        return runs if len(self.rows) > 1 else ()


def new_failure(old: RowSet, new: RowSet) -> str:
    """Why the measurement failed, if it did so in a larger share of the new runs than the old."""
    if not new.failed or len(new.failed) / len(new.rows) <= len(old.failed) / max(1, len(old.rows)):
        return ""
    reason = next(row.reason for _, row in new.rows if row.status == "failed")
    return (reason or "no reason given") + new.share(new.failed)


def answer_change(name: str, old: RowSet, new: RowSet, rules: Rules) -> Change | None:
    verdicts = [row.verdict for _, row in (*new.rows, *old.rows) if row.verdict]
    if not verdicts:
        return None
    olds, news = _answers(old), _answers(new)
    before, after = (" or ".join(sorted({a for _, a in each})) or None for each in (olds, news))
    can_fail = any(verdict.on_order for verdict in verdicts) or rules.names(name, VERDICT)
    change = Change(
        name, VERDICT, SAME if before == after else CHANGED, can_fail, False, before, after
    )

    # A promise needs no earlier answer to be broken.
    promised = next((verdict.promised for verdict in verdicts if verdict.promised), "")
    expected = promised or _commonest(olds)
    deviating_before, deviating = _deviating(olds, expected), _deviating(news, expected)
    failure = new_failure(old, new)
    share_before = len(deviating_before) / max(1, len(olds))
    if expected and deviating and len(deviating) / len(news) > share_before:
        cause = "CUDA promises" if promised else "the usual answer was"
        return replace(
            change,
            verdict=CHANGED if olds else FAILED,
            regression=can_fail,
            reason=failure or f'{cause} "{expected}"{new.share(deviating)}',
            runs=new.named(deviating),
        )
    if failure:
        regression = can_fail and bool(_commonest(olds)) and after != INCONCLUSIVE
        runs = new.named(new.failed)
        return replace(change, verdict=FAILED, regression=regression, reason=failure, runs=runs)
    if not olds or not news:
        absent = new if olds else old
        return replace(change, verdict=MISSING if olds else ADDED, reason=absent.absence)
    is_fixed = promised and deviating_before and not deviating and _commonest(news)
    return replace(change, verdict=BETTER) if is_fixed else change


def _answers(side: RowSet) -> _Answers:
    return [(run, row.verdict.observed) for run, row in side.rows if row.verdict]


def _commonest(answers: _Answers) -> str:
    """Empty if none is conclusive."""
    tally = Counter(answer for _, answer in answers if answer != INCONCLUSIVE)
    return tally.most_common(1)[0][0] if tally else ""


def _deviating(answers: _Answers, expected: str) -> list[Run]:
    return [run for run, answer in answers if answer not in (expected, INCONCLUSIVE)]
