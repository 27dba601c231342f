"""Why a run's figures might mislead: its warnings, and its disturbed rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from launchplot.results.fields import Fields
from launchplot.results.model import Measurement, Run, RunWarning
from launchplot.text import counted, some_of

_CAUSES = {
    "neighbour": "another process on the GPU",
    "paused": "a pause of the process",
    "clocks": "a change of the GPU's clocks",
}


def read_warnings(header: Fields) -> tuple[RunWarning, ...]:
    """In the writer's own words."""
    sentences, codes = header.texts("warnings"), header.children("warning_codes")
    if len(codes) != len(sentences):
        return tuple(RunWarning("", sentence) for sentence in sentences)
    return tuple(
        RunWarning(entry.text("code"), sentence, entry.child("figures").scalars())
        for entry, sentence in zip(codes, sentences, strict=True)
    )


def flagged_warnings(header: Fields, stated: Sequence[RunWarning]) -> Iterator[RunWarning]:
    """For the flags that the file sets, but has no sentence for."""
    codes = {warning.code for warning in stated}
    if not header.flag("complete", default=True):
        cause = header.text("stopped_by")
        yield RunWarning("", f"Partial run: it ended early{f' ({cause})' if cause else ''}.")
    if header.flag("profiled") and "profiler" not in codes:
        yield RunWarning("", f"Profiled run: {header.text('profiler') or 'a tool'} was attached.")
    if header.flag("brief") and "brief" not in codes:
        yield RunWarning("", "Brief run: it took too few samples for reliable figures.")


def run_warnings(runs: Sequence[Run], separator: str = " ") -> list[str]:
    """Each kind of warning once, after the files that it applies to.

    Of sentences that differ only in their numbers, the first stands for the rest.
    """
    kinds: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for run in runs:
        is_watched = run.watched and len(run.watched) >= len(run.measurements)
        for warning in run.warnings:
            if is_watched and warning.code == "unstable_timings":
                continue  # It asks for more repetitions, and a watched program has none.
            words = [value for value in warning.figures.values() if isinstance(value, str)]
            kinds[(warning.code or warning.sentence, *words)][run.source] = warning.sentence
    lines = []
    for by_file in kinds.values():
        first = next(iter(by_file.values()))
        same = [file for file, sentence in by_file.items() if sentence == first]
        others = [file for file, sentence in by_file.items() if sentence != first]
        rest = f" The same holds, with other figures, for {some_of(others)}." if others else ""
        lines.append(f"{some_of(same)}:{separator}{first}{rest}")
    return lines


def disturbed_by(rows: Iterable[Measurement]) -> str:
    """For example, "disturbed by a pause of the process". Empty if none was."""
    causes = dict.fromkeys(_CAUSES.get(code, code) for row in rows for code in row.disturbed)
    return f"disturbed by {' or '.join(causes)}" if causes else ""


def disturbed_list(rows: Iterable[Measurement]) -> str:
    """A sentence that counts and names them. Empty if there are none."""
    touched = [row for row in rows if row.disturbed]
    if not (names := list(dict.fromkeys(row.name for row in touched))):
        return ""
    subject = f"{counted(len(names), 'measurement')} {'was' if len(names) == 1 else 'were'}"
    return f"{subject} {disturbed_by(touched)}: {some_of(names)}."


def undisturbed_if_any(rows: Sequence[Measurement]) -> Sequence[Measurement]:
    """Of one measurement's rows in several runs, those to pool."""
    undisturbed = [row for row in rows if not row.disturbed]
    return undisturbed if any(row.status != "skipped" for row in undisturbed) else rows
