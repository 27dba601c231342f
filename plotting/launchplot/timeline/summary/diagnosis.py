"""Draws the conclusions: the limit, the verdict, the gains, and what a change did."""

from dataclasses import dataclass

from launchplot.errors import InputError
from launchplot.timeline.account.devices import LAUNCH_ALLOWANCE_NS
from launchplot.timeline.causes import (
    LEAST_STRETCH,
    MOST_STRETCH,
    WORK,
    Amounts,
    Cause,
    corrected,
    limit_of,
    unstretched_ns,
    untraced_limit,
    work_ns,
)
from launchplot.timeline.summary.details import Details
from launchplot.timeline.summary.model import Summary
from launchplot.units import format_time

QUEUE_FULL_SHARE = 0.01
WORTH_SHARE = 0.01
NODE_NS = 200  # what a graph takes for each node, beyond the node's traced length
SHORTEST_UNTRACED = 0.5  # of the traced time of the kernels and copies


@dataclass(frozen=True)
class UntracedRange:
    """What the figures would be without the tracer, at the most and the least that it adds."""

    low_ns: int
    high_ns: int
    limits: list[Cause]
    graph_speedup: tuple[float, float] | None


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    limit: Cause
    account: Amounts  # with the tracer's whole share, where the untraced time is given
    untraced_ns: int | None
    untraced_range: UntracedRange | None
    graph_estimate_ns: int | None
    graph_speedup: float | None

    @property
    def total_ns(self) -> int:
        """The time that the limit and the gains refer to."""
        return self.untraced_ns or sum(self.account.values())

    @property
    def other_limits(self) -> list[Cause]:
        """Those that the program may have instead, without the tracer."""
        possible = self.untraced_range.limits if self.untraced_range else []
        return [cause for cause in possible if cause != self.limit]


def diagnose(summary: Summary, details: Details, untraced_ns: int | None) -> Diagnosis:
    account, total = summary.account, untraced_ns or summary.span_ns
    if untraced_ns:
        _check(summary, untraced_ns)
        account = corrected(account, untraced_ns)
    limit = untraced_limit(account, total) if untraced_ns else limit_of(account, total)
    estimate = None
    if _a_graph_applies(summary, details, limit):
        estimate = min(as_a_graph_ns(summary, details, account), total)
    # A pause of the tracer's is none of the four verdicts, so the rest of the time decides.
    decisive = limit
    if limit == Cause.TRACER:
        decisive = untraced_limit(account, max(total - account[Cause.TRACER], 1))
    return Diagnosis(
        verdict=_verdict(decisive, summary),
        limit=limit,
        account=account,
        untraced_ns=untraced_ns,
        untraced_range=None if untraced_ns else _untraced_range(account, estimate),
        graph_estimate_ns=estimate,
        graph_speedup=total / estimate if estimate else None,
    )


def as_a_graph_ns(summary: Summary, details: Details, account: Amounts) -> int:
    """A graph cannot hold a wait, so another graph is launched after each."""
    launch = round((summary.against and summary.against.call_ns) or summary.launch_call_ns or 0)
    running = work_ns(account) - summary.gap_ns + details.pieces * NODE_NS
    restarts = min(summary.sync_stops * (launch + LAUNCH_ALLOWANCE_NS), account[Cause.WAITS])
    pauses = min(details.exposed_pauses_ns, account[Cause.HOST_WORK] + account[Cause.INPUT])
    return running + launch + restarts + pauses + account[Cause.UNKNOWN]


def _a_graph_applies(summary: Summary, details: Details, limit: Cause) -> bool:
    late = summary.account[Cause.LAUNCHES] >= WORTH_SHARE * summary.span_ns
    applies = limit in (Cause.LAUNCHES, *WORK)
    return late and applies and details.kernel_launches > details.graph_launches


def _verdict(limit: Cause, summary: Summary) -> str:
    if limit == Cause.WAITS:
        return "sync_bound"
    if limit in (Cause.LAUNCHES, Cause.INPUT, Cause.HOST_WORK):
        return "launch_bound"
    return "queue_full" if summary.shares.blocked >= QUEUE_FULL_SHARE else "device_bound"


def _untraced_range(account: Amounts, estimate: int | None) -> UntracedRange:
    low, high = (max(unstretched_ns(account, each), 1) for each in (MOST_STRETCH, LEAST_STRETCH))
    limits = [untraced_limit(corrected(account, time), time) for time in (high, low)]
    speedup = (max(low / estimate, 1), max(high / estimate, 1)) if estimate else None
    return UntracedRange(low, high, list(dict.fromkeys(limits)), speedup)


def _check(summary: Summary, untraced_ns: int) -> None:
    running = summary.account[Cause.KERNELS] + summary.account[Cause.COPIES] - summary.gap_ns
    if untraced_ns < SHORTEST_UNTRACED * running:
        steps = f"all {summary.steps.count:g} steps" if summary.steps else "all that was traced"
        raise InputError(
            f"--untraced-ms gives {format_time(untraced_ns)}, but the GPU's own work takes "
            f"{format_time(running)}; give the time of {steps}, in milliseconds"
        )


@dataclass(frozen=True)
class Comparison:
    """Both accounts are as traced, since only one trace can be given its untraced time."""

    file: str
    per: str  # "step" if both traces have steps, else "span"
    limit: Cause  # of the earlier trace
    before: Amounts
    after: Amounts
    change: Amounts
    ratio: float  # after over before


def compare(before: Summary, after: Summary, file: str) -> Comparison:
    per, old, new = "span", before.account, after.account
    if before.steps and after.steps and any(before.steps.account.values()):
        per, old, new = "step", before.steps.account, after.steps.account
    return Comparison(
        file=file,
        per=per,
        limit=limit_of(before.account, before.span_ns),
        before=old,
        after=new,
        change={cause: new[cause] - old[cause] for cause in Cause},
        ratio=sum(new.values()) / sum(old.values()),
    )
