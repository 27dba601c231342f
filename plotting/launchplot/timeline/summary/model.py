"""What the analysis finds. The field names are the keys of the JSON output."""

from dataclasses import dataclass

from launchplot.timeline.calls.window import Selection
from launchplot.timeline.causes import Amounts, Cause


@dataclass(frozen=True)
class Times:
    count: int
    total_ns: int
    median_ns: float
    p99_ns: float
    max_ns: int


@dataclass(frozen=True)
class Costs:
    """The figures of a part of the trace. A time is None where there is nothing to time."""

    operations: int
    call: Times | None
    wait: Times | None
    run: Times | None
    peak_outstanding: int
    blocked_calls: int
    blocked_ns: int
    sync_calls: int
    sync_ns: int
    device_idle_ns: int


@dataclass(frozen=True)
class KernelRow(Costs):
    name: str


@dataclass(frozen=True)
class KernelInRange:
    name: str
    run: Times | None


@dataclass(frozen=True)
class RangeRow(Costs):
    name: str
    instances: int
    host_ns: int
    kernels: int
    by_kernel: list[KernelInRange]


@dataclass(frozen=True)
class PlaceRow:
    """What happened in an operator, module or range, and not in another inside it."""

    name: str | None  # None for what lies outside all of them
    launches: int
    idle_ns: int


@dataclass(frozen=True)
class Site:
    """A place in the program that waits, or that allocates."""

    call: str
    operator: str | None
    frame: str | None
    origin: str | None  # the innermost frame, where that is a library's and `frame` is not
    count: int
    ns: int  # in the calls
    idle_ns: int  # what they cost the device


@dataclass(frozen=True)
class StreamRow:
    label: str
    process: int
    device: int
    context: int | None
    stream: int
    operations: int
    peak_outstanding: int
    mean_outstanding: float
    blocked_calls: int
    outstanding: list[int]  # the peak in each equal part of the span


@dataclass(frozen=True)
class DeviceRow:
    device: int
    host: str
    name: str
    busy_ns: int
    idle_ns: int
    idle_while_blocked_ns: int


@dataclass(frozen=True)
class RankRow(DeviceRow):
    """One GPU of one trace file."""

    rank: int
    file: str
    identity: str
    span_ns: int
    operations: int
    active_ns: int  # from the start of its first work to the end of its last
    collective_ns: int
    unrecorded_ns: int  # the part of `unknown` for which records are missing
    account: Amounts
    limit: Cause

    @property
    def lacks_records(self) -> bool:
        """Most of `unknown` is for want of records, not for queued work that did not start."""
        return 2 * self.unrecorded_ns > self.account[Cause.UNKNOWN]


@dataclass(frozen=True)
class Shares:
    """Fractions of the span, on the GPU that is diagnosed."""

    device: int
    blocked: float
    sync: float
    idle: float
    busy: float


@dataclass(frozen=True)
class LeftOut:
    work_without_call: int
    calls_without_work: int
    unreadable_records: int
    invalid_events: int
    kernel_names: int
    range_names: int


@dataclass(frozen=True)
class StepAccount:
    name: str
    count: float
    account: Amounts  # the mean of the steps that are whole


@dataclass(frozen=True)
class Places:
    operators: list[PlaceRow]
    modules: list[PlaceRow]
    ranges: list[PlaceRow]


@dataclass(frozen=True)
class Baseline:
    """What launchbench measured on the traced machine."""

    file: str
    gpu: str
    depth: int | None
    depth_at_least: bool
    call_ns: float | None

    @property
    def limit(self) -> int | None:
        """The most that can be outstanding: the depth, and the operation that is running."""
        return None if self.depth is None or self.depth_at_least else self.depth + 1


@dataclass(frozen=True)
class Summary(Costs):
    format: str
    window: Selection
    kernels: int
    copies: int
    memsets: int
    graph_launches: int
    span_ns: int
    device_busy_ns: int
    account: Amounts
    gap_ns: int
    steps: StepAccount | None
    queue_limit: int | None
    queue_limit_source: str | None  # "trace" or "against"
    inferred_blocked_calls: int
    driver_full_records: int
    sync_stops: int
    sync_every_step: bool
    sync_idle_ns: int
    pause_ns: int
    tracer_ns: int
    launch_call_ns: float | None  # the median of the kernel launches that did not block
    shares: Shares
    against: Baseline | None
    left_out: LeftOut
    repaired_events: int
    devices: list[DeviceRow]
    streams: list[StreamRow]
    wait_sites: list[Site]
    allocation_sites: list[Site]
    places: Places
    by_kernel: list[KernelRow]
    by_range: list[RangeRow]
