"""What measure() and compare() return, and how it prints."""

import html
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from launchbench import _native
from launchbench._errors import MeasurementError
from launchbench._record import Json, Record, ask, document_of, warnings_in

Verdict = Literal["better", "worse", "same", "too noisy to tell"]


def _text(value: float, unit: str) -> str:
    return str(ask(_native.figure_text, [value, unit]))


@dataclass(frozen=True)
class Figure:
    """A time in ns, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value, low, high = (_text(each, "ns") for each in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})"


@dataclass(frozen=True)
class Ratio:
    """The new callable's time over the old one's, with its 95% interval."""

    value: float
    low: float
    high: float
    verdict: Verdict

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f}): {self.verdict}"


@dataclass(frozen=True, repr=False)
class Result:
    name: str
    notes: tuple[str, ...]
    calls: int  # How many times the function, or the new one of two, was called.
    _metrics: Json = field(compare=False)
    _conclusions: tuple[str, ...] = field(compare=False)
    _record: Record = field(compare=False)

    def _sentences(self) -> list[str]:
        return [*self._conclusions, *self._counts()]

    def _counts(self) -> list[str]:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, str, object]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = [*self._sentences(), *(f"Note: {note}" for note in self.notes)]
        return "\n  ".join([f"{self.name}:", *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{name}</th><td>{value}</td><td style='text-align: left'>{meaning}</td></tr>"
            for name, meaning, value in self._rows()
            if value is not None
        )
        remarks = [*self._conclusions, *self._counts(), *(f"Note: {note}" for note in self.notes)]
        return (
            f"<table><tr><th>{html.escape(self.name)}</th><th>Value (interval)</th><th></th></tr>"
            f"{rows}</table>" + "".join(f"<p>{html.escape(each)}</p>" for each in remarks)
        )


@dataclass(frozen=True, repr=False)
class Measurement(Result):
    """A call's time in a loop, on the host and on the device, and which of the two limits it."""

    pace: Figure
    call: Figure
    complete: Figure
    device: Figure
    as_graph: Figure | None
    device_cold: Figure | None
    events_net: Figure | None
    launches: float  # These three are means for one call.
    waits: float
    allocations: float
    limit: Literal["host", "device"]
    speedup_at_most: float | None  # If the host were never late. None if it queues nothing.

    def _sentences(self) -> list[str]:
        others = [
            ("That would be about {} as a graph.", self.as_graph),
            ("With an empty L2 cache, the device takes about {}.", self.device_cold),
        ]
        return [
            f"In a loop, a call takes {self.pace}.",
            f"A call takes the host {self.call}.",
            f"Its work takes the device {self.device}.",
            *(
                sentence.format(_text(figure.value, "ns"))
                for sentence, figure in others
                if figure and abs(figure.value - self.device.value) > self.device.value / 100
            ),
            f"On an idle device, it is complete after {self.complete}.",
            *super()._sentences(),
        ]

    def _counts(self) -> list[str]:
        return [f"A call makes {_counts_in(self._metrics)}. It was called {self.calls:,} times."]

    def _rows(self) -> list[tuple[str, str, object]]:
        return [
            ("pace", "a call in a loop", self.pace),
            ("call", "until the call returns", self.call),
            ("device", "its work on the device, when the host is never late", self.device),
            ("as_graph", "the same as a graph, estimated", self.as_graph),
            ("device_cold", "the same with an empty L2 cache", self.device_cold),
            ("complete", "until the host knows that the work is done", self.complete),
            ("events_net", "one call's work, less an empty kernel's", self.events_net),
        ]


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """B, the new callable, against A, the old one."""

    pace: Ratio
    call: Ratio
    complete: Ratio
    device: Ratio | None  # None if A gives the device nothing to do.

    def _counts(self) -> list[str]:
        metrics = self._metrics
        return [
            f"A call of {side} takes {_text(metrics[prefix + 'pace']['value'], 'ns')} in a loop, "
            f"and makes {_counts_in(metrics, prefix)}. "
            f"It was called {metrics[prefix + 'calls']['value']:,} times."
            for side, prefix in (("A", "baseline_"), ("B", ""))
        ]

    def _rows(self) -> list[tuple[str, str, object]]:
        names = ("pace", "call", "device", "complete")
        return [(name, "B's time over A's", getattr(self, name)) for name in names]


class Sweep(list[Any]):
    """A sweep's results. `failed` has the exception of each combination that is not among them."""

    def __init__(self) -> None:
        super().__init__()
        self.failed: dict[str, Exception] = {}
        self.failed_rows: list[Record] = []

    def add_failure(self, name: str, error: Exception, texts: Mapping[str, str]) -> None:
        traceback.clear_frames(error.__traceback__)  # They hold GPU memory that the next needs.
        self.failed[name] = error
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        row = {"name": f"latency/{name}", "failed": True, "reason": reason, "text_axes": texts}
        self.failed_rows.append(Record(f"latency/{name}", None, row))


def _counts_in(metrics: Json, prefix: str = "") -> str:
    def counted(name: str, one: str) -> str:
        value = metrics[prefix + name]["value"]
        number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return f"{number} {one if value == 1 else name}"

    launches, waits = counted("launches", "launch"), counted("waits", "wait")
    return f"{launches}, {waits} and {counted('allocations', 'allocation')}"


def _read(record: Record) -> tuple[Json, Json, Json]:
    """The document, the row's metrics, and the fields that every result has."""
    document = document_of([record])
    header, (row,) = document["context"]["launchbench"], document["measurements"]
    notes = row.get("notes", []) + warnings_in(header)
    metrics = row["metrics"]
    if any(metrics[name]["interval"] == "range" for name in ("pace", "call")):
        notes.append(
            "There were too few repetitions for 95% intervals, so some brackets hold only their "
            "range. Give a larger budget, or more calls, for intervals."
        )
    common = {
        "name": record.name.partition("/")[2],
        "notes": tuple(notes),
        "calls": metrics["calls"]["value"],
        "_metrics": metrics,
        "_conclusions": tuple(ask(_native.conclusions, document)),
        "_record": record,
    }
    return document, metrics, common


def _ends(metric: Json) -> tuple[float, float, float]:
    return float(metric["value"]), float(metric["low"]), float(metric["high"])


def _figure(metric: Json) -> Figure:
    value, low, high = _ends(metric)
    doubt = metric.get("uncertainty", 0)
    return Figure(value, min(low, max(low - doubt, 0)), high + doubt)


def measurement_from(record: Record) -> Measurement:
    document, metrics, common = _read(record)
    if "device" not in metrics:
        raise MeasurementError(" ".join(["The device could not be timed.", *common["notes"]]))
    (finding,) = document["findings"]

    def optional(name: str) -> Figure | None:
        return _figure(metrics[name]) if name in metrics else None

    return Measurement(
        **common,
        pace=_figure(metrics["pace"]),
        call=_figure(metrics["call"]),
        complete=_figure(metrics["complete"]),
        device=_figure(metrics["device"]),
        as_graph=optional("as_graph"),
        device_cold=optional("device_cold"),
        events_net=optional("events_net"),
        launches=metrics["launches"]["value"],
        waits=metrics["waits"]["value"],
        allocations=metrics["allocations"]["value"],
        limit=finding["figures"]["limit"],
        speedup_at_most=finding["figures"]["speedup_at_most"],
    )


def comparison_from(record: Record) -> Comparison:
    _, metrics, common = _read(record)
    ratios = {
        name: Ratio(*_ends(metric), metric["verdict"])
        for name, metric in metrics.items()
        if "verdict" in metric
    }
    return Comparison(
        **common,
        pace=ratios["pace_ratio"],
        call=ratios["call_ratio"],
        complete=ratios["complete_ratio"],
        device=ratios.get("device_ratio"),
    )
