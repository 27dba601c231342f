"""The command line: parse, run one command, and turn its errors into an exit status.

Status 1 means a regression and nothing else. Python gives it for any uncaught error, so all are
caught here, even those of importing a command.
"""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from launchplot import __version__
from launchplot.errors import InputError
from launchplot.text import printable

EXIT_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141

_COMMANDS = {
    "report": "launchplot.commands.report",
    "compare": "launchplot.commands.compare",
    "predict": "launchplot.commands.predict",
    "export": "launchplot.commands.export",
    "timeline": "launchplot.commands.timeline",
}


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """For `command` alone, if it is one: numpy's BLAS exits with 1 when it is short of memory."""
    parser = argparse.ArgumentParser(
        prog="launchplot",
        description="Reports, comparisons and predictions from launchbench's result files.",
        epilog="Exit status: 0 done; 1 a regression under --fail-on-regression; "
        "2 wrong usage or input, or any other error.",
    )
    parser.add_argument("--version", action="version", version=f"launchplot {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [command] if command in _COMMANDS else _COMMANDS:
        import_module(_COMMANDS[name]).add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:
        _discard_unwritable_output()
        return EXIT_BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename or 'cannot write'}: {error.strerror or error}")
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except MemoryError:
        pass  # Reported below, once the traceback has let go of what it holds.
    except Exception as error:
        with suppress(Exception):
            traceback.print_exc()
        return _fail(f"unexpected {type(error).__name__}: {error}")
    return _fail("out of memory")


def _run(argv: Sequence[str]) -> int:
    if sys.stdout is None:
        raise InputError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every locale can spell "µs".
    args = build_parser(argv[0] if argv else "").parse_args(argv)
    status: int = args.run(args)
    sys.stdout.flush()
    return status


def _fail(message: str) -> int:
    with suppress(Exception):  # There may be nowhere left to say it.
        sys.stderr.write(f"launchplot: {printable(message)}\n")
    _discard_unwritable_output()
    return EXIT_ERROR


def _discard_unwritable_output() -> None:
    """Python flushes both streams once more at exit, and would report the error again."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
