"""Numbers with their units. launchbench's console follows the same rule.

tests/data/formatting.json holds the cases that both must meet.
"""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Reading a file formats its figures, so this module is imported first.
    from launchplot.results.model import Metric

_Prefixes = Sequence[tuple[float, str]]
_PREFIXES: dict[str, _Prefixes] = {
    "ns": ((1e9, " s"), (1e6, " ms"), (1e3, " µs"), (1, " ns")),
    "bytes": ((2**30, " GiB"), (2**20, " MiB"), (2**10, " KiB"), (1, " B")),
    "1/s": ((1e6, " M/s"), (1e3, " k/s"), (1, "/s")),
}
_TRAILING_ZEROS = re.compile(r"(\.[0-9]*[1-9])0+\b|\.0+\b")

TICK_UNITS = tuple(_PREFIXES)  # These have prefixes, so an axis spells them at each tick.
COUNT_UNITS = ("calls", "kernels")


def format_value(value: float, unit: str, digits: int = 3) -> str:
    """To `digits` significant digits, zeros kept. Counts, and ns or bytes unprefixed, are whole."""
    if unit in COUNT_UNITS:
        return _fixed(value, 0)
    if unit == "bytes" and abs(value) < 2**20 and value % 2**10 != 0:
        return f"{_fixed(value, 0)} B"  # A limit such as 32,764 bytes must not read as 32 KiB.
    if unit in _PREFIXES:
        return _prefixed(value, _PREFIXES[unit], digits)
    number = _significant(value, digits)
    return number if unit in ("ratio", "") else f"{number} {unit}"


def format_time(ns: float) -> str:
    """2500 is "2.50 µs"."""
    return format_value(ns, "ns")


def format_count(count: float) -> str:
    return _fixed(count, 0)


def format_mean_count(count: float) -> str:
    """For one step: "417", "417.25", "0.0125"."""
    return format_number(count) if count < 1 else format_setting(round(count, 2))


def format_setting(value: float, unit: str = "") -> str:
    """A value that was chosen and not measured, such as a tick: "2.5 µs", "4 KiB", "0.125"."""
    return _TRAILING_ZEROS.sub(r"\1", format_value(value, unit, digits=6))


def format_number(value: float) -> str:
    """Three significant digits, without trailing zeros."""
    return _TRAILING_ZEROS.sub(r"\1", _significant(value, 3))


def format_metric(metric: "Metric", digits: int = 3) -> str:
    return "at least " * metric.at_least + _in_unit_of(metric, metric.value, digits)


def format_interval(metric: "Metric") -> str:
    """Empty where the interval is a point."""
    if metric.low == metric.high:
        return ""
    digits = resolving_digits(metric)
    return " to ".join(_in_unit_of(metric, end, digits) for end in (metric.low, metric.high))


def resolving_digits(metric: "Metric") -> int:
    """Enough to tell the ends of the interval apart."""
    width = metric.high - metric.low
    needed = math.log10(max(abs(metric.value) / width, 1)) + 2 if width > 0 else 0
    return min(max(3, math.floor(needed)), 7)


def _in_unit_of(metric: "Metric", value: float, digits: int) -> str:
    """Any change in a count for one call matters, so it keeps its digits: "417", "417.25"."""
    is_count = metric.per_call or metric.is_tally
    return format_setting(value) if is_count else format_value(value, metric.unit, digits)


def _prefixed(value: float, prefixes: _Prefixes, digits: int) -> str:
    rounds_up = 1 - 0.5 * 10.0**-digits  # To three digits, 999.6 ns is "1.00 µs".
    for size, suffix in prefixes[:-1]:
        if abs(value) >= rounds_up * size:
            return _significant(value / size, digits) + suffix
    return _fixed(value, digits - 3) + prefixes[-1][1]


def _significant(value: float, digits: int) -> str:
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])  # After rounding.
    return _fixed(value, max(0, digits - 1 - exponent))


def _fixed(value: float, decimals: int) -> str:
    rounded = round(value, decimals) + 0.0  # Adding zero turns -0 into 0.
    return f"{rounded:{',' if abs(rounded) >= 10_000 else ''}.{decimals}f}"
