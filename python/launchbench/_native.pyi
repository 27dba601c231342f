from collections.abc import Callable
from typing import Any

from launchbench._request import Request

version: str

def count_gpus() -> int:
    """Raises NoGpuError rather than return 0."""

def count_ranks() -> int: ...
def measure(request: Request, /) -> tuple[str, str]:
    """Returns the file's header as JSON, and the row's outcome in a form that `document` takes."""

def attach() -> bool:
    """Wraps the driver for good. Returns whether this Python's stacks can be read."""

def wrapper_of(address: int, /) -> int:
    """The same address, unless it is that of a driver's function that has a wrapper."""

def call_as_a_wait(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], /
) -> Any: ...
def start_tally() -> object:
    """It records for as long as the result lives."""

def take_tally(tally: object, /) -> list[tuple[str, int, int, str, bool, bool, str, int]]:
    """For each: what, the stack, the thread's id and name, whether the stack is another thread's,
    whether it loads code, the driver's call, and the count."""

def stack_of(tally: object, stack: int, /) -> tuple[list[tuple[str, int, str]], int]:
    """Files, lines and functions, innermost first, and the index of the user's own."""

def start_watching(name: bytes, /) -> object: ...
def watched_so_far(watching: object, /) -> str:
    """JSON with the `entries`, and if there are any, the file's `header`."""

def finish_watching(watching: object, /) -> str:
    """The same, for the last time."""

def write(path: bytes, document: str, /) -> None: ...

# These take and return JSON.
def document(request: str, /) -> str: ...
def conclusions(document: str, /) -> str: ...
def watched_summary(entry: str, /) -> str: ...
def figure_text(value_and_unit: str, /) -> str: ...
def sweep_suffixes(axes: str, /) -> str: ...
