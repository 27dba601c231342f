"""From the files and folders on a command line to runs."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from launchplot.console import note, progress
from launchplot.errors import InputError, NotAResultError
from launchplot.results.model import Run
from launchplot.results.parsing import parse_run
from launchplot.text import counted, printable

MAX_RESULT_BYTES = 32 * 2**20

_GZIP_MAGIC = b"\x1f\x8b"


@dataclass(frozen=True)
class Inputs:
    runs: list[Run]
    passed_over: list[str]  # A file's name and the cause, for each.
    damaged: list[str]  # The same, for those of them that may have been results.


def load_inputs(paths: Sequence[Path]) -> Inputs:
    """A file that was named must be a result. A folder's other files get a note."""
    folders = {path: sorted(path.iterdir()) for path in paths if path.is_dir()}
    entries = [entry for path in paths for entry in folders.get(path, [path])]
    runs: dict[Path, Run] = {}
    problems: dict[Path, str] = {}
    damaged = []
    for entry in progress(list(dict.fromkeys(entries)), "Reading"):
        try:
            runs[entry] = load_run(entry) if entry in paths else _load_from_folder(entry)
        except InputError as error:
            if entry in paths:
                raise
            problems[entry] = printable(str(error))
            if not isinstance(error, NotAResultError):
                damaged.append(problems[entry])

    for folder, contents in folders.items():
        if not any(entry in runs for entry in contents):
            raise InputError(_nothing_in(folder, [problems[entry] for entry in contents]))
    for problem in problems.values():
        note(f"passed over {problem}")
    # One file under two spellings is still one run.
    distinct = {path.resolve(): run for path, run in runs.items()}
    return Inputs(list(distinct.values()), list(problems.values()), damaged)


def _load_from_folder(entry: Path) -> Run:
    if not entry.is_file():
        raise NotAResultError(f"{entry}: {'a folder' if entry.is_dir() else 'not a regular file'}")
    if not entry.name.lower().endswith((".json", ".json.gz")):
        raise NotAResultError(f"{entry}: not named *.json or *.json.gz")
    return load_run(entry)


def _nothing_in(folder: Path, problems: Sequence[str]) -> str:
    if not problems:
        return f"{folder}: the folder is empty"
    others = f", and {counted(len(problems) - 1, 'other')}" if len(problems) > 1 else ""
    return f"{folder}: no result file in this folder (passed over {problems[0]}{others})"


def load_run(path: Path) -> Run:
    """Reads UTF-8, -16 or -32, gzipped or not."""
    try:
        document = json.loads(_read_bytes(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: {_json_problem(error)}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 or UTF-16 text (at byte {error.start})") from None
    except RecursionError:
        raise InputError(f"{path}: nested deeper than the JSON parser can follow") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits") from None
    return parse_run(document, path)


def _read_bytes(path: Path) -> bytes:
    too_large = f"{path}: larger than the limit of {MAX_RESULT_BYTES / 2**20:g} MiB"
    try:
        with path.open("rb") as file:
            data = file.read(MAX_RESULT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_RESULT_BYTES:
        raise InputError(too_large)
    if not data.startswith(_GZIP_MAGIC):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_RESULT_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is truncated or damaged") from None
    if len(data) > MAX_RESULT_BYTES:
        raise InputError(f"{too_large} after unzipping")
    return data


def _json_problem(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "the file is empty"
    where = f"line {error.lineno}, column {error.colno}"
    if not error.doc.lstrip().startswith(("{", "[")):
        return f"not JSON ({where})"
    # The parser points at the start of an unfinished string, literal or number.
    unfinished = re.fullmatch(r"[\w.+-]*\s*", error.doc[error.pos :])
    if error.msg.startswith("Unterminated") or (unfinished and error.msg != "Extra data"):
        return f"truncated: the JSON breaks off at {where}"
    return f"invalid JSON at {where}: {error.msg}"
