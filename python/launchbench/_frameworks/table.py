"""Measures each framework that is installed, and prints the table."""

from dataclasses import replace
from importlib import import_module

from launchbench import _native
from launchbench._frameworks.launches import FRAMEWORKS, Framework
from launchbench._measuring import Options, record_of
from launchbench._record import Json, Record, ask, document_of, warnings_in

_PREFIX = "frameworks/launch/through:"
_FAMILY = {
    "name": "frameworks",
    "title": "What each framework costs",
    "description": "One tiny launch through each framework, beside the bare launch from C++.",
}
_BUDGET_S = 0.5


def measure_frameworks(anonymize: bool) -> Json:
    bare = record_of(f"{_PREFIX}bare launch", None, (None, None), Options(budget=_BUDGET_S))
    return document_of([bare, *map(_measure, FRAMEWORKS)], [_FAMILY], anonymize)


def _measure(framework: Framework) -> Record:
    name = _PREFIX + framework.title
    try:
        module = import_module(framework.module)
        launch = framework.set_up(module)
        options = Options(stream=launch.stream, budget=_BUDGET_S)
        record = record_of(name, None, (None, launch.fn), options)
    except ModuleNotFoundError as error:
        reason = f"{error.name} is not installed"
        return Record(name, None, {"name": name, "failed": False, "reason": reason})
    except Exception as error:  # One broken framework must not lose the others' rows.
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        return Record(name, None, {"name": name, "failed": True, "reason": reason})
    return replace(
        record,
        row=record.row | {"notes": [("version", f"{framework.module} {module.__version__}")]},
    )


def table_of(document: Json) -> str:
    header = document["context"]["launchbench"]
    titles = {"call": "host", "call_ratio": "x bare", "device": "device", "complete": "complete"}
    lines = [
        f"One tiny launch on {header['gpu']['name']}",
        "",
        f"{'through':18}" + "".join(f"{title:>10}" for title in titles.values()),
    ]
    for row in document["measurements"]:
        if row["status"] == "ok":
            rest = "".join(f"{_cell(row['metrics'].get(metric)):>10}" for metric in titles)
        else:
            reason = "".join(each if each.isprintable() else "\ufffd" for each in row["reason"])
            rest = f"   {row['status']}: {reason}"
        lines.append(f"{row['name'].removeprefix(_PREFIX):18}{rest}")
    if any("~" in line for line in lines):
        lines.append("~ marks a figure that varied much between its repetitions.")
    return "\n".join([*lines, *(f"warning: {each}" for each in warnings_in(header))])


def _cell(metric: Json | None) -> str:
    if metric is None:
        return "-"
    mark = "~" if metric.get("unstable") else ""
    return f"{mark}{ask(_native.figure_text, [metric['value'], metric['unit']])}"
