"""The questions that open the report, and their answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from launchplot.chart_data.selection import limit_of
from launchplot.chart_data.subjects import Subject
from launchplot.results import Finding, Measurement, Metric
from launchplot.results.migration import waits_as_a_rule
from launchplot.results.model import BETTER, INCONCLUSIVE, SAME, TOO_NOISY, WORSE
from launchplot.results.names import label_of, short_name, without_axes
from launchplot.results.warnings import disturbed_by, disturbed_list
from launchplot.text import counted
from launchplot.units import format_count, format_interval, format_metric, format_time, format_value

_CAUSES = {
    "none": ("no", "A pause costs little on this machine."),
    "too_noisy": ("unclear", "That varied too much to tell whether a pause costs anything."),
    "gpu_idle": ("yes", "The cause is the GPU going idle, not the thread's sleep."),
    "host_sleep": ("yes", "The cause is the host thread's sleep, not the idle GPU."),
    "host_caches": (
        "yes",
        "The cause is on the host, and cold CPU caches are enough to explain most of it: emptying "
        "them, with no pause, gives {cache_flush_ns}.",
    ),
    "host": (
        "yes",
        "The cause is on the host, not the idle GPU: the launch call itself is slow, even while "
        "the GPU is busy.",
    ),
    "unknown": ("yes", "These measurements don't separate the causes."),
}
_REMEDIES = {
    "spin_ns": "spinning instead of sleeping",
    "busy_gpu_ns": "keeping the GPU busy",
    "warm_up_ns": "an untimed warm-up launch in another stream",
}
_UNITS = {"ns": "ns", "bytes": "bytes", "ratio": "ratio"}  # By a figure's last word.

_Words = dict[str, str]  # A finding's figures as text, without those that are null.

COMPARED = {
    "call_ratio": "call",
    "device_ratio": "time on the device",
    "complete_ratio": "time to complete",
}


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    detail: str


def answers_for(subject: Subject) -> list[Answer]:
    """Words the run's findings. One that lacks its figures, or has an unknown code, is left out."""
    finders: tuple[Callable[[Subject], Answer | None], ...] = (
        _cost,
        _completion,
        _depth,
        _gap,
        _graph,
        _order,
    )
    return [answer for find in finders if (answer := find(subject))]


def _found(subject: Subject, code: str, key: str) -> float | None:
    finding = subject.pooled.finding(code)
    return finding.number(key) if finding else None


def _cost(subject: Subject) -> Answer | None:
    if (call_ns := _found(subject, "launch_cost", "call_ns")) is None:
        return None
    call = subject.metric("latency/kernel", "call")
    detail = f"The time in the call that launches an empty kernel{_firmness(call)}."
    if call and (p99 := call.tails.get("p99", -1)) >= call.value:
        detail += f" One call in a hundred takes {format_time(p99)} or more."
    return Answer("What does a launch cost the host?", format_time(call_ns), detail)


def _completion(subject: Subject) -> Answer | None:
    if (complete_ns := _found(subject, "launch_timing", "complete_ns")) is None:
        return None
    complete = subject.metric("latency/kernel", "complete")
    detail = (
        f"From the start of the call until the host sees that it has finished{_firmness(complete)}."
    )
    if (start_ns := _found(subject, "launch_timing", "start_ns")) is not None:
        uncertainty = _found(subject, "launch_timing", "start_uncertainty_ns")
        margin = f" ± {format_time(uncertainty)}" if uncertainty else ""
        detail += f" The device starts the kernel at {format_time(start_ns)}{margin}."
    return Answer("When is an empty kernel complete?", format_time(complete_ns), detail)


def _depth(subject: Subject) -> Answer | None:
    finding = subject.pooled.finding("queue_size")
    if not finding or (depth := finding.number("depth")) is None:
        return None
    count = format_count(depth)
    detail = "That many calls return while the GPU is kept from starting any. The next one waits."
    if finding.figures.get("at_least"):
        count, detail = f"at least {count}", "No call had to wait, up to that many."
    return Answer("How many launches fit in the queue?", count, detail)


def _gap(subject: Subject) -> Answer | None:
    if not (gap := subject.pooled.trusted("gap/stream", "gap")):
        return None
    detail = "From one empty kernel's start to the next one's, in a stream"
    if graph := subject.pooled.trusted("gap/graph", "gap"):
        detail += f"; in a graph it is {format_metric(graph)}"
    detail += "."
    if (shorter_ns := _found(subject, "launch_bound", "shorter_than_ns")) is not None:
        detail += (
            f" With kernels shorter than {format_time(shorter_ns)}, the GPU waits for the host."
        )
    elif _found(subject, "launch_bound", "period_ns") is not None:
        detail += " One thread keeps up with the device, even for empty kernels."
    return Answer("How closely can kernels follow each other?", format_metric(gap), detail)


def _graph(subject: Subject) -> Answer | None:
    question = "From what size is a graph faster?"
    nodes, replays, largest, largest_replays = (
        _found(subject, "graph_pays", key)
        for key in ("nodes", "replays", "largest_nodes", "largest_replays")
    )
    if largest is None:
        return None
    if nodes is None or replays is None:
        size = _many(largest, "kernel")
        return Answer(
            question, "none found", f"A graph of {size} does not clearly beat single launches."
        )
    size, times = _many(nodes, "kernel"), _many(replays, "replay")
    detail = f"A graph of {size} repays the cost of building it after {times}"
    if largest != nodes and largest_replays is not None:
        detail += f", and one of {_many(largest, 'kernel')} after {format_count(largest_replays)}"
    return Answer(question, size, f"{detail}.")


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


def _many(count: float, noun: str) -> str:
    return f"{format_count(count)} {noun}{'' if count == 1 else 's'}"


def _firmness(metric: Metric | None) -> str:
    remarks = (format_interval(metric), "unstable" * metric.unstable) if metric else ()
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""


def cause_answers_for(subject: Subject) -> list[Answer]:
    wordings: dict[str, Callable[[Finding, _Words], Answer]] = {
        "pause_cost": _pause_cost,
        "depth_law": _depth_law,
        "gap_levels": _gap_levels,
    }
    answers = []
    for code, word in wordings.items():
        if finding := subject.pooled.finding(code):
            try:
                answers.append(word(finding, _as_words(finding)))
            except KeyError:  # It lacks a figure, or names a cause from a later release.
                continue
    return answers


def _as_words(finding: Finding) -> _Words:
    words = {key: value for key, value in finding.figures.items() if isinstance(value, str)}
    for key in finding.figures:
        if (number := finding.number(key)) is not None:
            words[key] = format_value(number, _UNITS.get(key.rpartition("_")[2], "calls"))
    return words


def _pause_cost(_: Finding, words: _Words) -> Answer:
    headline, cause = _CAUSES[words["cause"]]
    detail = (
        f"After a 10 ms sleep, a launch takes {words['complete_ns']} to complete, "
        f"{words['complete_ratio']} times the usual. {cause.format_map(words)}"
    )
    if remedies := [f"{what} ({words[key]})" for key, what in _REMEDIES.items() if key in words]:
        detail += f" What helps: {'; '.join(remedies)}."
    return Answer("Is a launch slower after a pause?", headline, detail)


def _depth_law(finding: Finding, words: _Words) -> Answer:
    question, holds = "What limits the queue?", finding.figures["holds"]
    if holds is None:
        detail = "No size of kernel parameters that was tried fills it sooner."
        return Answer(question, f"{words['slots']} slots", detail)
    if not holds:
        detail = "A limit in slots and a limit in bytes do not explain its depth on this machine"
        if "worst_error" in words:
            detail += f": they miss by up to {words['worst_error']} launches"
        return Answer(question, "unknown", f"{detail}.")
    detail = (
        "The queue has {slots} slots and a buffer of {buffer_bytes}. A launch takes one slot, and "
        "{launch_bytes} plus its parameters, so fewer launches fit once the parameters exceed "
        "{crossover_bytes}."
    )
    return Answer(question, "two limits", detail.format_map(words))


def _gap_levels(_: Finding, words: _Words) -> Answer:
    detail = "Kernels in a graph start {fast_ns} apart in a process that has used one stream, and "
    if "launches" in words:
        detail += (
            "{slow_ns} apart after {launches} launches in a second stream. The other gap/ rows are "
            "taken after such launches."
        )
    else:
        detail += "within 10% of that after {most_launches} launches in a second stream."
    headline = "yes" if "launches" in words else "no"
    return Answer("Does using a second stream widen the gap?", headline, detail.format_map(words))


def is_comparison(row: Measurement) -> bool:
    return row.own and row.family == "compare"


def own_answers_for(subject: Subject) -> list[Answer]:
    """One for each operation and each comparison, however many axes it has."""
    variants: dict[str, list[Measurement]] = defaultdict(list)
    for row in subject.pooled.measurements.values():
        if limit_of(subject, row.name) or (is_comparison(row) and comparison_sentences(row)):
            variants[without_axes(row.name, row.axes)].append(row)
    return [
        _comparison_answer(short_name(stem), rows)
        if is_comparison(rows[0])
        else _limit_answer(subject, short_name(stem), rows)
        for stem, rows in variants.items()
    ]


def comparison_sentences(row: Measurement) -> dict[str, str]:
    """By metric. For example, "B's call is 5.6% shorter (4.1 to 7.0)"."""
    who = row.axes.get("candidate", "B")
    name = f"{who:g}" if isinstance(who, float) else who
    return {
        key: f"{name}'s {what} {_outcome(ratio)}"
        for key, what in COMPARED.items()
        if (ratio := row.metrics.get(key)) and ratio.verdict
    }


def _outcome(ratio: Metric) -> str:
    changes = [100 * (each - 1) for each in (ratio.value, ratio.low, ratio.high)]
    change, low, high = changes
    places = 2 if abs(change) < 1 and high - low < 1 else 1
    if ratio.disturbed:
        return "can't be judged, because the measurement was disturbed"
    if ratio.verdict == BETTER:
        return f"is {-change:.{places}f}% shorter ({-high:.{places}f} to {-low:.{places}f})"
    if ratio.verdict == WORSE:
        return f"is {change:.{places}f}% longer ({low:.{places}f} to {high:.{places}f})"
    if (
        ratio.verdict == TOO_NOISY and ratio.interval == "range"
    ):  # It may be narrow, and far from 1.
        return f"differs from A's by {change:+.{places}f}%, in too few repetitions to judge"
    state = "the same as" if ratio.verdict == SAME else f"{TOO_NOISY} from"
    return f"is {state} A's ({low:+.{places}f}% to {high:+.{places}f}%)"


def _comparison_answer(name: str, rows: Sequence[Measurement]) -> Answer:
    outcomes = Counter(map(_overall, rows))
    headline = next(iter(outcomes)) if len(outcomes) == 1 else "it depends"
    if len(rows) == 1:
        detail = " ".join(f"{sentence}." for sentence in comparison_sentences(rows[0]).values())
        return Answer(f"Is B faster than A in {label_of(rows[0])}?", headline, detail)
    tally = ", ".join(f"{outcome} in {count}" for outcome, count in outcomes.items())
    return Answer(f"Is B faster than A in {name}?", headline, f"Of {len(rows)} cases: {tally}.")


def _overall(row: Measurement) -> str:
    verdicts = {row.metrics[key].verdict for key in comparison_sentences(row)}
    if {BETTER, WORSE} <= verdicts:
        return "mixed"
    words = {BETTER: "faster", WORSE: "slower", TOO_NOISY: "unclear", SAME: "the same"}
    return next(word for verdict, word in words.items() if verdict in verdicts)


def _limit_answer(subject: Subject, name: str, rows: Sequence[Measurement]) -> Answer:
    limits = Counter(limit_of(subject, row.name) for row in rows)
    headline = f"the {next(iter(limits))}" if len(limits) == 1 else "it depends"
    finding = subject.pooled.finding("limit", rows[0].name)
    if len(rows) == 1 and finding:
        return Answer(
            f"What limits {label_of(rows[0])}?", headline, " ".join(_why(finding, rows[0]))
        )
    tally = ", ".join(f"the {limit} in {count}" for limit, count in limits.items())
    detail = f"Of {len(rows)} cases: {tally}. {disturbed_list(rows)}".rstrip()
    return Answer(f"What limits {name}?", headline, detail)


def _why(limit: Finding, row: Measurement) -> Iterator[str]:
    call, device = limit.number("call_ns"), limit.number("device_ns")
    if call is not None and device is not None:
        yield f"One call takes the host {format_time(call)} and the device {format_time(device)}."
    if row.disturbed:
        yield f"The measurement was {disturbed_by([row])}, so this is in doubt."
    elif limit.figures.get("device_exceeds_complete"):
        yield "The device's time exceeds that of a whole call, so this is in doubt."
    elif limit.figures.get("is_close"):
        yield "The other side comes close to limiting it."
    if waits_as_a_rule(row.metrics):
        yield "The host's time includes waiting for the device."
    elif "waits" in row.metrics:
        yield "Some calls wait for the device, which these figures leave out."
    if (speedup := limit.number("speedup_at_most")) is not None:
        times = format_value(speedup, "ratio")
        if times == "1.00":
            yield "A faster host would gain nothing."
        else:
            yield f"If the host were never late, it would run at most {times} times as fast."
