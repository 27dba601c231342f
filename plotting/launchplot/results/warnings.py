"""Why a run's figures might mislead: its warnings, and its disturbed rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from launchplot.results.fields import Fields
from launchplot.results.migration import warning_from_sentence
from launchplot.results.model import Measurement, Run, RunWarning
from launchplot.text import counted, some_of
from launchplot.units import format_count

_WORDING = {
    "invalid_queue_scale": "The driver ignored CUDA_SCALE_LAUNCH_QUEUES={value}, which is invalid.",
    "profiler": "Profiled run: {name} was attached, which adds to the cost of every call.",
    "brief": "Brief run: it took too few samples for reliable figures.",
    "not_asynchronous": "Each launch waited for its kernel, so `call` includes the kernel's time. "
    "Unset CUDA_LAUNCH_BLOCKING, or run without the tool that makes kernels run one at a time.",
    "rank_shares_gpu": "Several ranks shared the GPU, and disturbed each other's timings. Start "
    "one rank for each GPU.",
    "gpu_shared": "Another process was using the GPU. Whenever it ran a kernel, ours had to wait. "
    "Measure on an idle GPU.",
    "mps": "The GPU was shared through MPS (the Multi-Process Service), where other processes' "
    "kernels can slow ours unseen.",
    "confidential_computing": "Confidential computing was on. It makes launches and copies slower, "
    "and can make times from events wrong.",
    "host_clock": "The host's clock ran at {rate} times the rate of the GPU's, as can happen under "
    "WSL2. Divide times taken on the host, such as `call` and `complete`, by that.",
    "clocks_moved": "The GPU's core or memory clock changed during the run (the core's lay between "
    "{least_mhz} and {most_mhz} MHz), and times on the GPU change with it.",
    "busy_host": "The host was busy: a thread that wanted a whole CPU got {cpu_share} of a CPU. "
    "Stop the other work, or reserve CPUs for the run.",
    "one_cpu": "The process could use only one CPU, which it had to share with the driver's "
    "threads. Allow it two or more (with taskset, or mpirun --bind-to none).",
    "numa": "The process could run on CPUs that are far from the GPU (on another NUMA node), where "
    "launches are slower. Start it with numactl --cpunodebind={node}.",
    "disturbed": "Another process on the GPU, a pause or a change of the GPU's clocks disturbed "
    "{count} of the measurements. No conclusion is drawn from those.",
    "unstable_timings": "{count} of the timings varied by more than 30% between repetitions, or "
    "were taken on a busy host. Measure those again on a quiet host before quoting them.",
    "throttled": "The GPU was slowed ({reasons}), so its times may differ from run to run.",
}
# Each run of a fleet has its own value of these, so they are given as a range.
_RANGED: dict[str, Callable[[float], str]] = {"count": format_count, "cpu_share": "{:.0%}".format}

_CAUSES = {
    "neighbour": "another process on the GPU",
    "paused": "a pause of the process",
    "clocks": "a change of the GPU's clocks",
}


def read_warnings(header: Fields) -> list[RunWarning]:
    sentences, codes = header.texts("warnings"), header.children("warning_codes")
    if len(codes) == len(sentences):
        stated = [
            RunWarning(entry.text("code"), sentence, entry.child("figures").scalars())
            for entry, sentence in zip(codes, sentences, strict=True)
        ]
    else:
        stated = [warning_from_sentence(sentence) for sentence in sentences]

    found = []
    if not header.flag("complete", default=True):
        cause = header.text("stopped_by")
        found.append(
            RunWarning("", f"Partial run: it ended early{f' ({cause})' if cause else ''}.")
        )
    if header.flag("profiled"):
        found.append(RunWarning("profiler", "", {"name": header.text("profiler") or "a profiler"}))
    if header.flag("brief"):
        found.append(RunWarning("brief", ""))
    flagged = {warning.code for warning in found} - {""}
    return found + [warning for warning in stated if warning.code not in flagged]


def run_warnings(runs: Sequence[Run], separator: str = " ") -> list[str]:
    """Each kind of warning once, after the files that it applies to."""
    files: dict[str, dict[str, None]] = defaultdict(dict)
    alike: dict[str, list[RunWarning]] = defaultdict(list)
    for run in runs:
        for warning in run.warnings:
            kind = _words([warning], ranges=False)
            files[kind][run.source] = None
            alike[kind].append(warning)
    return [
        f"{some_of(list(files[kind]))}:{separator}{_words(group)}" for kind, group in alike.items()
    ]


def _words(alike: Sequence[RunWarning], ranges: bool = True) -> str:
    first = alike[0]
    figures = {}
    for key, value in first.figures.items():
        if key in _RANGED:
            if isinstance(value, float):
                seen = sorted(v for each in alike if isinstance(v := each.figures.get(key), float))
                ends = dict.fromkeys(map(_RANGED[key], (seen[0], seen[-1])))
                figures[key] = " to ".join(ends) if ranges else ""
        elif value is not None:
            figures[key] = f"{value:g}" if isinstance(value, float) else str(value)
    try:
        return _WORDING[first.code].format_map(figures)
    except KeyError:  # A code from a later release, or one without its figures.
        return first.sentence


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
