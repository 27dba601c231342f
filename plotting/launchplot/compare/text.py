"""Prints comparisons for a reader: what changed first, and the rest only on request."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from launchplot.compare import verdicts
from launchplot.compare.changes import ADDED, DISTURBED, FAILED, MISSING, VERDICT, Change
from launchplot.compare.comparison import Comparison
from launchplot.compare.lines import LineChange
from launchplot.compare.rules import Kind
from launchplot.results import Metric, Run
from launchplot.results.model import BETTER, SAME, TOO_NOISY, WORSE
from launchplot.text import counted, printable, shorten, some_of
from launchplot.units import format_mean_count, format_metric, format_value

_REGRESSIONS = "Regressions"
_FAILED = "Failed in NEW"
_ANSWERS = "Changed semantics"
_OTHERS = "Other changes"
_SMALL = "Certain, but under the threshold"
_NOISY = "Too noisy to tell"
_SAME = "Same"
_MOST_MINOR_ROWS = 8
_MOST_LINES = 12

_WIDTH = 100  # On a terminal and in a log alike.
_WIDEST_CELL = 16
_WIDEST_SOURCE = 48
_GAP = 2
_LAYOUT = Console(width=_WIDTH, force_terminal=False, markup=False, emoji=False, highlight=False)


def print_text(comparisons: Sequence[Comparison], everything: bool) -> None:
    for index, comparison in enumerate(comparisons):
        if index:
            print("\n")
        for role, source, runs in (
            ("OLD", comparison.old, comparison.old_runs),
            ("NEW", comparison.new, comparison.new_runs),
        ):
            _print(f"{role}  {source}  ({runs[0].gpu.name}, {counted(len(runs), 'run')})")
        shown = _print_changes(comparison.changes, everything)
        _print_lines(comparison.changes, everything)
        _print_uncompared(comparison.changes, everything)
        _print_machines(comparison)
        _print_summary(comparison.changes, shown)
    if len(comparisons) > 1:
        changes = [change for comparison in comparisons for change in comparison.changes]
        print(f"\nIn all {len(comparisons)} comparisons: {_regressions(changes).lower()}")


def _heading(change: Change) -> str:
    if change.regression:
        return _REGRESSIONS
    if change.verdict == FAILED:
        return _FAILED
    if change.verdict in (BETTER, WORSE, verdicts.CHANGED):
        return _ANSWERS if change.metric == VERDICT else _OTHERS
    if change.verdict in (SAME, TOO_NOISY):
        is_noisy = change.verdict == TOO_NOISY or bool(change.runs)
        return _SMALL if change.direction else _NOISY if is_noisy else _SAME
    return ""


def _print_changes(changes: Sequence[Change], everything: bool) -> list[Change]:
    """Gives those that it printed."""
    rows: list[Sequence[str] | str] = []
    shown = []
    if not everything:
        changes = _without_repeats(changes)
    for heading in (_REGRESSIONS, _FAILED, _ANSWERS, _OTHERS, _SMALL, _NOISY, _SAME):
        group = [change for change in changes if _heading(change) == heading]
        chosen = group if everything else _worth_showing(heading, group)
        if chosen:
            rows += ["", (heading, "Side", "OLD", "NEW", "Ratio", "Interval", "")]
        for change, following in zip(chosen, [*chosen[1:], None], strict=False):
            rows.append(_row(change))
            # A failure is that of a whole measurement, so it is explained once.
            if not following or _cause(following) != _cause(change):
                rows += filter(None, [_explanation(change)])
        if chosen and (rest := len(group) - len(chosen)):
            rows.append(f"and {rest} more")
        shown += chosen
    _print_table(rows)
    return shown


def _print_lines(changes: Sequence[Change], everything: bool) -> None:
    rows: list[Sequence[str] | str] = []
    for change in (each for each in changes if each.lines):
        largest = sorted(change.lines, key=lambda line: -abs(line.new - line.old))
        chosen = largest if everything else largest[:_MOST_LINES]
        rows += ["", (f"{change.name}: {change.metric}, by line", "OLD", "NEW", "Change")]
        for line in (each for each in change.lines if each in chosen):
            old, new, size = map(format_mean_count, (line.old, line.new, abs(line.new - line.old)))
            rows.append((f"  {_line_name(line)}", old, new, "+-"[line.new < line.old] + size))
        if rest := len(largest) - len(chosen):
            rows.append(f"and {rest} more")
    _print_table(rows)


def _line_name(line: LineChange) -> str:
    old, new = line.old_place, line.new_place
    name = line.place.brief
    if old and new and old.brief != new.brief:
        name += f" (was {old.line if old.file_name == new.file_name else old.brief})"
    elif not new:
        name += " (in OLD)"
    return f"{name}  {shorten(line.source or line.place.function, _WIDEST_SOURCE)}"


def _print_table(rows: Sequence[Sequence[str] | str]) -> None:
    """A row that is one string is a remark. It spans the columns, as does a long name."""
    cells = (row for row in rows if not isinstance(row, str))
    widest = [max(map(cell_len, column)) for column in zip(*cells, strict=True)] or [0]
    widths = [min(width, _WIDEST_CELL) for width in widest[1:]]
    name_width = min(widest[0], _WIDTH - sum(widths) - _GAP * len(widths))
    for row in rows:
        if isinstance(row, str):
            _print(row, indent=4)
            continue
        name, *figures = row
        if cell_len(name) > name_width:  # Folded, it could not be searched for.
            _print(name.lstrip(), indent=len(name) - len(name.lstrip()))
            name = ""
        columns = [Column(width=width, overflow="fold") for width in (name_width, *widths)]
        line = Table(*columns, box=None, show_header=False, padding=(0, _GAP, 0, 0), pad_edge=False)
        line.add_row(name, *figures)
        _print(line)


def _print(content: RenderableType, indent: int = 0) -> None:
    """Through print, because rich ends the program with status 1 if the pipe is closed."""
    for line in _LAYOUT.render_lines(Padding.indent(content or " ", indent), pad=False):
        print("".join(segment.text for segment in line).rstrip())


def _cause(change: Change) -> tuple[str, str]:
    return change.name, _explanation(change)


def _without_repeats(changes: Sequence[Change]) -> list[Change]:
    """A failed measurement needs one row, and an operation's ratios none beside its times."""
    told = {change.name for change in changes if change.regression and change.verdict == FAILED}
    kept = []
    for change in changes:
        if change.verdict == FAILED and not change.regression:
            if change.name not in told:
                kept.append(change)
            told.add(change.name)
        elif not change.repeats_another:
            kept.append(change)
    return kept


def _worth_showing(heading: str, group: Sequence[Change]) -> list[Change]:
    if heading == _SAME:
        return []
    if heading not in (_SMALL, _NOISY):
        return list(group)
    ranked = sorted(
        group, key=lambda change: (not change.runs, not change.can_fail, -_size(change))
    )
    if heading == _NOISY:
        ranked = [change for change in ranked if change.can_fail]
    return ranked[: max(_MOST_MINOR_ROWS, sum(bool(change.runs) for change in ranked))]


def _size(change: Change) -> float:
    ratio = verdicts.ratio(*change.compared) if change.compared else None
    return 0.0 if ratio is None else abs(ratio - 1)


def _row(change: Change) -> tuple[str, ...]:
    ratio = verdicts.ratio(*change.compared) if change.compared else None
    interval = verdicts.ratio_interval(*change.compared) if change.compared else None
    what = change.name if change.metric == VERDICT else f"{change.name} {change.metric}"
    is_minor = change.verdict in (SAME, TOO_NOISY)
    return (
        f"  {what}{'*' * change.can_fail}",
        change.old.side if isinstance(change.old, Metric) else "",
        _words(change.old),
        _words(change.new),
        "" if ratio is None else _ratio(ratio) + "^" * change.drift_corrected,
        " to ".join(map(_ratio, interval)) if interval and interval[0] != interval[1] else "",
        change.direction if is_minor else change.verdict,
    )


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else format_value(ratio, "ratio")


def _words(figure: Metric | str | None) -> str:
    if isinstance(figure, Metric):
        return format_metric(figure).replace("at least ", ">=")
    return figure or "-"


def _explanation(change: Change) -> str:
    has_hosts = any(run.host_name for run in change.runs)
    names = ", ".join(_run_name(run) if has_hosts else run.source for run in change.runs)
    return ": ".join(filter(None, (change.reason, names)))


def _run_name(run: Run) -> str:
    return f"{run.host_name} ({printable(run.path.name)})" if run.host_name else run.source


def _print_uncompared(changes: Sequence[Change], everything: bool) -> None:
    for verdict, title in (
        (DISTURBED, "Disturbed, so not compared"),
        (MISSING, "Missing from NEW"),
        (ADDED, "Missing from OLD"),
    ):
        in_both = {change.name for change in changes if change.verdict != verdict}
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for change in sorted(changes, key=lambda change: not change.can_fail):
            if change.verdict == verdict:
                name = f"{change.name} {change.metric}" if change.name in in_both else change.name
                names[change.reason][name] = None
        if names:
            print(f"\n{title}")
        for reason, found in names.items():
            limit = len(found) if everything else _MOST_MINOR_ROWS
            _print(f"{reason}: {some_of(list(found), limit)}", indent=2)


def _print_machines(comparison: Comparison) -> None:
    print("\nThe machines differ" if comparison.differences else "\nThe machines are the same.")
    for each in comparison.differences:
        _print(f"{each.label}: {each.old} -> {each.new}", indent=2)
    for warning in comparison.warnings:
        print()
        _print(f"Warning: {warning}")


def _print_summary(changes: Sequence[Change], shown: Sequence[Change]) -> None:
    print()
    marks = {
        "* can fail the comparison.": any(change.can_fail for change in shown),
        "^ has the host's drift taken out.": any(change.drift_corrected for change in shown),
    }
    if shown:
        _print(" ".join(["The ratio is NEW over OLD.", *filter(marks.get, marks)]))
    limits: dict[Kind, set[float]] = defaultdict(set)
    for change in changes:
        if change.kind and change.threshold is not None:
            limits[change.kind].add(change.threshold)
    if limits:
        parts = (
            " or ".join(f"{limit * 100:g}%" for limit in sorted(found)) + f" for {kind.value}"
            for kind, found in limits.items()
        )
        _print(f"The threshold is {', '.join(parts)}.")
    tally = Counter(
        "changed by less than the threshold" if _heading(change) == _SMALL else change.verdict
        for change in changes
    )
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
    has_more = len(shown) < sum(bool(_heading(change)) for change in changes)
    _print(f"{counts or 'No results'}." + " --all lists them." * has_more)
    print(_regressions(changes))


def _regressions(changes: Sequence[Change]) -> str:
    count = sum(change.regression for change in changes)
    return f"{counted(count, 'regression')}." if count else "No regression."
