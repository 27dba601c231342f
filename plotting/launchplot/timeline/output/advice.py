"""What to try against each cause. None of it is something that the trace shows to be done."""

from collections.abc import Callable
from dataclasses import dataclass

from launchplot.text import counted, shorten
from launchplot.timeline.causes import Cause
from launchplot.timeline.formats.trace import JAX, PROFILER_STEP, PYTORCH
from launchplot.timeline.job import Job
from launchplot.timeline.names import cut, plain_kernel
from launchplot.timeline.output.evidence import percent, starved_gpu
from launchplot.timeline.summary.diagnosis import QUEUE_FULL_SHARE, Diagnosis, Saving
from launchplot.timeline.summary.model import PlaceRow, Site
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
    worth = f"{'Saves' if diagnosis.limit_certain else 'As traced, saves'} up to {amount}."
    if saving.cause == Cause.UNKNOWN:
        worth = f"At stake: {amount}."
    text = _ADVICE[saving.cause](job)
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
    if _reads_a_condition_back(job) and job.analysis.summary.sync_every_step:
        return (
            "XLA launches each turn of a lax.while_loop from the host. Do more work in a turn, or "
            "use a lax.scan of a fixed length, with unroll, which XLA can capture as a graph."
        )
    if details.graph_launches:
        outside = counted(details.kernel_launches, "kernel")
        text = f"Bring the {outside} launched outside the graphs into them"
    else:
        text = "Capture the repeated work as a CUDA graph"
        if job.summary.format == JAX:
            text = "Put more work under one jax.jit, for XLA to capture as a graph"
        elif details.has_operators or job.summary.format == PYTORCH:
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
    text = f"Remove or postpone the waits{_costliest(job.summary.wait_sites)}."
    if _reads_a_condition_back(job):
        text += (
            " A lax.while_loop or lax.cond reads its condition back to the host; a lax.scan of a "
            "fixed length does not."
        )
    return text + _stacks(job)


def _reads_a_condition_back(job: Job) -> bool:
    """A copy to the host from inside a jitted function."""
    sites = job.summary.wait_sites
    return job.summary.format == JAX and any("DtoH" in s.call and s.operator for s in sites)


def _allocations(job: Job) -> str:
    sites, details = job.summary.allocation_sites, job.analysis.details
    way = "Allocate once and keep the memory, or take it from a pool (cudaMallocAsync)"
    if 2 * sum(site.ns for site in sites if "Async" in site.call) > sum(site.ns for site in sites):
        way = "Let the pool keep its memory: raise its cudaMemPoolAttrReleaseThreshold"
    elif details.has_operators and job.summary.format != JAX:
        way = (
            "Allocate once and keep the memory, or let PyTorch's pool keep it (no "
            "torch.cuda.empty_cache(), and few different shapes)"
        )
    return f"Avoid the allocations{_costliest(sites)}. {way}.{_stacks(job)}{_set_up(job)}"


def _costliest(sites: list[Site]) -> str:
    least = NAMED_SHARE * sum(site.idle_ns for site in sites)
    ranked = sorted(sites, key=lambda site: -site.idle_ns)[:NAMED]
    named = "; ".join(_site(site) for site in ranked if site.idle_ns >= least or site is ranked[0])
    return f": {named}" if named else ""


def _site(site: Site) -> str:
    what = f"under {_name(site.operator)}" if site.operator else f"in {_name(site.call)}"
    where = f" in {_name(site.frame)}" if site.frame else ""
    return f"{site.count:,} {what}{where}" + (
        f" (through {_name(site.origin)})" * bool(site.origin)
    )


def _stacks(job: Job) -> str:
    details = job.analysis.details
    tried = details.has_frames or details.stacks_requested
    helps = details.has_operators and not tried and job.summary.format == PYTORCH
    return " A trace with with_stack=True names their functions." * helps


def _set_up(job: Job) -> str:
    may_be = job.summary.window.is_all and not job.summary.steps
    return " If they are set-up, leave it out with --range or --from-ms." * may_be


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
    lead = f"The host pauses for up to {format_time(details.longest_pause_ns)} without queuing work"
    if not details.longest_pause_ns:  # The account gives that idle time to the waits.
        lead = "The host does other work between its waits and its next launches"
    if details.collecting_ns >= max(NAMED_SHARE * job.rank.account[Cause.HOST_WORK], 1):
        return (
            f"{lead}. Python's garbage collection takes {format_time(details.collecting_ns)} of "
            "the idle time: call gc.freeze() after set-up, or collect less often."
        )
    where = f", mostly in {_name(details.pause_place)}" if details.pause_place else ""
    managed = " It touches managed memory in them: prefetch that to the host."
    return (
        f"{lead}{where}. Shorten the pauses, or queue work ahead of them."
        f"{managed * details.migrations_in_pauses}{'' if where else _stacks(job)}{_set_up(job)}"
    )


def _kernels(job: Job) -> str:
    name = cut(plain_kernel(job.analysis.gains.kernel or ""), NAME_WIDTH)
    if name.startswith(("Graph", "CudaGraph")) and job.analysis.details.whole_graphs:
        return f"Shorten the kernels inside {name}."
    return f"Shorten the kernel {name}."


def _copies(job: Job) -> str:
    details = job.analysis.details
    ways = ["move less data"]
    if 2 * details.pageable_ns > job.summary.account[Cause.COPIES]:
        ways.insert(0, "use pinned host memory")
    if details.copies_share_a_stream:
        ways.append("copy in a stream of its own, beside the kernels")
    name = _name(details.copy)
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
    if 2 * job.analysis.details.unrecorded_graphs_ns > job.rank.account[Cause.UNKNOWN]:
        return (
            "The GPU was probably busy in a graph's WHILE node, of which only the first turn was "
            "recorded. Record each graph as a whole, with nsys --cuda-graph-trace=graph."
        )
    if job.rank.lacks_records:
        return (
            "Records are missing here. Trace again, for a shorter stretch, and let the work finish."
        )
    return (
        "Find what queued work waits for: an event of another stream or GPU, a host function, "
        "another process on this GPU, or work that the trace lacks, such as a graph's WHILE node."
    )


def _name(name: str | None) -> str:
    return shorten(name or "", NAME_WIDTH)


_ADVICE: dict[Cause, Callable[[Job], str]] = {
    Cause.KERNELS: _kernels,
    Cause.COPIES: _copies,
    Cause.COLLECTIVES: _collectives,
    Cause.LAUNCHES: _launches,
    Cause.WAITS: _waits,
    Cause.ALLOCATIONS: _allocations,
    Cause.INPUT: _input,
    Cause.HOST_WORK: _host_work,
    Cause.UNKNOWN: _unknown,
}
