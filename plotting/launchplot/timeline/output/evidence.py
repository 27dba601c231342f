"""The sentence that names the limit, and those that support it."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from launchplot.text import counted
from launchplot.timeline.causes import WORK, Cause, work_ns
from launchplot.timeline.job import Job
from launchplot.timeline.summary.diagnosis import (
    QUEUE_FULL_SHARE,
    WORTH_SHARE,
    Comparison,
    Diagnosis,
    Saving,
)
from launchplot.timeline.summary.model import DeviceRow, Summary
from launchplot.units import format_number, format_time

STARVED_SHARE = 0.05  # of the blocked time: a GPU that idles less lost nothing to it
FEW_WAITS = 3


@dataclass(frozen=True)
class Style:
    meaning: str
    subject: str  # of "... the limit"
    mark: str  # in the terminal's bar
    colour: str


STYLES = {
    Cause.KERNELS: Style("running kernels", "the GPU's kernels are", "#", "#009E73"),
    Cause.COPIES: Style("copying or setting memory", "copies are", "=", "#8FD6BF"),
    Cause.COLLECTIVES: Style(
        "exchanging with other ranks, or waiting for them", "collectives are", "%", "#00523C"
    ),
    Cause.LAUNCHES: Style(
        "idle: the host issues work too slowly", "the host's launches are", ".", "#F6DDA6"
    ),
    Cause.WAITS: Style(
        "idle: the queue refills after the host waited", "the host's waits are", "w", "#8E4A85"
    ),
    Cause.ALLOCATIONS: Style(
        "idle: the host allocates or frees memory", "allocations are", "a", "#E8746B"
    ),
    Cause.INPUT: Style(
        "idle: the host is in the data loader", "the data loader is", "i", "#E69F00"
    ),
    Cause.HOST_WORK: Style(
        "idle: the host pauses for other work", "other work on the host is", "h", "#8C5A2B"
    ),
    Cause.TRACER: Style("idle: the tracer holds the host up", "the tracer is", "t", "#56B4E9"),
    Cause.UNKNOWN: Style("records are missing, or queued work did not start", "", "?", "#555555"),
}


def percent(part: float, whole: float) -> str:
    """Never rounds something to nothing, or a part to the whole."""
    share = part / whole
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def headline(job: Job, diagnosis: Diagnosis) -> str:
    finding = _finding(job, diagnosis)
    if diagnosis.limit_certain:
        return finding[0].upper() + finding[1:] + "."
    others = " or ".join(map(str, diagnosis.other_limits))
    return (
        "This trace can't tell what the limit is, because tracing slows the host: to find out, "
        "time the same steps without the tracer, and give that time as --untraced-ms. "
        f"As traced, {finding}. Without the tracer, the limit could be {others}."
    )


def _finding(job: Job, diagnosis: Diagnosis) -> str:
    limit, account, total = diagnosis.limit, diagnosis.account, _whole(diagnosis)
    measured = "untraced" if diagnosis.untraced_ns else "traced"
    whole = f"the {format_time(diagnosis.total_ns)} {measured}"
    share = f"{percent(account[limit], total)} of {whole}"
    role = ", the straggler" * (job.straggler is not None)
    where = f" on rank {job.rank.rank}{role}" * (len(job.ranks) > 1)
    if limit == Cause.UNKNOWN:
        works = f"the GPU works for only {percent(work_ns(account), total)} of {whole}"
        return f"the trace does not show the limit{where}: {works}"
    lead = f"{STYLES[limit].subject} the limit{where}"
    if limit in WORK:
        return f"{lead}: they take {share}"
    if doubts := " or ".join(_doubts(job, limit)):
        lead += f", unless {doubts}"
    return f"{lead}: that leaves the GPU idle for {share}"


def _doubts(job: Job, limit: Cause) -> Iterator[str]:
    """What would look the same in this trace as its limit does."""
    details, idle = job.analysis.details, job.rank.account[limit]
    unseen = details.unseen_waits
    if limit in (Cause.LAUNCHES, Cause.HOST_WORK) and unseen.likely and 2 * unseen.idle_ns > idle:
        yield "the host is in waits that this tracer does not record"
    if limit == Cause.LAUNCHES and details.slow_dispatch_ns:
        gap = format_time(details.slow_dispatch_ns)
        yield f"the {gap} between two of them is the program's own work"
    if limit == Cause.ALLOCATIONS and 2 * details.frees_after_graphs_ns > idle:
        yield "the frees wait for a graph's WHILE node, whose turns a tracer may leave out"


def verdict(diagnosis: Diagnosis) -> str:
    """No label is printed for a limit that is not known."""
    unknown = diagnosis.limit == Cause.UNKNOWN and diagnosis.verdict == "device_bound"
    if unknown or not diagnosis.limit_certain:
        return "No verdict from this trace"
    return f"Verdict: {diagnosis.verdict}"


def share_of(cause: Cause, diagnosis: Diagnosis) -> str:
    """Given the untraced time, the tracer's share comes on top of it."""
    extra = cause == Cause.TRACER and diagnosis.untraced_ns is not None
    return "+" * extra + percent(diagnosis.account[cause], _whole(diagnosis))


def _whole(diagnosis: Diagnosis) -> int:
    """Traced work can take a little longer than the whole run does untraced."""
    return max(diagnosis.total_ns, work_ns(diagnosis.account))


def evidence(job: Job, diagnosis: Diagnosis, savings: list[Saving]) -> list[str]:
    summary = job.analysis.summary
    return [
        _device_time(job, diagnosis),
        *_unknown(job, diagnosis),
        *_ranks(job),
        *_full_queue(summary),
        *_waits(job, diagnosis),
        *_next_limit(job, diagnosis, savings),
        *_graph(summary, diagnosis),
        *_assumed(job, savings),
    ]


def starved_gpu(summary: Summary) -> DeviceRow | None:
    """A GPU that ran dry while the host was blocked by a full queue."""
    starved = max(summary.devices, key=lambda device: device.idle_while_blocked_ns)
    return starved if starved.idle_while_blocked_ns > STARVED_SHARE * summary.blocked_ns else None


def change(comparison: Comparison) -> str:
    before, after = sum(comparison.before.values()), sum(comparison.after.values())
    subject = "A step" if comparison.per == "step" else "The span"
    text = f"{subject} took {format_time(before)} before and takes {format_time(after)} now"
    cause = max(Cause, key=lambda each: abs(comparison.change[each]))
    moved = comparison.change[cause]
    if abs(moved) < WORTH_SHARE * before:
        return f"{text}. No cause changed by as much as 1% of that."
    return (
        f"{text}, {format_number(comparison.ratio)} times as long. The largest change is in "
        f"{cause}: {format_time(abs(moved))} {'more' if moved > 0 else 'less'}."
    )


def _device_time(job: Job, diagnosis: Diagnosis) -> str:
    rank = job.rank
    subject = f"GPU {rank.device} of rank {rank.rank}" if len(job.ranks) > 1 else "the GPU"
    subject = f"As traced, {subject}" if diagnosis.untraced_ns else subject.replace("the", "The")
    gaps, collectives = job.summary.gap_ns, rank.account[Cause.COLLECTIVES]
    text = (
        f"{subject} was busy for {percent(rank.busy_ns, rank.span_ns)} of the span, and idle "
        f"waiting for the host for {percent(rank.idle_ns, rank.span_ns)} "
        f"({format_time(rank.idle_ns)})."
    )
    if collectives >= WORTH_SHARE * rank.span_ns:
        text += f" Of the busy time, {format_time(collectives)} is collectives, not compute."
    if gaps >= WORTH_SHARE * rank.span_ns:
        text += (
            f" The short gaps between queued operations, {format_time(gaps)}, count with the work."
        )
    return text


def _unknown(job: Job, diagnosis: Diagnosis) -> Iterator[str]:
    unknown = job.rank.account[Cause.UNKNOWN]
    if diagnosis.limit != Cause.UNKNOWN or not unknown:
        return
    details = job.analysis.details
    flaw = "records are missing" if job.rank.lacks_records else "queued work did not start"
    if 2 * details.unrecorded_graphs_ns > unknown:
        flaw = "graphs ran on long after their last recorded kernel"
    yield (
        f"The cause of {format_time(unknown)} is unknown, mainly because {flaw}. The longest such "
        f"gap is {format_time(details.longest_unknown_ns)}. It does not mean that the kernels are "
        "slow."
    )


def _ranks(job: Job) -> Iterator[str]:
    others = [rank.collective_ns for rank in job.ranks if rank is not job.rank]
    if job.straggler is not None:
        usual, own = median([time for time in others if time]), job.rank.collective_ns
        yield (
            f"The others wait for rank {job.straggler}: it spends "
            f"{format_time(own) if own else 'no time'} in collectives, and they spend "
            f"{format_time(usual)}."
        )
    elif others:
        lead = "No rank keeps the others waiting in collectives. " * any(others)
        yield f"{lead}This is the one of {len(job.ranks):,} that waited least for its host."


def _full_queue(summary: Summary) -> Iterator[str]:
    if not summary.blocked_calls:
        return
    where = f" at {summary.queue_limit:,} outstanding operations" if summary.queue_limit else ""
    yield (
        f"A full queue blocked {counted(summary.blocked_calls, 'call')}{where}. The host lost "
        f"{format_time(summary.blocked_ns)}: {percent(summary.shares.blocked, 1)} of the span for "
        "the thread that lost most."
    )
    if summary.shares.blocked < QUEUE_FULL_SHARE:
        return
    if starved := starved_gpu(summary):
        yield (
            f"GPU {starved.device} had no work for {format_time(starved.idle_while_blocked_ns)} "
            "while the host was blocked."
        )
    else:
        yield "The GPU had work queued throughout, so the full queue costs the GPU nothing."


def _waits(job: Job, diagnosis: Diagnosis) -> Iterator[str]:
    summary, total = job.analysis.summary, diagnosis.total_ns
    if summary.sync_stops < FEW_WAITS and diagnosis.limit != Cause.WAITS:
        return
    lead = f"The GPU went idle after {summary.sync_stops:,} of the host's waits."
    saved = job.analysis.gains.saves_ns.get(Cause.WAITS, 0)
    hidden = summary.account[Cause.WAITS] and not diagnosis.account[Cause.WAITS]
    if hidden and saved < WORTH_SHARE * total:
        yield f"{lead} Their cost is too small to tell from the tracer's."
        return
    bound = "only" if saved < WORTH_SHARE * total else "up to"
    gain = f"{bound} {format_time(saved)} ({percent(saved, total)})" if saved else "nothing"
    yield f"{lead} Without them it would gain {gain}."


def _next_limit(job: Job, diagnosis: Diagnosis, savings: list[Saving]) -> Iterator[str]:
    """Why a cause that takes much of the time has a small remedy, or none."""
    if job.analysis.details.by_loader:
        yield (
            "The data loader prefetches, and still falls behind throughout. Until it is faster, "
            "a graph or any other remedy only makes the host wait longer for the next batch."
        )
        return
    saved = {saving.cause: saving.saves_ns for saving in savings}
    if diagnosis.limit == Cause.KERNELS and Cause.KERNELS not in saved:
        yield (
            "No one kernel is worth shortening: each is a small part of the time, or other work "
            "on the GPU or the host would take as long without it."
        )


def _assumed(job: Job, savings: list[Saving]) -> Iterator[str]:
    """What a gain rests on, where the trace cannot show it."""
    details, causes = job.analysis.details, {saving.cause for saving in savings}
    if details.slow_dispatch_ns and Cause.LAUNCHES in causes:
        yield (
            f"The host spends {format_time(details.slow_dispatch_ns)} between two launches, which "
            "is taken for a framework's dispatch. If it is the program's own work, a graph will "
            "not remove it."
        )
    if details.prefetching and causes - {Cause.INPUT, Cause.UNKNOWN}:
        yield (
            "The gains hold only as far as the data loader can keep up with a faster loop, which "
            "the trace does not show. Time the loader alone: no step can be shorter than that."
        )


def _graph(summary: Summary, diagnosis: Diagnosis) -> Iterator[str]:
    estimate, speedup = diagnosis.graph_estimate_ns, diagnosis.graph_speedup
    if not estimate or not speedup or estimate > (1 - WORTH_SHARE) * diagnosis.total_ns:
        return
    text = (
        f"As a CUDA graph, this work would take about {format_time(estimate)}: "
        f"{format_number(speedup)} times as fast as {'un' * bool(diagnosis.untraced_ns)}traced."
    )
    if diagnosis.untraced_range and diagnosis.untraced_range.graph_speedup:
        low, high = (
            format_number(round(each, 1)) for each in diagnosis.untraced_range.graph_speedup
        )
        factor = low if low == high else f"{low} to {high}"
        text += f" Tracing inflates the host's share, so untraced, expect {factor} times."
    yield text
    traced, measured = summary.launch_call_ns, summary.against and summary.against.call_ns
    if traced and measured:
        yield (
            f"A launch call took {format_time(traced)} here, and launchbench measured "
            f"{format_time(measured)} for an empty kernel."
        )
