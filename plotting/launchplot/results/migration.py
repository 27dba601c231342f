"""Adds what the two releases of launchbench 0.1 left out of their files.

The first wrote no `families`, `findings` or `warning_codes`, and marked no row as a user's and no
metric as a headline. The second wrote all those, but not a finding's `text` or a row's `mechanism`.
Neither stored `waits` where there were none.

Those files never change, so nothing here follows the catalogue or the writer's rules as they grow.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from launchplot.results import released_findings
from launchplot.results.fields import Fields
from launchplot.results.model import Measurement, Metric, Run, RunWarning
from launchplot.results.names import BASELINE, axes_in

# Only those warnings need a code whose sentence varies, or which a flag in the file repeats.
_WARNING_CODES = {
    "A profiler is attached": "profiler",
    "--brief takes": "brief",
    "The host is busy": "busy_host",
    "The CPU mask reaches beyond": "numa",
    "Unstable timings": "unstable_timings",
}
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

# The mechanism, and what it needs.
_WAYS_TO_RUN = {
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


def migrate(run: Run, root: Fields) -> Run:
    header = root.child("context").child("launchbench")
    is_0_1 = [int(part) for part in re.findall("[0-9]{1,9}", header.text("version"))] < [0, 2]
    found = [with_axes(row) if is_0_1 else row for row in run.measurements.values()]
    if is_0_1 and not root.has("families"):
        migrated = [with_headlines(row) for row in with_owners(found)]
    else:
        migrated = found
    run = replace(
        run,
        measurements={row.name: with_mechanism(with_waits(row, is_0_1)) for row in migrated},
    )
    if not header.has("warning_codes"):
        run = replace(run, warnings=tuple(map(_with_code, run.warnings)))
    drawn = run.findings if root.has("findings") else released_findings.draw(run)
    return replace(run, findings=tuple(released_findings.with_text(each, run) for each in drawn))


def _with_code(warning: RunWarning) -> RunWarning:
    codes = (code for start, code in _WARNING_CODES.items() if warning.sentence.startswith(start))
    return replace(warning, code=next(codes, warning.code))


def with_axes(row: Measurement) -> Measurement:
    return row if row.axes else replace(row, axes=axes_in(row.name, row.operation))


def with_owners(rows: Collection[Measurement]) -> list[Measurement]:
    """Marks the rows that are a user's, even those of an operation called "kernel"."""
    operations = {_operation(row) for row in rows if _shows_an_operation(row)}

    def marked(row: Measurement) -> Measurement:
        operation = _operation(row)
        if row.own or (operation not in operations and _CATALOGUE.fullmatch(row.name)):
            return row
        return replace(row, own=True, operation=operation, axes=axes_in(row.name, operation))

    return [marked(row) for row in rows]


def with_headlines(row: Measurement) -> Measurement:
    if row.own:
        keys = [] if row.family in ("burst", "compare", "frameworks") else list(_OWN_HEADLINES)
    else:
        keys = [key for name, key in _HEADLINES if name == row.name]
    marked = {key: replace(row.metrics[key], headline=True) for key in keys if key in row.metrics}
    return replace(row, metrics={**row.metrics, **marked}) if marked else row


def with_mechanism(row: Measurement) -> Measurement:
    if row.own or row.mechanism or row.name not in _WAYS_TO_RUN:
        return row
    mechanism, needs = _WAYS_TO_RUN[row.name]
    return replace(row, mechanism=mechanism, needs=needs)


def with_waits(row: Measurement, is_0_1: bool) -> Measurement:
    """A row that was studied for waits and stores none had none, unless a note says otherwise."""
    keys = {"": "waits"}
    if row.family == "compare":
        keys = {"A: ": f"{BASELINE}waits", "B: ": "waits"} if is_0_1 else {}
    was_studied = row.operation or {"device", "events"} & set(row.metrics)
    if not row.own or "call" not in row.metrics or not was_studied:
        return row
    implied = {
        key: _waits_in([note.removeprefix(side) for note in row.notes if note.startswith(side)])
        for side, key in keys.items()
        if key not in row.metrics
    }
    return replace(row, implied=implied)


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
