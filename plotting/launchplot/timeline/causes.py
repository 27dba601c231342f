"""The causes that a GPU's time is divided among, and which of them is the limit."""

from enum import Enum


class Cause(str, Enum):
    KERNELS = "kernels"
    COPIES = "copies"
    COLLECTIVES = "collectives"
    LAUNCHES = "launches"
    WAITS = "waits"
    ALLOCATIONS = "allocations"
    INPUT = "input"
    HOST_WORK = "host_work"
    TRACER = "tracer"
    UNKNOWN = "unknown"

    def __str__(self) -> str:
        return self.value


WORK = (Cause.KERNELS, Cause.COPIES, Cause.COLLECTIVES)
IDLENESS = tuple(cause for cause in Cause if cause not in WORK)

Amounts = dict[Cause, int]
"""Nanoseconds for each cause."""


def work_ns(amounts: Amounts) -> int:
    return sum(amounts[cause] for cause in WORK)


IDLE_SHARE = 0.25
LEAST_STRETCH, MOST_STRETCH = 1.1, 2.5  # of a host-bound step, under a tracer

# A tracer adds its time to each call and operator, so the first of these hold nearly all of it.
ISSUING = (Cause.LAUNCHES, Cause.WAITS)
OTHER_IDLENESS = (Cause.HOST_WORK, Cause.ALLOCATIONS, Cause.INPUT, Cause.UNKNOWN)


def limit_of(account: Amounts, untraced_ns: int | None = None, by_loader: bool = False) -> Cause:
    """Of an account as traced. `by_loader` says that a loader that prefetches sets the pace."""
    if by_loader:
        return Cause.INPUT
    total = untraced_ns or sum(account.values())
    if untraced_ns:
        account = corrected(account, untraced_ns) | {Cause.TRACER: 0}
    if total - work_ns(account) < IDLE_SHARE * total:
        return max(WORK, key=account.__getitem__)
    largest = max(IDLENESS, key=account.__getitem__)
    return largest if account[largest] else Cause.UNKNOWN


def corrected(account: Amounts, untraced_ns: int) -> Amounts:
    """Moves idle time to the tracer, until the rest is the untraced time. Work stays as it is."""
    result = dict(account)
    for causes in (ISSUING, OTHER_IDLENESS):
        excess = sum(account.values()) - result[Cause.TRACER] - untraced_ns
        held = sum(account[cause] for cause in causes)
        if excess > 0 and held:
            for cause in causes:
                moved = account[cause] * min(excess, held) // held
                result[cause] -= moved
                result[Cause.TRACER] += moved
    return result


def unstretched_ns(account: Amounts, stretch: float, own_work_ns: int) -> int:
    """The untraced time, had the tracer slowed the issuing of work by this factor.

    `own_work_ns` is the part of the waits' idle time in which the host issued nothing.
    """
    work = work_ns(account)
    issuing = work + sum(account[cause] for cause in ISSUING) - own_work_ns
    other = sum(account[cause] for cause in OTHER_IDLENESS) + own_work_ns
    return max(round(issuing / stretch), work) + other
