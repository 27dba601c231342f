"""From a result file's JSON to a Run. Unknown keys are ignored."""

from dataclasses import replace
from pathlib import Path

from launchplot.errors import InputError, NotAResultError
from launchplot.results.fields import Fields
from launchplot.results.machine import describe_machine
from launchplot.results.migration import migrate
from launchplot.results.model import (
    RATIO_VERDICTS,
    TOO_NOISY,
    AxisValue,
    Family,
    Finding,
    Gpu,
    Measurement,
    Metric,
    Run,
    RunWarning,
    Verdict,
)
from launchplot.results.names import BASELINE, TALLIES
from launchplot.results.warnings import flagged_warnings, read_warnings
from launchplot.results.watched import COUNTS, read_watched
from launchplot.text import printable

SCHEMA = 1

NO_INTERVAL = "none"

# For files that leave out a metric's "side", "better" or "uncertainty".
_HOST_METRICS = {"call", "returned", "rate", "cpu", "cpu_share", "depth", "per_call", "first_call"}
_DEVICE_METRICS = {"run", "gap", "events_gated", "events_net", "device"}
_BETTER_BY_UNIT = {"ns": "lower", "1/s": "higher", "calls": "higher"}
_IN_TIMER_STEPS = {"run", "events", "events_gated", "events_net"}


def parse_run(document: object, path: Path) -> Run:
    root = Fields(document if isinstance(document, dict) else {}, str(path))
    context = root.child("context")
    header = _header(root, context)
    measurements = _measurements(root, header)
    gpu = header.required_child("gpu")
    run = Run(
        path=path,
        gpu=Gpu(gpu.required_text("name"), gpu.text("compute_capability"), gpu.text("generation")),
        measurements=measurements,
        host_name=context.text("host_name"),
        complete=header.flag("complete", default=True),
        stopped_by=header.text("stopped_by"),
        profiled=header.flag("profiled"),
        facts=describe_machine(context),
        warnings=read_warnings(header),
        families=tuple(
            Family(name, entry.text("title") or name, entry.text("description"))
            for entry in root.children("families")
            if (name := entry.text("name"))
        ),
        findings=tuple(map(_finding, root.children("findings"))),
        watched=read_watched(root),
    )
    run = migrate(run, root)
    edited = [
        RunWarning("", f"{key} of {name} lies outside its own interval, which is ignored.")
        for name, row in measurements.items()
        for key, metric in row.metrics.items()
        if metric.interval == NO_INTERVAL
    ]
    return replace(run, warnings=(*flagged_warnings(header, run.warnings), *run.warnings, *edited))


def _finding(entry: Fields) -> Finding:
    figures = entry.child("figures").scalars()
    return Finding(entry.text("code"), figures, entry.text("measurement"), entry.text("text"))


def _measurements(root: Fields, header: Fields) -> dict[str, Measurement]:
    entries = root.raw.get("measurements")
    if not isinstance(entries, list):
        root.refuse("measurements", "an array")
    timer_step_ns = header.child("calibration").number("timer_step_ns")
    rows: dict[str, Measurement] = {}
    for index, entry in enumerate(entries):
        name = Fields(entry, f"{root.where}: measurements[{index}]").required_text("name")
        if name in rows:
            raise InputError(f"{root.where}: the measurement {name} appears twice")
        rows[name] = _measurement(Fields(entry, f"{root.where}: {name}"), name, timer_step_ns)
    return rows


def _header(root: Fields, context: Fields) -> Fields:
    if not context.has("launchbench"):
        kind = "another program's Google Benchmark file, " if root.has("benchmarks") else ""
        raise NotAResultError(
            f"{root.where}: {kind}not a launchbench result (no context.launchbench)"
        )
    header = context.required_child("launchbench")
    schema = header.required_number("schema")
    if schema > SCHEMA:
        raise InputError(
            f"{root.where}: schema {schema:g} is newer than schema {SCHEMA}, "
            "which this launchplot reads; upgrade launchplot"
        )
    if schema != SCHEMA:
        header.refuse("schema", str(SCHEMA))
    return header


def _measurement(row: Fields, name: str, timer_step_ns: float | None) -> Measurement:
    status = row.choice("status", ("ok", "skipped", "failed"), "")
    if not status:
        row.refuse("status", "ok, skipped or failed")
    operation = row.text("operation")
    own = row.flag("own") or bool(operation)
    metrics = {}
    if status == "ok" and row.has("metrics"):
        for raw_key, value in row.required_child("metrics").raw.items():
            key = printable(raw_key)
            metrics[key] = _metric(Fields(value, f"{row.where}: {key}"), key, own, timer_step_ns)
    if disturbed := _disturbances(row):
        metrics = {
            key: replace(metric, disturbed=True, verdict=metric.verdict and TOO_NOISY)
            for key, metric in metrics.items()
        }
    series = row.child("series")
    in_ns = [key for key in series.raw if status == "ok" and series.child(key).text("unit") == "ns"]
    has_verdict = status != "skipped" and row.has("verdict")
    notes, codes = row.texts("notes"), row.texts("note_codes")
    return Measurement(
        name=name,
        status=status,
        reason=row.text("reason"),
        notes=notes,
        note_codes=codes if len(codes) == len(notes) else (),
        metrics=metrics,
        verdict=_verdict(row.required_child("verdict")) if has_verdict else None,
        series={printable(key): series.child(key).numbers("values") for key in in_ns},
        axes=_axes(row),
        own=own,
        operation=operation,
        disturbed=disturbed,
        mechanism=row.text("mechanism"),
        needs=row.text("needs"),
    )


def _disturbances(row: Fields) -> tuple[str, ...]:
    codes, raw = row.texts("disturbed"), row.raw.get("disturbed")
    if raw is not None and not (isinstance(raw, list) and len(raw) == len(codes)):
        row.refuse("disturbed", "an array of text")
    return codes


def _axes(row: Fields) -> dict[str, AxisValue]:
    values = row.child("axes").scalars()
    return {axis: value for axis, value in values.items() if isinstance(value, float | str)}


def _metric(fields: Fields, key: str, own: bool, timer_step_ns: float | None) -> Metric:
    unit = fields.required_text("unit")
    value, low, high = (fields.required_number(part) for part in ("value", "low", "high"))
    if low > high:
        raise InputError(f'{fields.where}: "low" ({low:g}) is above "high" ({high:g})')
    interval = fields.choice("interval", ("95%", "range"), "")
    verdict = fields.choice("verdict", RATIO_VERDICTS, "")
    if not low <= value <= high:  # Someone edited the value alone.
        low, high, interval, verdict = value, value, NO_INTERVAL, ""
    side = "host" if key in _HOST_METRICS else "device" if key in _DEVICE_METRICS else "both"
    better = _BETTER_BY_UNIT.get(unit, "neither")
    uncertainty = fields.number("uncertainty")
    if uncertainty is None and unit == "ns" and key in _IN_TIMER_STEPS:
        uncertainty = timer_step_ns
    quantiles = fields.numbers("quantiles")
    return Metric(
        unit=unit,
        value=value,
        low=low,
        high=high,
        side=fields.choice("side", ("host", "device", "both"), side),
        better=fields.choice("better", ("lower", "higher", "neither"), better),
        interval=interval,
        at_least=fields.flag("at_least"),
        unstable=fields.flag("unstable"),
        headline=fields.flag("headline"),
        is_mean=fields.flag("is_mean"),
        uncertainty=max(uncertainty or 0.0, 0.0),
        samples=fields.number("samples"),
        p90=fields.number("p90"),
        p99=fields.number("p99"),
        max=fields.number("max"),
        quantiles=quantiles if len(quantiles) == 101 else (),
        verdict=verdict,
        candidates=int(fields.number("candidates") or 1),
        per_call=own and key.removeprefix(BASELINE) in COUNTS,
        is_tally=own and unit == "ratio" and key.removeprefix(BASELINE) in TALLIES,
    )


def _verdict(fields: Fields) -> Verdict:
    control = fields.child("control")
    return Verdict(
        observed=fields.required_text("observed"),
        question=fields.text("question"),
        evidence=fields.text("evidence"),
        documented=fields.text("documented"),
        promised=fields.text("promised"),
        control=": ".join(filter(None, (control.text("setup"), control.text("observed")))),
        on_order=fields.has("promised") or fields.has("control"),
    )
