"""The findings that the first release only printed, and the sentences that neither one stored."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from launchplot.results.model import Finding, Measurement, Metric, Run
from launchplot.results.names import GRAPH_CHAIN, RATE
from launchplot.units import format_value

_GRAPH_BUILDING = ("capture", "instantiate", "upload", "first_complete")
_GRAPH_TIMES = (*_GRAPH_BUILDING, "complete", "stream_complete")

_UNITS = {"ns": "ns", "bytes": "bytes", "ratio": "ratio", "most": "ratio"}  # By a key's last word.
_PAUSE_CAUSES = {
    "none": "A pause costs little on this machine.",
    "too_noisy": "That varied too much to tell whether a pause costs anything.",
    "gpu_idle": "The cause is the GPU going idle, not the thread's sleep.",
    "host_sleep": "The cause is the host thread's sleep, not the idle GPU.",
    "host_caches": "The cause is on the host, and cold CPU caches are enough to explain most of "
    "it: emptying them, with no pause, gives {cache_flush_ns}.",
    "host": "The cause is on the host, not the idle GPU: the launch call itself is slow, even "
    "while the GPU is busy.",
    "unknown": "These measurements don't separate the causes.",
}
_PAUSE_REMEDIES = {
    "spin_ns": "spinning instead of sleeping",
    "busy_gpu_ns": "keeping the GPU busy",
    "warm_up_ns": "an untimed warm-up launch in another stream",
}

_Words = Mapping[str, str | bool]  # A finding's figures, numbers as text, without the null ones.


def draw(run: Run) -> tuple[Finding, ...]:
    """The first release's other findings only repeat a metric."""
    return (*_launch_bound(run), *_graph_pays(run))


def with_text(finding: Finding, run: Run) -> Finding:
    if finding.text:
        return finding
    words = {
        key: format_value(value, _UNITS.get(key.rpartition("_")[2], "calls"))
        if isinstance(value, float)
        else value
        for key, value in finding.figures.items()
        if value is not None
    }
    templates: dict[str, Callable[[_Words], str]] = {
        "launch_bound": _launch_bound_text,
        "graph_pays": _graph_pays_text,
        "pause_cost": _pause_cost_text,
        "depth_law": _depth_law_text,
        "gap_levels": _gap_levels_text,
        "limit": lambda words: " ".join(_limit_text(words, run.measurements[finding.measurement])),
    }
    try:
        return replace(finding, text=templates[finding.code](words).format_map(words))
    except KeyError:  # The report needs no sentence for it, or it lacks a figure.
        return finding


def _launch_bound(run: Run) -> Iterator[Finding]:
    rate, gap = run.trusted(RATE, "rate"), run.trusted("gap/stream", "gap")
    if rate and gap and rate.value > 0:
        # The rate counts completions, so a host that outruns the device reads as one gap.
        period = 1e9 / rate.value
        shorter = None if period < 1.1 * gap.value else period - gap.value
        figures = {"period_ns": period, "gap_ns": gap.value, "shorter_than_ns": shorter}
        yield Finding("launch_bound", figures)


def _graph_pays(run: Run) -> Iterator[Finding]:
    graphs = {
        nodes: row.metrics
        for row in run.measurements.values()
        if not row.own and row.name.startswith(GRAPH_CHAIN) and len(row.axes) == 1
        if isinstance(nodes := row.axes.get("nodes"), float)
        if all(key in row.metrics for key in _GRAPH_TIMES)
    }
    if not graphs or any(graph["complete"].disturbed for graph in graphs.values()):
        return
    # The smallest size from which every measured graph beats the stream, with disjoint intervals.
    smallest, largest = None, max(graphs)
    for nodes in sorted(graphs, reverse=True):
        if graphs[nodes]["complete"].high >= graphs[nodes]["stream_complete"].low:
            break
        smallest = nodes
    figures = {
        "nodes": smallest,
        "replays": None if smallest is None else _replays_to_repay(graphs[smallest]),
        "largest_nodes": largest,
        "largest_replays": None if smallest is None else _replays_to_repay(graphs[largest]),
    }
    yield Finding("graph_pays", figures)


def _replays_to_repay(graph: Mapping[str, Metric]) -> float:
    replay = graph["complete"].value
    building = sum(graph[key].value for key in _GRAPH_BUILDING) - replay
    return float(max(1, math.ceil(building / (graph["stream_complete"].value - replay))))


def _launch_bound_text(words: _Words) -> str:
    if "shorter_than_ns" in words:
        return "With kernels shorter than {shorter_than_ns}, the GPU waits for the host."
    return "One thread keeps up with the device, even for empty kernels."


def _graph_pays_text(words: _Words) -> str:
    def many(key: str, noun: str) -> str:
        return f"{{{key}}} {noun}{'' if words[key] == '1' else 's'}"

    largest = many("largest_nodes", "kernel")
    if "nodes" not in words:
        return f"A graph of {largest} does not clearly beat single launches."
    size, times = many("nodes", "kernel"), many("replays", "replay")
    text = f"A graph of {size} repays the cost of building it after {times}"
    if words["largest_nodes"] != words["nodes"]:
        text += f", and one of {largest} after {{largest_replays}}"
    return f"{text}."


def _pause_cost_text(words: _Words) -> str:
    remedies = [f"{what} ({{{key}}})" for key, what in _PAUSE_REMEDIES.items() if key in words]
    return (
        "After a 10 ms sleep, a launch takes {complete_ns} to complete, {complete_ratio} times the "
        f"usual. {_PAUSE_CAUSES[str(words['cause'])]}"
    ) + f" What helps: {'; '.join(remedies)}." * bool(remedies)


def _depth_law_text(words: _Words) -> str:
    if "holds" not in words:
        return "No size of kernel parameters that was tried fills its {slots} slots sooner."
    if not words["holds"]:
        text = "A limit in slots and a limit in bytes do not explain its depth on this machine"
        return text + ": they miss by up to {worst_error} launches" * ("worst_error" in words) + "."
    return (
        "The queue has {slots} slots and a buffer of {buffer_bytes}. A launch takes one slot, and "
        "{launch_bytes} plus its parameters, so fewer launches fit once the parameters exceed "
        "{crossover_bytes}."
    )


def _gap_levels_text(words: _Words) -> str:
    text = "Kernels in a graph start {fast_ns} apart in a process that has used one stream, and "
    if "launches" not in words:
        return text + "within 10% of that after {most_launches} launches in a second stream."
    return text + (
        "{slow_ns} apart after {launches} launches in a second stream. The other gap/ rows are "
        "taken after such launches."
    )


def _limit_text(words: _Words, row: Measurement) -> Iterator[str]:
    yield "One call takes the host {call_ns} and the device {device_ns}."
    if row.disturbed:
        yield "The measurement was disturbed, so this is in doubt."
    elif words.get("device_exceeds_complete"):
        yield "The device's time exceeds that of a whole call, so this is in doubt."
    elif words.get("is_close"):
        yield "The other side comes close to limiting it."
    waits = row.metrics["waits"].value if "waits" in row.metrics else 0
    if waits >= 0.5:
        yield "The host's time includes waiting for the device."
    elif waits > 0:
        yield "Some calls wait for the device, which these figures leave out."
    if words.get("speedup_at_most") == "1.00":
        yield "A faster host would gain nothing."
    elif "speedup_at_most" in words:
        yield "If the host were never late, it would run at most {speedup_at_most} times as fast."
