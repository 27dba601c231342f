"""What files from launchbench 0.1 leave out, worked out from what they do say.

Nothing here needs to follow the catalogue as it grows: later files carry these facts themselves.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from launchplot.results.fields import Fields
from launchplot.results.model import Figures, Finding, Measurement, Metric, Run, RunWarning
from launchplot.results.names import BASELINE, axes_in

_HEADLINES = (
    ("latency/kernel", "call"),
    ("latency/kernel", "complete"),
    ("depth/kernel", "depth"),
    ("gap/stream", "gap"),
    ("gap/graph", "gap"),
    ("gap/dependent", "gap"),
)
_OWN_HEADLINES = ("call", "complete", "device", "depth")

_CATALOGUE = re.compile(
    r"(latency|depth)/(kernel(/\w+:.*)?|(copy|memset|event)/(direction|bytes|timing):.*)"
    r"|latency/((spin|full_queue)/kernel_ns:.*|cross_stream|device_launch)"
    r"|depth/(kernel_in_event_pair|kernel_then_copy|host_function|graph/nodes:.*)"
    r"|gap/(stream|graph|dependent)|burst/(launches:|trace/kernel_ns:).*|graph/chain/.*"
    r"|rate/(own_streams|shared_stream)/.*|cold/start/.*|(blocks|semantics)/.*"
)
_WAITS = re.compile(
    r"(?P<uncounted>No gated metrics: the operation waits for the device)"
    r"|The operation waits for the device (?P<bound>at least )?"
    r"(once|(?P<times>[0-9]{1,9}) times) in (each call|every (?P<calls>[1-9][0-9]{0,8}) calls)"
)
_OPERATION_FAMILIES = ("latency", "depth", "burst")

# A group's name is the figure that it holds.
_WARNINGS = {
    "invalid_queue_scale": r"CUDA_SCALE_LAUNCH_QUEUES=(?P<value>.*) is invalid",
    "profiler": r"A profiler is attached",
    "brief": r"--brief takes too few samples",
    "not_asynchronous": r"Launches are not asynchronous",
    "rank_shares_gpu": r"This rank shares its GPU",
    "gpu_shared": r"Another process is using the GPU",
    "busy_host": r"The host is busy: a spinning thread got (?P<cpu_share>[0-9]{1,3})%",
    "one_cpu": r"This process has one CPU",
    "numa": r"The CPU mask reaches beyond .*--cpunodebind=(?P<node>[0-9]{1,9})",
    "unstable_timings": r"Unstable timings \(~\): (?P<count>[0-9]{1,9})\.",
}

# For each measurement: the mechanism, and what it needs.
WAYS_TO_RUN = {
    "gap/stream": ("launches in a stream", "nothing"),
    "gap/graph": ("a graph, as a chain", "the same kernels each time"),
    "gap/dependent": ("dependent launches", "compute capability 9.0"),
    "gap/graph/dependent": ("a graph of dependent launches", "compute capability 9.0, CUDA 12.3"),
    "gap/graph/while": ("a graph with a WHILE node", "CUDA 12.4; one body, repeated"),
    "gap/graph/if": ("a graph of IF nodes", "CUDA 12.4"),
    "gap/graph/device_launch": ("a graph launched by a kernel", "CUDA 12.0"),
    "gap/graph/wide": ("a graph, all side by side", "independent kernels: keeps no order"),
    "gap/graph/fork_join": ("a graph, 4 side by side", "independent kernels in each group"),
    "gap/wait_value": ("queued behind cuStreamWaitValue32", "the driver API; kernels known ahead"),
    "gap/grid_barrier": ("one kernel with grid barriers", "cooperative launch; merged kernels"),
    "gap/persistent": ("one persistent kernel", "mapped memory; both sides spin"),
}

LAW = "depth/law"

_LAW_FIGURES = ("slots", "buffer_bytes", "launch_bytes", "crossover_bytes", "worst_error")

RATE = "rate/own_streams/threads:1"
GRAPH_CHAIN = "graph/chain/nodes:"

# The rate counts completions, so a host that outruns the device reads as a period of one gap.
_LAUNCH_BOUND_FROM = 1.1
_WAITS_AS_A_RULE = 0.5  # Waits for the device in each call.
_BUSY_SHARE = 0.75  # A device that is busy for less of a waiting call is not its limit.
_BUSY_SHARE_OF_A_CALL = 0.95  # The same, for a call that does not wait.
_GRAPH_BUILDING = ("capture", "instantiate", "upload", "first_complete")
_GRAPH_TIMES = (*_GRAPH_BUILDING, "complete", "stream_complete")

_Metrics = Mapping[str, Metric]


def warning_from_sentence(sentence: str) -> RunWarning:
    for code, pattern in _WARNINGS.items():
        if match := re.match(pattern, sentence):
            figures = {key: _figure(key, text) for key, text in match.groupdict().items()}
            return RunWarning(code, sentence, figures)
    return RunWarning("", sentence)


def with_owners(rows: Mapping[str, Measurement]) -> dict[str, Measurement]:
    """Marks the rows that are a user's, even those of an operation called "kernel"."""
    operations = {_operation(row) for row in rows.values() if _shows_an_operation(row)}
    marked = {}
    for name, row in rows.items():
        operation = _operation(row)
        if operation in operations or not _CATALOGUE.fullmatch(name):
            row = replace(row, own=True, operation=operation, axes=axes_in(name, operation))
        marked[name] = row
    return marked


def with_headlines(row: Measurement) -> Measurement:
    if row.own:
        keys = [] if row.family in ("burst", "compare", "frameworks") else list(_OWN_HEADLINES)
    else:
        keys = [key for name, key in _HEADLINES if name == row.name]
    marked = {key: replace(row.metrics[key], headline=True) for key in keys if key in row.metrics}
    return replace(row, metrics={**row.metrics, **marked}) if marked else row


def with_waits(row: Measurement, version: str) -> Measurement:
    """A row that was studied for waits and stores none had none, unless a note says otherwise."""
    keys = {"": "waits"}
    if row.family == "compare":
        keys = {"A: ": f"{BASELINE}waits", "B: ": "waits"} if _is_0_1(version) else {}
    was_studied = row.operation or {"device", "events"} & set(row.metrics)
    if not row.own or "call" not in row.metrics or not was_studied:
        return row
    implied = {
        key: _waits_in([note.removeprefix(side) for note in row.notes if note.startswith(side)])
        for side, key in keys.items()
        if key not in row.metrics
    }
    return replace(row, implied=implied)


def _is_0_1(version: str) -> bool:
    return [int(part) for part in re.findall("[0-9]{1,9}", version)] < [0, 2]


def _waits_in(notes: Sequence[str]) -> Metric:
    count, at_least = 0.0, False
    for match in filter(None, map(_WAITS.match, notes)):
        count = round(int(match["times"] or 1) / int(match["calls"] or 1), 6)
        at_least = bool(match["bound"] or match["uncounted"])
    return Metric("ratio", count, count, count, "host", at_least=at_least, per_call=True)


def _operation(row: Measurement) -> str:
    """What the row's operation would be called, if it were a user's."""
    if row.family not in _OPERATION_FAMILIES:
        return ""
    return re.split(r"/\w+:(?!:)", row.name.partition("/")[2], maxsplit=1)[0]


def _shows_an_operation(row: Measurement) -> bool:
    """Only a user's operation has bursts under its name, or events_net without stamps."""
    if row.family == "burst":
        return re.fullmatch(r"burst/.+/launches:[0-9]+", row.name) is not None
    return row.family == "latency" and "events_net" in row.metrics and "start" not in row.metrics


def _figure(key: str, text: str) -> float | str:
    return text if key == "value" else float(text) / (100 if key == "cpu_share" else 1)


def find_causes(run: Run) -> Iterator[Finding]:
    for code, figures in (("depth_law", depth_law(run)), ("gap_levels", _gap_levels(run))):
        if figures:
            yield Finding(code, figures)
    yield from _ways_to_run(run)


def depth_law(run: Run) -> Figures:
    """Empty where nothing can be said. `holds` is None where no size filled the buffer."""
    row = run.catalogue_row(LAW)
    if not row or row.disturbed:
        return {}
    values = {key: row.metrics[key].value for key in _LAW_FIGURES if key in row.metrics}
    answer = row.verdict.observed if row.verdict else ""
    if answer == "no":
        return {"holds": False, "worst_error": values.get("worst_error")}
    if answer == "yes":
        return {"holds": True, **values} if len(values) == len(_LAW_FIGURES) else {}
    if answer or "buffer_bytes" in values or "slots" not in values or row.metrics["slots"].at_least:
        return {}
    return {"holds": None, "slots": values["slots"]}


def _gap_levels(run: Run) -> Figures:
    # The same rise is a larger share of a graph's gap than of a stream's, so that shows it best.
    fast = run.trusted("gap/graph/streams_used:1", "gap")
    gaps: dict[float, Metric] = {
        launches: row.metrics["gap"]
        for row in run.measurements.values()
        if not row.own and row.name.startswith("gap/graph/other_launches:") and len(row.axes) == 1
        if isinstance(launches := row.axes.get("other_launches"), float) and "gap" in row.metrics
    }
    if not fast or not gaps or any(gap.disturbed for gap in gaps.values()):
        return {}
    raised = [n for n, gap in gaps.items() if gap.value > 1.1 * fast.value and gap.low > fast.high]
    is_level = all(0.9 * fast.value <= g.low and g.high <= 1.1 * fast.value for g in gaps.values())
    if not raised and not is_level:
        return {}
    return {
        "fast_ns": fast.value,
        "slow_ns": gaps[min(raised)].value if raised else None,
        "launches": min(raised, default=None),
        "most_launches": max(gaps),
    }


def _ways_to_run(run: Run) -> list[Finding]:
    """Best first: the slower of host and device sets the pace."""
    found = []
    for name in WAYS_TO_RUN:
        gap, host, set_up = (run.trusted(name, key) for key in ("gap", "host_time", "set_up"))
        if gap and host:
            figures = {
                "pace_ns": max(gap.value, host.value),
                "host_ns": host.value,
                "gap_ns": gap.value,
                "set_up_ns": set_up.value if set_up else None,
            }
            found.append(Finding("way_to_run", figures, name))
    return sorted(found, key=lambda each: each.number("pace_ns") or 0) if len(found) > 1 else []


def read_findings(root: Fields) -> tuple[Finding, ...]:
    return tuple(
        Finding(entry.text("code"), entry.child("figures").scalars(), entry.text("measurement"))
        for entry in root.children("findings")
    )


def conclude(run: Run) -> tuple[Finding, ...]:
    return (*_one_launch(run), *_queue(run), *_graph_pays(run), *find_causes(run), *_limits(run))


def waits_as_a_rule(metrics: _Metrics) -> bool:
    """Whether the median call waits for the device."""
    return "waits" in metrics and metrics["waits"].value >= _WAITS_AS_A_RULE


def limit_figures(metrics: _Metrics, waits: bool) -> Figures:
    """Empty where a time is lacking.

    Back to back, host and device overlap, and the slower sets the pace. But a call that waits for
    the device overlaps with no other, and its own time includes the device's.
    """
    call, device, complete = (metrics.get(key) for key in ("call", "device", "complete"))
    if not call or not device or not complete:
        return {}
    host, share = (complete, _BUSY_SHARE) if waits else (call, _BUSY_SHARE_OF_A_CALL)
    low, high = device.low - device.uncertainty, device.high + device.uncertainty
    is_too_long = low > 1.1 * complete.high + 5000
    highest_bar = share * host.high if waits else host.high
    return {
        "limit": "host" if device.value < share * host.value else "device",
        "is_close": is_too_long
        or call.disturbed
        or (low <= highest_bar and share * host.low <= high),
        "device_exceeds_complete": is_too_long,
        "call_ns": call.value,
        "device_ns": device.value,
        "complete_ns": complete.value,
        "speedup_at_most": max(host.value / device.value, 1.0) if device.value > 0 else None,
    }


def _one_launch(run: Run) -> Iterator[Finding]:
    if call := run.trusted("latency/kernel", "call"):
        yield Finding("launch_cost", {"call_ns": call.value})
    if complete := run.trusted("latency/kernel", "complete"):
        figures = {"complete_ns": complete.value}
        if start := run.trusted("latency/kernel", "start"):
            figures |= {"start_ns": start.value, "start_uncertainty_ns": start.uncertainty}
        yield Finding("launch_timing", figures)


def _queue(run: Run) -> Iterator[Finding]:
    if depth := run.trusted("depth/kernel", "depth"):
        yield Finding("queue_size", {"depth": depth.value, "at_least": depth.at_least})
    rate, gap = run.trusted(RATE, "rate"), run.trusted("gap/stream", "gap")
    if rate and gap and rate.value > 0:
        period = 1e9 / rate.value
        shorter = None if period < _LAUNCH_BOUND_FROM * gap.value else period - gap.value
        figures = {"period_ns": period, "gap_ns": gap.value, "shorter_than_ns": shorter}
        yield Finding("launch_bound", figures)


def _graph_pays(run: Run) -> Iterator[Finding]:
    graphs = {
        nodes: row.metrics
        for row in run.measurements.values()
        if not row.own and row.name.startswith(GRAPH_CHAIN) and len(row.axes) == 1
        if isinstance(nodes := row.axes.get("nodes"), float)
        if all(key in row.metrics for key in _GRAPH_TIMES)
    }
    if not graphs or any(graph["complete"].disturbed for graph in graphs.values()):
        return
    # The smallest size from which every measured graph beats the stream, with disjoint intervals.
    smallest, largest = None, max(graphs)
    for nodes in sorted(graphs, reverse=True):
        if graphs[nodes]["complete"].high >= graphs[nodes]["stream_complete"].low:
            break
        smallest = nodes
    figures = {
        "nodes": smallest,
        "replays": None if smallest is None else _replays_to_repay(graphs[smallest]),
        "largest_nodes": largest,
        "largest_replays": None if smallest is None else _replays_to_repay(graphs[largest]),
    }
    yield Finding("graph_pays", figures)


def _replays_to_repay(graph: _Metrics) -> float:
    replay = graph["complete"].value
    building = sum(graph[key].value for key in _GRAPH_BUILDING) - replay
    return float(max(1, math.ceil(building / (graph["stream_complete"].value - replay))))


def _limits(run: Run) -> Iterator[Finding]:
    for row in run.measurements.values():
        waits = waits_as_a_rule(row.metrics)
        if row.operation and (figures := limit_figures(row.metrics, waits)):
            yield Finding("limit", figures, row.name)
