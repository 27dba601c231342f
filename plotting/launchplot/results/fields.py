"""Typed access to a JSON object that anyone may have edited.

A key that decides something must be right, or the file is refused. A key that only describes
counts as absent when it has the wrong type.
"""

import json
import math
from array import array
from collections.abc import Sequence
from typing import NoReturn

from launchplot.errors import InputError
from launchplot.text import printable, shorten

# Within these, no ratio or product of two figures overflows.
LARGEST = 1e18
SMALLEST = 1e-18


class Fields:
    def __init__(self, value: object, where: str) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{where} must be an object, not {_describe(value)}")
        self.raw: dict[str, object] = value
        self.where = where

    def refuse(self, key: str, expected: str) -> NoReturn:
        if key not in self.raw:
            raise InputError(f'{self.where}: "{key}" is missing')
        found = _describe(self.raw[key])
        raise InputError(f'{self.where}: "{key}" must be {expected}, not {found}')

    def has(self, key: str) -> bool:
        return self.raw.get(key) is not None

    def child(self, key: str) -> "Fields":
        value = self.raw.get(key)
        return Fields(value if isinstance(value, dict) else {}, f"{self.where}: {key}")

    def required_child(self, key: str) -> "Fields":
        if not isinstance(self.raw.get(key), dict):
            self.refuse(key, "an object")
        return self.child(key)

    def children(self, key: str) -> list["Fields"]:
        values = self.raw.get(key)
        entries = values if isinstance(values, list) else []
        return [Fields(e, f"{self.where}: {key}") for e in entries if isinstance(e, dict)]

    def objects(self, key: str) -> list["Fields"]:
        """As `children`, but refuses anything that is there and is not an array of objects."""
        values = self.raw[key] if self.has(key) else []
        if not isinstance(values, list):
            self.refuse(key, "an array")
        return [Fields(each, f"{self.where}: {key}[{index}]") for index, each in enumerate(values)]

    def scalars(self) -> dict[str, float | str | bool | None]:
        """Every key whose value is a usable number, text, true, false or null."""
        found: dict[str, float | str | bool | None] = {}
        for key, value in self.raw.items():
            if value is None or isinstance(value, bool | str):
                found[printable(key)] = printable(value) if isinstance(value, str) else value
            elif (number := self.number(key)) is not None:
                found[printable(key)] = number
        return found

    def text(self, key: str) -> str:
        value = self.raw.get(key)
        return printable(value) if isinstance(value, str) else ""

    def required_text(self, key: str) -> str:
        return self.text(key) or self.refuse(key, "text")

    def texts(self, key: str) -> tuple[str, ...]:
        values = self.raw.get(key)
        if not isinstance(values, list):
            return ()
        return tuple(printable(value) for value in values if isinstance(value, str))

    def choice(self, key: str, choices: Sequence[str], default: str) -> str:
        value = self.text(key)
        return value if value in choices else default

    def flag(self, key: str, default: bool = False) -> bool:
        if not self.has(key):
            return default
        value = self.raw[key]
        return value if isinstance(value, bool) else self.refuse(key, "true or false")

    def number(self, key: str) -> float | None:
        value = self.raw.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        if not abs(value) <= LARGEST:  # NaN too.
            return None
        return float(value) if abs(value) >= SMALLEST else 0.0

    def required_number(self, key: str) -> float:
        value = self.number(key)
        return self.refuse(key, f"a number within ±{LARGEST:g}") if value is None else value

    def amount(self, key: str) -> float:
        value = self.required_number(key)
        return value if value >= 0 else self.refuse(key, "0 or more")

    def whole(self, key: str) -> int | None:
        if not self.has(key):
            return None
        value = self.amount(key)
        return int(value) if value.is_integer() else self.refuse(key, "a whole number")

    def numbers(self, key: str) -> Sequence[float]:
        """Packed, at a quarter of a list's size: a fleet's files hold millions of these."""
        values = self.raw.get(key)
        try:
            packed = array("d", values if isinstance(values, list) else [])
        except (TypeError, OverflowError):
            return ()
        total = sum(map(abs, packed))
        return packed if packed and math.isfinite(total) and total <= LARGEST else ()


def _describe(value: object) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "an array"
    return shorten(json.dumps(value), 40)
