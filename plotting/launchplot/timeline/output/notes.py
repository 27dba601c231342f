"""What a reader should know before trusting the figures."""

from collections import Counter
from collections.abc import Iterator

from launchplot.text import counted
from launchplot.timeline.causes import ISSUING, LEAST_STRETCH, MOST_STRETCH, Cause, work_ns
from launchplot.timeline.formats.trace import JAX
from launchplot.timeline.job import Job
from launchplot.timeline.summary.details import Details
from launchplot.timeline.summary.diagnosis import WORTH_SHARE, Diagnosis, Saving
from launchplot.timeline.summary.model import Summary
from launchplot.units import format_number, format_time

DOUBTFUL_STRETCH = 4
NEARLY = 0.9
UNSEEN_SHARE = 0.1  # of the span


def notes(job: Job, diagnosis: Diagnosis, savings: list[Saving]) -> list[str]:
    summary, details = job.summary, job.analysis.details
    return [
        *_left_out(summary, details),
        *_about_trace(summary, details),
        *_about_baseline(summary),
        *_about_job(job),
        *_about_the_unseen(summary, details),
        *_about_tracer(summary, diagnosis, savings),
    ]


def about_comparison(before: Job, after: Job) -> Iterator[str]:
    recorded = [
        (job.summary.format, job.analysis.details.has_operators, job.analysis.details.has_frames)
        for job in (before, after)
    ]
    if recorded[0] != recorded[1]:
        yield (
            "The two traces were recorded in different ways, which slow the host by different "
            "amounts. Part of the change in idle time is the tracer's."
        )
    if before.rank.name and after.rank.name and before.rank.name != after.rank.name:
        yield f"The earlier trace is of {before.rank.name}, and this one of {after.rank.name}."
    if not (before.summary.steps and after.summary.steps):
        yield (
            "Not both traces have steps, so their whole spans are compared. That is fair only if "
            "they hold the same amount of work."
        )
    for note in _left_out(before.summary, before.analysis.details):
        yield f"In the earlier trace: {note}"


def _left_out(summary: Summary, details: Details) -> Iterator[str]:
    left_out = summary.left_out
    if left_out.work_without_call:
        yield (
            f"No call was captured for {counted(left_out.work_without_call, 'device record')}. "
            "Such work counts as busy time, and is left out of call, wait and outstanding."
        )
    if left_out.calls_without_work:
        fate = "Such a call was captured into a graph, or had nothing to do."
        if details.lost_launches or len(summary.devices) > 1:
            fate = (
                "Unless such a call was captured into a graph or had nothing to do, its work was "
                "lost or had not finished, and the time in which it may have run is unknown."
            )
        yield (
            f"No work was recorded for {counted(left_out.calls_without_work, 'call')} to launch, "
            f"copy or set. {fate}"
        )
    overlapping = details.damage.overlapping
    if others := left_out.unreadable_records - overlapping:
        yield f"Left out {counted(others, 'record')} with no usable times."
    if overlapping:
        yield (
            f"Left out {counted(overlapping, 'record')} whose length is impossible: it overlaps "
            "later work in the same stream."
        )
    if kept := details.damage.overlapping_kept:
        yield (
            f"{kept:,} records overlap later work in their own stream. They are kept, since the "
            "tracer may have filed several streams under one id. If it is their lengths that are "
            "wrong, the GPU is less busy than is shown, and the limit may be another."
        )
    if summary.repaired_events:
        yield f"Repaired {counted(summary.repaired_events, 'event')} written as invalid JSON."
    if left_out.invalid_events:
        yield f"Passed over {counted(left_out.invalid_events, 'event')} written as invalid JSON."


def _about_trace(summary: Summary, details: Details) -> Iterator[str]:
    if details.whole_graphs:
        yield (
            f"The kernels inside {counted(details.whole_graphs, 'graph run')} are not counted, and "
            "the gaps between them count as busy time. Record with --cuda-graph-trace=node to see "
            "them."
        )
    if details.backlog:
        limit = ", and the queue's limit cannot be read from them" * bool(summary.blocked_calls)
        yield (
            "The first operations waited behind work that is not in the trace, or whose calls are "
            f"not. So early counts of outstanding operations are too low{limit}."
        )
    if details.serialised:
        yield (
            "Launches return only when their kernels have ended, and count as synchronising. "
            "Is CUDA_LAUNCH_BLOCKING set?"
        )
    if details.delay_ns:
        yield (
            f"Even on an idle GPU, work starts as much as {format_time(details.delay_ns)} after "
            "its call: the two clocks disagree, or launches are slow to arrive. That delay counts "
            "as time spent waiting for the host."
        )
    if details.early_starts:
        yield (
            "The host's and the device's clocks disagree: "
            f"{counted(details.early_starts, 'operation')} started before the call began, by up "
            f"to {format_time(details.earliest_start_ns)}. Waits, outstanding counts and idle time "
            "are uncertain by as much."
        )


def _about_the_unseen(summary: Summary, details: Details) -> Iterator[str]:
    if details.migrations:
        yield (
            f"Managed memory moved between the host and the GPU in "
            f"{counted(details.migrations, 'page migration')}, which count as copies. Code that "
            "touches such a page stalls until it arrives; cudaMemPrefetchAsync moves it beforehand."
        )
    if (waiting := details.unseen_waits.waiting_ns) >= UNSEEN_SHARE * summary.span_ns:
        left_out = (
            "JAX's profiler does not record an array's .block_until_ready(), though it does record "
            "jax.block_until_ready(x)"
            if summary.format == JAX
            else "PyTorch's profiler does not record waits through the driver API, such as "
            "cuStreamSynchronize, though Nsight Systems does"
        )
        yield (
            f"{left_out}. For {format_time(waiting)} the host made no call until the GPU had run "
            "dry. If it was waiting, the idle time that follows belongs to waits, and the gains "
            "differ."
        )
    loading = summary.account[Cause.INPUT] >= UNSEEN_SHARE * summary.span_ns
    if loading and not details.by_loader and "Process" not in (details.loader or ""):
        yield (
            "The data loader is taken to prepare each batch when it is asked for it. If it "
            "prefetches, then it sets the pace, and no other remedy gains anything."
        )


def _about_job(job: Job) -> Iterator[str]:
    for reason in job.passed_over:
        yield f"Passed over {reason}."
    if job.renumbered:
        yield (
            "Several files give the same rank, so ranks are numbered in the order of the files. "
            "If they are not of one run, give only those that are."
        )
    size = job.analysis.details.world_size
    if size and 1 < len(job.ranks) < size:
        yield f"These are {len(job.ranks):,} of {size:,} ranks. A straggler may be among the rest."
    uses = Counter(rank.identity for rank in job.ranks if rank.identity)
    if sharing := [rank for rank in job.ranks if uses[rank.identity] > 1]:
        gpus = len({rank.identity for rank in sharing})
        yield (
            f"{len(sharing):,} ranks share {counted(gpus, 'GPU')}. Each file shows only its own "
            "work, so such a GPU is busier than any one rank's figures say."
        )


def _about_tracer(summary: Summary, diagnosis: Diagnosis, savings: list[Saving]) -> Iterator[str]:
    span, untraced = summary.span_ns, diagnosis.untraced_ns
    if summary.tracer_ns >= WORTH_SHARE * span:
        yield (
            f"The tracer records {format_time(summary.tracer_ns)} of the idle time as its own "
            "pauses. The program does not have them untraced."
        )
    if untraced:
        # What the first step does before its first launch lies outside the span.
        step = sum(summary.steps.account.values()) if summary.steps else 0
        if not span / DOUBTFUL_STRETCH < untraced < span / NEARLY + step:
            yield (
                f"The span is {format_number(span / untraced)} times the untraced time, which a "
                "tracer does not explain. --untraced-ms must cover the same steps as the span."
            )
        elif untraced < NEARLY * work_ns(diagnosis.account):
            yield "The GPU's work alone outlasts the untraced time, so tracing slowed that too."
    elif possible := diagnosis.untraced_range:
        shorter = possible.low_ns < (1 - WORTH_SHARE) * span
        if diagnosis.other_limits:
            doubt = f"the limit could be {' or '.join(map(str, diagnosis.other_limits))} instead"
        elif shorter and any(saving.cause in ISSUING for saving in savings):
            doubt = "there is less to gain on the host"
        else:
            return
        low, high = format_time(possible.low_ns), format_time(possible.high_ns)
        yield (
            f"Tracing stretches a host-bound step {LEAST_STRETCH} to {MOST_STRETCH} times. "
            f"Untraced, this may take {low if low == high else f'{low} to {high}'}, and {doubt}. "
            "Time it with launchbench.measure, and give the total as --untraced-ms."
        )


def _about_baseline(summary: Summary) -> Iterator[str]:
    baseline = summary.against
    if baseline is None:
        return
    traced = sorted({device.name for device in summary.devices if device.name})
    if traced and baseline.gpu not in traced:
        yield f"{baseline.file} was measured on {baseline.gpu}, the trace on {', '.join(traced)}."
    if baseline.call_ns is None:
        yield f"{baseline.file} has no launch cost (latency/kernel)."
    if baseline.limit is None:
        yield f"{baseline.file} has no exact depth (depth/kernel), so the limit is inferred."
    elif summary.queue_limit_source != "against":
        seen = (
            f"calls blocked at {summary.queue_limit:,}"
            if summary.queue_limit
            else f"{summary.peak_outstanding:,} were outstanding"
        )
        yield (
            f"The measured depth allows {baseline.limit:,} outstanding operations, but {seen}. "
            "Large parameters, event records and CUDA_SCALE_LAUNCH_QUEUES move the limit."
        )
