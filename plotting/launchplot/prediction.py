"""When a burst of launches returns and completes, from a run's constants."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from launchplot.errors import InputError
from launchplot.results import Measurement, Metric, Run
from launchplot.results.names import GRAPH_CHAIN, RATE
from launchplot.results.warnings import disturbed_list
from launchplot.units import format_count

SHORTEST_CHECKED_BURST = 16

LAW = "depth/law"
_LAW_FIGURES = ("slots", "buffer_bytes", "launch_bytes")
_LONG_CHAIN = 1000
_BURST = re.compile(r"burst/launches:([1-9][0-9]{0,11})/kernel_ns:([0-9]{1,12})")

MOST_PARAMETER_BYTES = 32_764


@dataclass(frozen=True)
class Constants:
    per_launch_ns: float  # The host's mean time for each launch in a sustained loop.
    gap_ns: float
    round_trip_ns: float
    depth: float
    depth_at_least: bool = False
    graph_gap_ns: float | None = None
    graph_round_trip_ns: float | None = None
    notes: tuple[str, ...] = ()
    first_call_extra_ns: float = 0  # The user's call, less the plain one in the round trip.


@dataclass(frozen=True)
class Prediction:
    returned_ns: float
    complete_ns: float
    host_blocks: bool | None  # None where the burst outgrows a depth that is only a lower bound.
    launch_bound: bool
    graph_complete_ns: float | None


@dataclass(frozen=True)
class Burst:
    launches: int
    kernel_ns: int
    metric: str  # returned or complete
    measured: Metric


@dataclass(frozen=True)
class Accuracy:
    bursts: int
    median_error: float
    worst_error: float


def constants_of(run: Run, own_call_ns: float | None = None) -> Constants:
    """Reads no burst, so that the measured bursts can test the prediction.

    `own_call_ns` is the host's time for each launch in the user's loop, in place of the file's.
    """
    notes = []
    rate = run.metric(RATE, "rate")
    first_call_extra_ns = 0.0
    if own_call_ns is not None:
        per_launch_ns = own_call_ns
        first_call_extra_ns = own_call_ns - _required(run, "latency/kernel", "call", "ns").value
    elif rate and rate.unit == "1/s" and rate.value > 0:
        per_launch_ns = 1e9 / rate.value
    else:
        per_launch_ns = _required(run, "latency/kernel", "call", "ns").value
        notes.append(
            f"The file has no {RATE}, so the median call stands in for the mean time of a "
            "launch in a long loop. Where the host sets the pace, the times are usually too short."
        )
    depth = _required(run, "depth/kernel", "depth", "calls")
    used = ["latency/kernel", "depth/kernel", "gap/stream", *[RATE] * (own_call_ns is None)]
    if disturbed := disturbed_list(row for name in used if (row := run.catalogue_row(name))):
        notes.append(f"{disturbed} The prediction rests on that, and may be wrong.")
    return Constants(
        per_launch_ns=per_launch_ns,
        gap_ns=_required(run, "gap/stream", "gap", "ns").value,
        round_trip_ns=_required(run, "latency/kernel", "complete", "ns").value,
        first_call_extra_ns=first_call_extra_ns,
        depth=depth.value,
        depth_at_least=depth.at_least,
        graph_gap_ns=_graph_gap_ns(run),
        graph_round_trip_ns=_optional_ns(run, f"{GRAPH_CHAIN}1", "complete"),
        notes=tuple(notes),
    )


def with_parameters(constants: Constants, run: Run, size: int, has_own_call: bool) -> Constants:
    """For kernels with `size` bytes of parameters. The user's own call already includes them."""
    depth = depth_with(run, size)
    extra = Estimate(0)
    if not has_own_call:
        extra = extra_call_with(run, size, _required(run, "latency/kernel", "call", "ns").value)
    return replace(
        constants,
        depth=depth.value,
        depth_at_least=depth.at_least,
        per_launch_ns=constants.per_launch_ns + extra.value,
        first_call_extra_ns=constants.first_call_extra_ns + extra.value,
        notes=(*constants.notes, *filter(None, (depth.note, extra.note))),
    )


def predict(constants: Constants, launches: int, kernel_ns: float) -> Prediction:
    period_ns = kernel_ns + constants.gap_ns
    unhindered_ns = launches * constants.per_launch_ns
    # The last call returns once all but a queue's worth of the earlier launches have run.
    drained_ns = (launches - constants.depth - 1) * period_ns
    blocks = drained_ns > unhindered_ns
    returned_ns = max(unhindered_ns, drained_ns)
    first_complete_ns = constants.round_trip_ns + constants.first_call_extra_ns + kernel_ns
    the_rest_ns = (launches - 1) * max(constants.per_launch_ns, period_ns)
    graph_ns = None
    if constants.graph_gap_ns is not None:
        round_trip_ns = constants.graph_round_trip_ns or constants.round_trip_ns
        graph_ns = round_trip_ns + launches * kernel_ns + (launches - 1) * constants.graph_gap_ns
    return Prediction(
        returned_ns=returned_ns,
        complete_ns=max(returned_ns, first_complete_ns + the_rest_ns),
        host_blocks=None if blocks and constants.depth_at_least else blocks,
        launch_bound=constants.per_launch_ns > period_ns,
        graph_complete_ns=graph_ns,
    )


def predicted_ns(constants: Constants, launches: int, kernel_ns: float, metric: str) -> float:
    prediction = predict(constants, launches, kernel_ns)
    return prediction.returned_ns if metric == "returned" else prediction.complete_ns


def constants_or_none(run: Run) -> Constants | None:
    try:
        return constants_of(run)
    except InputError:
        return None


def measured_bursts(run: Run) -> list[Burst]:
    return [
        Burst(int(match[1]), int(match[2]), key, metric)
        for name, row in run.measurements.items()
        if not row.own and not row.disturbed and (match := _BURST.fullmatch(name))
        for key, metric in row.metrics.items()
        if key in ("returned", "complete") and metric.unit == "ns" and metric.value > 0
    ]


def accuracy(constants: Constants, bursts: Sequence[Burst], metric: str) -> Accuracy | None:
    errors = [
        abs(predicted_ns(constants, b.launches, b.kernel_ns, metric) / b.measured.value - 1)
        for b in bursts
        if b.metric == metric and b.launches >= SHORTEST_CHECKED_BURST
    ]
    return Accuracy(len(errors), statistics.median(errors), max(errors)) if errors else None


def _required(run: Run, name: str, key: str, unit: str) -> Metric:
    metric = run.metric(name, key)
    if metric and metric.unit == unit and metric.value >= 0:
        return metric
    row = run.catalogue_row(name)
    if metric:
        cause = f"is {metric.value:g} {metric.unit}"
    elif row and row.status != "ok":
        cause = f"has status {row.status} ({row.reason or 'no reason given'})"
    elif name in run.measurements and not row:
        cause = "is a user's own operation in this file; use a file from launchbench itself"
    else:
        cause = "is not in the file; run launchbench without a filter"
    raise InputError(f"{run.source}: a prediction needs {key} of {name}, which {cause}")


def _graph_gap_ns(run: Run) -> float | None:
    """What a node adds to a whole replay, which is the thing predicted; else the gated gap."""
    one = _optional_ns(run, f"{GRAPH_CHAIN}1", "complete")
    many = _optional_ns(run, f"{GRAPH_CHAIN}{_LONG_CHAIN}", "complete")
    if one is not None and many is not None and many > one:
        return (many - one) / (_LONG_CHAIN - 1)
    return _optional_ns(run, "gap/graph", "gap")


def _optional_ns(run: Run, name: str, key: str) -> float | None:
    metric = run.trusted(name, key)
    return metric.value if metric and metric.unit == "ns" and metric.value >= 0 else None


@dataclass(frozen=True)
class Estimate:
    value: float
    note: str = ""  # A warning about where it came from.
    at_least: bool = False


def depth_with(run: Run, size: int) -> Estimate:
    """By the law, or else as measured at the next size up."""
    if not (why := _why_no_law(run)):
        slots, buffer, launch = (run.measurements[LAW].metrics[key].value for key in _LAW_FIGURES)
        if min(slots, buffer, size + launch) <= 0:
            raise InputError(f"{run.source}: the figures of {LAW} must be above zero")
        return Estimate(min(slots, float(math.floor(buffer / (size + launch)))))

    for measured, row in _by_size(run, "depth", "depth", "calls").items():
        if measured >= size:
            note = f"{why}, so the depth is the one measured with {format_count(measured)} bytes."
            if measured > size:
                note += " With fewer bytes, more launches may fit."
            depth = row.metrics["depth"]
            return Estimate(depth.value, note, depth.at_least or measured > size)
    raise InputError(
        f"{run.source}: --param-bytes needs the queue's depth. {why}, and there is no undisturbed "
        f"depth/kernel/param_bytes row for {size} bytes or more; run launchbench without a filter"
    )


def extra_call_with(run: Run, size: int, plain_call_ns: float) -> Estimate:
    """How much longer the call takes, on a straight line between the two nearest sizes."""
    last_size = last_extra = 0.0
    if size == 0:
        return Estimate(0)
    for measured, row in _by_size(run, "latency", "call", "ns").items():
        ratio = row.metrics.get("call_ratio")  # It is free of the host's drift.
        call_ns = ratio.value * plain_call_ns if ratio else row.metrics["call"].value
        extra = max(0.0, call_ns - plain_call_ns)
        if measured >= size:
            share = (size - last_size) / (measured - last_size)
            return Estimate(last_extra + share * (extra - last_extra))
        last_size, last_extra = measured, extra
    return Estimate(
        last_extra,
        f"The file has no undisturbed latency/kernel/param_bytes row for {size} bytes or more, so "
        f"the call is that of {format_count(last_size)} bytes, and probably too short. Give yours "
        "as --call-us.",
    )


def _by_size(run: Run, family: str, key: str, unit: str) -> dict[float, Measurement]:
    rows = {
        size: row
        for row in run.measurements.values()
        if row.name.startswith(f"{family}/kernel/param_bytes:") and len(row.axes) == 1
        if isinstance(size := row.axes.get("param_bytes"), float) and size > 0
        if (metric := run.trusted(row.name, key)) and metric.unit == unit and metric.value >= 0
    }
    return dict(sorted(rows.items()))


def _why_no_law(run: Run) -> str:
    """Empty if the run found that the law holds."""
    row = run.catalogue_row(LAW)
    if not row or row.status == "skipped":
        return f"The file has no {LAW}"
    if row.disturbed:
        return f"{LAW} was disturbed"
    answer = row.verdict.observed if row.verdict else ""
    if answer == "yes" and all(key in row.metrics for key in _LAW_FIGURES):
        return ""
    if answer == "no":
        return f"{LAW} does not hold on this machine"
    if not answer and "slots" in row.metrics and "buffer_bytes" not in row.metrics:
        return f"{LAW} found no limit in bytes"
    return f"{LAW} gave no answer"
