"""The questions that open the report, and their answers.

A figure is taken from its metric. A conclusion is the file's own finding, in the file's own words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from launchplot.chart_data.selection import SIDES, limit_of
from launchplot.chart_data.subjects import Subject
from launchplot.results import Finding, Measurement, Metric
from launchplot.results.model import BETTER, INCONCLUSIVE, SAME, TOO_NOISY, WORSE
from launchplot.results.names import label_of, short_name, without_axes
from launchplot.results.warnings import disturbed_list
from launchplot.text import counted
from launchplot.units import format_count, format_interval, format_metric, format_time

COMPARED = {
    "pace_ratio": "time for a call in a loop",
    "call_ratio": "call",
    "device_ratio": "time on the device",
    "complete_ratio": "time to complete",
}

_QUESTIONS = {
    "graph_pays": "From what size is a graph faster?",
    "pause_cost": "Is a launch slower after a pause?",
    "depth_law": "What limits the queue?",
    "gap_levels": "Does using a second stream widen the gap?",
}
_UNCLEAR = "unclear"


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    detail: str


def machine_answers(subject: Subject) -> list[Answer]:
    """Those that the run has the figures or the findings for."""
    figures = [answer(subject) for answer in (_cost, _completion, _depth, _gap)]
    conclusions = [
        Answer(question, _headline(finding), finding.text)
        for code, question in _QUESTIONS.items()
        if (finding := subject.pooled.finding(code)) and finding.text
    ]
    return list(filter(None, (*figures, *conclusions, _order(subject))))


def own_answers(subject: Subject) -> list[Answer]:
    """One for each operation and each comparison, however many axes it has."""
    variants: dict[str, list[Measurement]] = defaultdict(list)
    for row in subject.pooled.measurements.values():
        has_limit = subject.pooled.finding("limit", row.name)
        if comparison_sentences(row) if is_comparison(row) else has_limit:
            variants[without_axes(row.name, row.axes)].append(row)
    return [
        (_comparison_answer if is_comparison(rows[0]) else _limit_answer)(
            subject, short_name(stem), rows
        )
        for stem, rows in variants.items()
    ]


def is_comparison(row: Measurement) -> bool:
    return row.own and row.family == "compare"


def comparison_sentences(row: Measurement) -> dict[str, str]:
    """By metric. For example, "B's call is 5.6% shorter (4.1 to 7.0)"."""
    who = row.axes.get("candidate", "B")
    name = f"{who:g}" if isinstance(who, float) else who
    return {
        key: f"{name}'s {what} {_outcome(ratio)}"
        for key, what in COMPARED.items()
        if (ratio := row.metrics.get(key)) and ratio.verdict
    }


def _cost(subject: Subject) -> Answer | None:
    if not (call := subject.pooled.trusted("latency/kernel", "call")):
        return None
    detail = f"The time in the call that launches an empty kernel{_interval(call)}."
    if "p99" in call.tails and call.tails["p99"] >= call.value:
        detail += f" One call in a hundred takes {format_time(call.tails['p99'])} or more."
    return Answer("What does a launch cost the host?", format_metric(call), detail)


def _completion(subject: Subject) -> Answer | None:
    if not (complete := subject.pooled.trusted("latency/kernel", "complete")):
        return None
    detail = (
        f"From the start of the call until the host sees that it has finished{_interval(complete)}."
    )
    if start := subject.metric("latency/kernel", "start"):
        margin = f" ± {format_time(start.uncertainty)}" if start.uncertainty else ""
        detail += f" The device starts the kernel at {format_metric(start)}{margin}."
    return Answer("When is an empty kernel complete?", format_metric(complete), detail)


def _depth(subject: Subject) -> Answer | None:
    if not (depth := subject.pooled.trusted("depth/kernel", "depth")):
        return None
    detail = "That many calls return while the GPU is kept from starting any. The next one waits."
    if depth.at_least:
        detail = "No call had to wait, up to that many."
    return Answer("How many launches fit in the queue?", format_metric(depth), detail)


def _gap(subject: Subject) -> Answer | None:
    if not (gap := subject.pooled.trusted("gap/stream", "gap")):
        return None
    detail = "From one empty kernel's start to the next one's, in a stream"
    if graph := subject.pooled.trusted("gap/graph", "gap"):
        detail += f"; in a graph it is {format_metric(graph)}"
    bound = subject.pooled.finding("launch_bound")
    detail = f"{detail}. {bound.text}" if bound and bound.figures else f"{detail}."
    return Answer("How closely can kernels follow each other?", format_metric(gap), detail)


def _headline(finding: Finding) -> str:
    figures, nodes, slots = finding.figures, finding.number("nodes"), finding.number("slots")
    if not figures:  # Pooled runs disagree.
        return _UNCLEAR
    if finding.code == "graph_pays":
        return "none found" if nodes is None else counted(round(nodes), "kernel")
    if finding.code == "pause_cost":
        return {"none": "no", "too_noisy": _UNCLEAR}.get(str(figures.get("cause")), "yes")
    if finding.code == "gap_levels":
        return "no" if figures.get("launches") is None else "yes"
    if figures.get("holds") is None and slots is not None:
        return f"{format_count(slots)} slots"
    return "two limits" if figures.get("holds") else "unknown"


def _order(subject: Subject) -> Answer | None:
    seen: dict[str, set[str]] = {}
    for run in subject.runs:
        for name, row in run.measurements.items():
            if row.verdict and row.verdict.promised:
                kept = row.verdict.observed == row.verdict.promised
                outcome = (
                    "kept" if kept else "broken" if row.verdict.breaks_promise else INCONCLUSIVE
                )
                seen.setdefault(name, set()).add(outcome)
    if not seen:
        return None
    worst_first = ("broken", INCONCLUSIVE, "kept")
    tally = Counter(min(outcomes, key=worst_first.index) for outcomes in seen.values())
    headline = "no" if tally["broken"] else "yes" if tally["kept"] == len(seen) else "none broken"
    parts = ", ".join(f"{tally[state]} {state}" for state in reversed(worst_first) if tally[state])
    detail = f"Of {counted(len(seen), 'promise')} checked by experiment: {parts}."
    return Answer("Does CUDA keep the order it promises?", headline, detail)


def _interval(metric: Metric) -> str:
    remarks = (format_interval(metric), "unstable" * metric.unstable)
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""


def _outcome(ratio: Metric) -> str:
    changes = [100 * (each - 1) for each in (ratio.value, ratio.low, ratio.high)]
    change, low, high = changes
    places = 2 if abs(change) < 1 and high - low < 1 else 1
    if ratio.disturbed:
        return "can't be judged, because the measurement was disturbed"
    if ratio.verdict == BETTER:
        return f"is {-change:.{places}f}% shorter ({-high:.{places}f} to {-low:.{places}f})"
    if ratio.verdict == WORSE and ratio.value >= 3:
        return f"is {format_metric(ratio)} times as long{_interval(ratio)}"
    if ratio.verdict == WORSE:
        return f"is {change:.{places}f}% longer ({low:.{places}f} to {high:.{places}f})"
    if ratio.verdict == TOO_NOISY and ratio.interval == "range":  # It may be narrow and far from 1.
        return f"differs from A's by {change:+.{places}f}%, in too few repetitions to judge"
    state = "the same as" if ratio.verdict == SAME else f"{TOO_NOISY} from"
    return f"is {state} A's ({low:+.{places}f}% to {high:+.{places}f}%)"


def _comparison_answer(subject: Subject, name: str, rows: Sequence[Measurement]) -> Answer:
    outcomes = Counter(map(_overall, rows))
    headline = next(iter(outcomes)) if len(outcomes) == 1 else "it depends"
    if len(rows) == 1:
        sentences = [f"{sentence}." for sentence in comparison_sentences(rows[0]).values()]
        detail = " ".join([*sentences, *_found_on(subject, rows[0])])
        return Answer(f"Is B faster than A in {label_of(rows[0])}?", headline, detail)
    tally = ", ".join(f"{outcome} in {count}" for outcome, count in outcomes.items())
    return Answer(f"Is B faster than A in {name}?", headline, f"Of {len(rows)} cases: {tally}.")


def _overall(row: Measurement) -> str:
    """The time in a loop decides, where the file has it."""
    keys = comparison_sentences(row)
    verdicts = {row.metrics[k].verdict for k in (["pace_ratio"] if "pace_ratio" in keys else keys)}
    if {BETTER, WORSE} <= verdicts:
        return "mixed"
    words = {BETTER: "faster", WORSE: "slower", TOO_NOISY: _UNCLEAR, SAME: "the same"}
    return next(word for verdict, word in words.items() if verdict in verdicts)


def _limit_answer(subject: Subject, name: str, rows: Sequence[Measurement]) -> Answer:
    found = (limit_of(subject, row.name) or _UNCLEAR for row in rows)
    limits = Counter(f"the {limit}" if limit in SIDES else limit for limit in found)
    headline = next(iter(limits)) if len(limits) == 1 else "it depends"
    if len(rows) == 1:
        pace = rows[0].metrics.get("pace")
        paced = [f"In a loop, a call takes {format_metric(pace)}{_interval(pace)}."] if pace else []
        detail = " ".join([*paced, *_found_on(subject, rows[0])])
        return Answer(f"What limits {label_of(rows[0])}?", headline, detail)
    tally = ", ".join(f"{limit} in {count}" for limit, count in limits.items())
    detail = f"Of {len(rows)} cases: {tally}. {disturbed_list(rows)}".rstrip()
    return Answer(f"What limits {name}?", headline, detail)


def _found_on(subject: Subject, row: Measurement) -> Iterator[str]:
    findings = subject.pooled.findings
    return (each.text for each in findings if each.measurement == row.name and each.text)
