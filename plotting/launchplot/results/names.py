"""A measurement's name, and how a reader sees it. Parts like axis:value are its axes."""

import re
from collections.abc import Iterable, Mapping

from launchplot.results.fields import LARGEST
from launchplot.results.model import AxisValue, Measurement
from launchplot.units import format_setting

BASELINE = "baseline_"  # In a comparison, A's times are named as B's with this in front.
TALLIES = ("calls", "cycle")
RATE = "rate/own_streams/threads:1"
GRAPH_CHAIN = "graph/chain/nodes:"
FRAMEWORKS = "frameworks/launch/through:"

_AXIS = re.compile(r"([^\W\d]\w*):([^:].*)")
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?(e[-+]?[0-9]{1,2})?")


def axes_in(name: str, operation: str = "") -> dict[str, AxisValue]:
    """For an early row, which does not list its axes. An operation's name holds none."""
    parts = name.partition("/")[2].removeprefix(operation).split("/")
    return {match[1]: _value(match[2]) for part in parts if (match := _AXIS.fullmatch(part))}


def without_axes(name: str, axes: Mapping[str, AxisValue]) -> str:
    for axis, value in axes.items():
        spelt = f"{re.escape(value)}|" if isinstance(value, str) else ""  # It may hold a slash.
        name = re.sub(f"/{re.escape(axis)}:(?:{spelt}[^/]*)(?=/|$)", "", name, count=1)
    return name


def _value(text: str) -> AxisValue:
    return float(text) if _NUMBER.fullmatch(text) and abs(float(text)) <= LARGEST else text


def unit_of(axis: str) -> str:
    """kernel_ns is in ns, and param_bytes in bytes."""
    last_word = axis.rpartition("_")[2]
    return last_word if last_word in ("ns", "bytes") else ""


def spell_value(axis: str, value: AxisValue) -> str:
    if isinstance(value, str):
        return value
    unit = unit_of(axis)
    # Two settings must never read alike, however close they are.
    exact = float(f"{value:.6g}") == value or (value.is_integer() and not unit)
    if exact or (unit == "bytes" and value % 2**20 == 0):
        return format_setting(value, unit)
    return f"{value!r}".removesuffix(".0") + {"ns": " ns", "bytes": " B", "": ""}[unit]


def spell_axes(axes: Iterable[tuple[str, AxisValue]]) -> list[str]:
    return [f"{axis}: {spell_value(axis, value)}" for axis, value in axes]


def short_name(stem: str) -> str:
    """Without the family, unless there is nothing else."""
    return stem.partition("/")[2] or stem


def label_of(row: Measurement) -> str:
    """latency/copy/direction:h2d/bytes:4096 is "copy, direction: h2d, bytes: 4 KiB"."""
    rest = without_axes(row.name, row.axes).partition("/")[2]
    return ", ".join(filter(None, (rest, *spell_axes(row.axes.items())))) or row.name
