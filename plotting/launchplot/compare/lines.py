"""Compares the counts of watched runs: those of a step, and those of each line in a step.

Where steps differ, as when every hundredth one writes a log, a mean depends on where the run
ended. So each mean gets a margin, which shrinks as the run grows, and is zero for even steps.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from launchplot.results import Run
from launchplot.results.watched import COUNTS, Place, Watched

_UNSEEN_STEPS = 3  # So many unusual steps may be missing from a run by chance.
_DEVIATIONS = 2
_ALIKE = 0.6  # The share of its text that an edited line keeps.


@dataclass(frozen=True)
class Line:
    place: Place
    source: str
    counts: tuple[float, ...]  # For a step, or a run with no loop, in the order of COUNTS.


@dataclass(frozen=True)
class LineChange:
    place: Place  # In NEW, if it is there.
    old_place: Place | None
    new_place: Place | None
    source: str
    old: float
    new: float


def with_margins(runs: Sequence[Run]) -> list[Run]:
    """`runs` are those of both sides: a short run may have missed the steps that a long one saw."""
    spreads: dict[tuple[str, str], float] = defaultdict(float)
    for entry in (entry for run in runs for entry in run.watched):
        for key, (least, most) in entry.step_ranges.items():
            spreads[entry.row, key] = max(spreads[entry.row, key], most - least)

    def widened(run: Run) -> Run:
        rows = dict(run.measurements)
        for entry in run.watched:
            row = rows.get(entry.row)
            for key in entry.step_ranges if row and entry.steps else ():
                if row and (count := row.metrics.get(key)):
                    mean, (least, most) = count.value, entry.step_ranges[key]
                    variance = max((most - mean) * (mean - least), 0)  # The most that it can be.
                    margin = _margin(spreads[entry.row, key], variance, entry.steps)
                    count = replace(count, low=mean, high=mean, uncertainty=margin)
                    row = rows[entry.row] = replace(row, metrics={**row.metrics, key: count})
        return replace(run, measurements=rows)

    return [widened(run) if run.watched else run for run in runs]


def _margin(spread: float, variance: float, steps: int) -> float:
    return max(_UNSEEN_STEPS * spread / steps, _DEVIATIONS * math.sqrt(variance / steps))


def line_changes(old: Sequence[Run], new: Sequence[Run], row: str, key: str) -> list[LineChange]:
    """The lines whose count `key` certainly changed, the largest gain first."""
    sides = [[e for r in runs for e in r.watched if e.row == row] for runs in (old, new)]
    if key not in COUNTS or not all(sides):
        return []
    ranges = (e.step_ranges.get(key, (0, 0)) for side in sides for e in side)
    spread = max(most - least for least, most in ranges)
    changes = []
    for before, after in _paired(*map(_lines_of, sides)):
        means = [line.counts[COUNTS.index(key)] if line else 0.0 for line in (before, after)]
        margins = (
            _margin(spread, spread * min(mean, spread / 4), min(e.steps or 1 for e in side))
            for mean, side in zip(means, sides, strict=True)
        )
        is_even = all(mean.is_integer() for mean in means)
        margin = sum(margins)
        if abs(means[1] - means[0]) > (0 if is_even else margin):
            line = next(line for line in (after, before) if line)
            places = (before.place if before else None, after.place if after else None)
            changes.append(LineChange(line.place, *places, line.source, means[0], means[1]))
    return sorted(changes, key=lambda change: change.old - change.new)


def _lines_of(entries: Sequence[Watched]) -> list[Line]:
    totals: dict[tuple[Place, str], Counter[str]] = defaultdict(Counter)
    for site in (site for entry in entries for site in entry.lines):
        totals[site.place, site.source].update({key: round(site.figures[key]) for key in COUNTS})
    steps = sum(entry.steps or 1 for entry in entries)
    lines = [
        Line(*line, tuple(counts[key] / steps for key in COUNTS))
        for line, counts in totals.items()
        if counts.total()
    ]
    return sorted(lines, key=lambda line: (line.place.file, line.place.line))


def _paired(old: list[Line], new: list[Line]) -> list[tuple[Line | None, Line | None]]:
    """An edit moves lines, and another checkout has other folders, so a line goes by its text.

    Each rule pairs what the stricter ones left: the nearest in counts first, and else in order.
    """
    rules: Sequence[tuple[Callable[[Line], Hashable], Callable[[Line, Line], bool]]] = (
        (lambda a: (_function(a), a.source), lambda a, b: True),
        (lambda a: a.source, lambda a, b: bool(a.source)),
        (_function, lambda a, b: SequenceMatcher(None, a.source, b.source).ratio() > _ALIKE),
    )
    olds, news = dict(enumerate(old)), dict(enumerate(new))
    pairs: list[tuple[Line | None, Line | None]] = []
    for key, agree in rules:
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for i, line in olds.items():
            groups[key(line)].append(i)
        for _, i, j in sorted(
            (math.dist(old[i].counts, line.counts), i, j)
            for j, line in news.items()
            for i in groups[key(line)]
            if agree(old[i], line)
        ):
            if i in olds and j in news:
                pairs.append((olds.pop(i), news.pop(j)))
    return [*pairs, *((a, None) for a in olds.values()), *((None, b) for b in news.values())]


def _function(line: Line) -> tuple[str, str]:
    return line.place.file_name, line.place.function
