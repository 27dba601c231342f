"""The findings that explain a figure, in plain words."""

from collections.abc import Callable

from launchplot.analysis.answers import Answer
from launchplot.analysis.subjects import Subject
from launchplot.results import Finding
from launchplot.units import format_value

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
