"""The terminal. Markup is off, because names come from users' files."""

import errno
import json
import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from launchplot.text import printable

_Item = TypeVar("_Item")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which here means a regression."""
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def note(message: str) -> None:
    if sys.stderr:  # If it is closed, print would fall back on standard output.
        print(f"launchplot: {printable(message)}", file=sys.stderr)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def progress(items: Sequence[_Item], description: str) -> Iterator[_Item]:
    """Shows a bar on standard error while the items are consumed, if that is a terminal."""
    console = _Console(stderr=True)
    if console.is_terminal and len(items) > 1:
        yield from track(items, description, console=console, transient=True)
    else:
        yield from items
