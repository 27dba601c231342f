"""The arguments that the commands share, and their checks."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from launchplot.errors import InputError

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
_FOOTER_BYTES = 1000


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", metavar="FILE|DIR", nargs="+", type=Path, help="result files, or folders of them"
    )


def number_between(low: float, high: float, whole: bool = False) -> Callable[[str], float]:
    def parse(text: str) -> float:
        kind = "a whole number" if whole else "a number"
        problem = argparse.ArgumentTypeError(f"{text!r} is not {kind} from {low:g} to {high:g}")
        try:
            number = float(text)
        except ValueError:
            raise problem from None
        if not low <= number <= high or (whole and not number.is_integer()):
            raise problem
        return number

    return parse


def check_output_folder(folder: Path, command: str, signature: str) -> None:
    """`signature` is the text in the footer of each page that this command writes."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: the output must be a folder, and this is a file")
    page = folder / "index.html"
    if not page.is_file():
        return
    with page.open("rb") as file:
        file.seek(max(page.stat().st_size - _FOOTER_BYTES, 0))
        footer = file.read()
    if footer and signature.encode() not in footer:
        raise InputError(
            f"{page}: `launchplot {command}` did not write this page, and will not overwrite it; "
            "give another folder with -o, or move the page away"
        )
