"""The most that removing each cause could save."""

from dataclasses import dataclass

from launchplot.timeline.causes import WORK, Cause
from launchplot.timeline.summary.details import Details
from launchplot.timeline.summary.diagnosis import (
    NODE_NS,
    WORTH_SHARE,
    Diagnosis,
    as_a_graph_ns,
)
from launchplot.timeline.summary.model import Summary


@dataclass(frozen=True)
class Saving:
    cause: Cause
    saves_ns: int
    saves_per_step_ns: int | None


def savings(summary: Summary, details: Details, diagnosis: Diagnosis) -> list[Saving]:
    """Largest first, without those under 1% of the time."""
    account, total = diagnosis.account, diagnosis.total_ns
    most = {cause: account[cause] for cause in Cause if cause != Cause.TRACER}
    if details.kernel_launches > details.graph_launches:
        # A graph also narrows the gaps between kernels that were queued in time.
        gaps = max(summary.gap_ns - details.pieces * NODE_NS, 0)
        as_a_graph = total - as_a_graph_ns(summary, details, account)
        most[Cause.LAUNCHES] = min(account[Cause.LAUNCHES] + gaps, as_a_graph)
    kernel = details.kernel_to_shorten(diagnosis.limit)
    most[Cause.KERNELS] = kernel.ns if kernel else 0
    if diagnosis.limit not in WORK:
        most[Cause.COPIES] = details.pageable_ns
        most[Cause.COLLECTIVES] *= diagnosis.limit == Cause.UNKNOWN
    worth = [
        Saving(cause, saved, _per_step(summary, cause, saved))
        for cause, saved in most.items()
        if saved >= WORTH_SHARE * total
    ]
    return sorted(worth, key=lambda saving: -saving.saves_ns)


def _per_step(summary: Summary, cause: Cause, saved: int) -> int | None:
    """What lies outside the steps, such as set-up, is no part of a step's saving."""
    if summary.steps is None:
        return None
    if saved > summary.account[cause]:  # It comes from the gaps, which lie among the kernels.
        cause = max(WORK, key=summary.account.__getitem__)
    return round(saved * summary.steps.account[cause] / max(summary.account[cause], 1))
