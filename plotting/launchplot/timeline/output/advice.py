"""What to try against each cause. None of it is something that the trace shows to be done."""

from collections.abc import Callable
from dataclasses import dataclass

from launchplot.text import counted, shorten
from launchplot.timeline.account.gains import Saving
from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import PROFILER_STEP, PYTORCH
from launchplot.timeline.job import Job
from launchplot.timeline.names import cut, plain_kernel
from launchplot.timeline.output.evidence import percent, starved_gpu
from launchplot.timeline.summary.diagnosis import QUEUE_FULL_SHARE, Diagnosis
from launchplot.timeline.summary.model import PlaceRow, WaitSite
from launchplot.units import format_time

NAME_WIDTH = 70
NAMED = 3
NAMED_SHARE = 0.1
SCALED_QUEUE = 1500  # A limit above this shows that the queue has been made deeper already.


@dataclass(frozen=True)
class Remedy(Saving):
    advice: str


def remedy(saving: Saving, job: Job, diagnosis: Diagnosis) -> Remedy:
    amount = f"{format_time(saving.saves_ns)} ({percent(saving.saves_ns, diagnosis.total_ns)})"
    if saving.saves_per_step_ns:
        amount += f", or {format_time(saving.saves_per_step_ns)} a step"
    worth = f"At stake: {amount}." if saving.cause == Cause.UNKNOWN else f"Saves up to {amount}."
    is_kernels = saving.cause == Cause.KERNELS
    text = _kernels(job, diagnosis.limit) if is_kernels else _ADVICE[saving.cause](job)
    return Remedy(**vars(saving), advice=f"{text} {worth}")


def for_a_full_queue(job: Job) -> list[str]:
    """These save the host's time or another GPU's, so they are not ranked with the remedies."""
    summary = job.analysis.summary
    if summary.shares.blocked < QUEUE_FULL_SHARE:
        return []
    processes = len({stream.process for stream in summary.streams})
    if starved_gpu(summary) and processes < len(summary.devices):
        return ["Feed each GPU from its own thread, or take the GPUs in turn."]
    ways = "queue fewer and larger operations (a graph launch takes one slot)"
    if summary.peak_outstanding < SCALED_QUEUE:
        ways += ", set CUDA_SCALE_LAUNCH_QUEUES=4x (which has hung Jetsons)"
    return [
        f"If the blocked thread has other work, {ways}, or launch from another thread. "
        "That frees the host; the GPU will finish no sooner."
    ]


def _launches(job: Job) -> str:
    details, places = job.analysis.details, job.summary.places
    if details.graph_launches >= details.kernel_launches:
        if not details.graph_launches:
            return "Queue fewer and larger copies: batch the small ones."
        return "The work runs as graphs already: put more steps into each."
    if details.graph_launches:
        outside = counted(details.kernel_launches, "kernel")
        text = f"Bring the {outside} launched outside the graphs into them"
    else:
        text = "Capture the repeated work as a CUDA graph"
        if details.has_operators or job.summary.format == PYTORCH:
            text += ' (torch.cuda.graph, or torch.compile(mode="reduce-overhead"))'
        if job.analysis.summary.sync_every_step:
            text += ", and keep its waits outside it"
    targets = [_busiest(rows) for rows in (places.operators, places.modules or places.ranges)]
    where = "; and from ".join(filter(None, targets))
    return f"{text}. Or fuse small kernels" + (
        f": the most launches come from {where}." if where else "."
    )


def _busiest(rows: list[PlaceRow]) -> str:
    total = sum(row.launches for row in rows)
    ranked = sorted(rows, key=lambda row: -row.launches)
    named = [row for row in ranked if row.name and row.launches >= max(NAMED_SHARE * total, 1)]
    named = [row for row in named if row.name != PROFILER_STEP]
    return ", ".join(f"{_name(row.name)} ({row.launches:,})" for row in named[:NAMED])


def _waits(job: Job) -> str:
    details = job.analysis.details
    if details.serialised:
        return "Let launches return at once: unset CUDA_LAUNCH_BLOCKING, if it is set."
    sites = sorted(job.summary.wait_sites, key=lambda site: -site.idle_ns)
    least = NAMED_SHARE * sum(site.idle_ns for site in sites)
    named = "; ".join(_site(site) for site in sites[:NAMED] if site.idle_ns >= least)
    text = f"Remove or postpone the waits{': ' * bool(named)}{named}."
    stacks_tried = details.has_frames or details.stacks_requested
    if details.has_operators and not stacks_tried and job.summary.format == PYTORCH:
        text += " A trace with with_stack=True names their functions."
    return text


def _site(site: WaitSite) -> str:
    what = f"under {_name(site.operator)}" if site.operator else f"in {_name(site.call)}"
    return f"{site.count:,} {what}" + (f" in {_name(site.frame)}" if site.frame else "")


def _input(job: Job) -> str:
    loader = job.analysis.details.loader or ""
    if "SingleProcessDataLoaderIter" in loader:
        return "The DataLoader prepares each batch in the main process: give it num_workers."
    if "MultiProcessingDataLoaderIter" in loader:
        return "The DataLoader's workers do not keep up: add more, or make each sample cheaper."
    where = f" ({_name(loader)})" if loader else ""
    return f"Make the data loader{where} faster, or let it prepare batches further ahead."


def _host_work(job: Job) -> str:
    details = job.analysis.details
    where = f", mostly in {_name(details.pause_place)}" if details.pause_place else ""
    text = (
        f"The host pauses for up to {format_time(details.longest_pause_ns)} without queuing "
        f"work{where}. Shorten the pauses, or queue work ahead of them."
    )
    if job.summary.window.is_all and not job.summary.steps:
        text += " If they are set-up, leave it out with --range or --from-ms."
    return text


def _kernels(job: Job, limit: Cause) -> str:
    kernel = job.analysis.details.kernel_to_shorten(limit)
    name = cut(plain_kernel(kernel.name), NAME_WIDTH) if kernel else ""
    if name.startswith("Graph") and job.analysis.details.whole_graphs:
        return f"Shorten the kernels inside {name}, which runs longest."
    return f"Shorten the kernel that runs longest, {name}."


def _copies(job: Job) -> str:
    details = job.analysis.details
    ways = ["move less data"]
    if 2 * details.pageable_ns > job.summary.account[Cause.COPIES]:
        ways.insert(0, "use pinned host memory")
    if details.copies_share_a_stream:
        ways.append("copy in a stream of its own, beside the kernels")
    name = _name(details.copy.name if details.copy else "")
    return f"Spend less time in copies, above all {name}: {', or '.join(ways)}."


def _collectives(job: Job) -> str:
    text = "Exchange less data, or overlap the collectives with compute."
    if len(job.ranks) < (job.analysis.details.world_size or 2):
        return (
            "A collective also waits for the slowest rank, so give the traces of all ranks to "
            f"find that one. If there is none: {text[0].lower()}{text[1:]}"
        )
    return text


def _unknown(job: Job) -> str:
    if job.rank.lacks_records:
        return (
            "Records are missing here. Trace again, for a shorter stretch, and let the work finish."
        )
    return (
        "Find what queued work waits for: an event of another stream or GPU, a host function, "
        "another process on this GPU, or work that the trace lacks."
    )


def _name(name: str | None) -> str:
    return shorten(name or "", NAME_WIDTH)


_ADVICE: dict[Cause, Callable[[Job], str]] = {
    Cause.COPIES: _copies,
    Cause.COLLECTIVES: _collectives,
    Cause.LAUNCHES: _launches,
    Cause.WAITS: _waits,
    Cause.INPUT: _input,
    Cause.HOST_WORK: _host_work,
    Cause.UNKNOWN: _unknown,
}
