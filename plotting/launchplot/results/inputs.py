"""From the files and folders on a command line to runs."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from launchplot.console import note, progress
from launchplot.errors import InputError, NotAResultError
from launchplot.results.model import Run
from launchplot.results.parsing import parse_run
from launchplot.text import counted, printable

MAX_RESULT_BYTES = 32 * 2**20
MAX_NESTING = 64

_GZIP_MAGIC = b"\x1f\x8b"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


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
    return parse_run(read_json(path, MAX_RESULT_BYTES), path)


def read_json(path: Path, max_bytes: int) -> object:
    """Reads UTF-8, -16 or -32, gzipped or not. `max_bytes` holds before and after unzipping."""
    data = _read_bytes(path, max_bytes)
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 or UTF-16 text (at byte {error.start})") from None
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    if _nests_too_deeply(data if encoding.startswith("utf-8") else text.encode()):
        raise InputError(f"{path}: nested deeper than the limit of {MAX_NESTING} levels")
    del data
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: {_json_problem(error)}") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits") from None


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    too_large = f"{path}: larger than the limit of {max_bytes / 2**20:g} MiB"
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(too_large)
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(too_large)
    if not data.startswith(_GZIP_MAGIC):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is truncated or damaged") from None
    if len(data) > max_bytes:
        raise InputError(f"{too_large} after unzipping")
    return data


def _nests_too_deeply(utf8: bytes) -> bool:
    """Counts brackets outside strings, before the parser can recurse into them."""
    unescaped = utf8.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = re.sub(rb'"[^"]*"?', b"", structure)
    return MAX_NESTING + 1 in accumulate(map(_STEP.__getitem__, brackets))


def _json_problem(error: json.JSONDecodeError) -> str:
    where = f"line {error.lineno}, column {error.colno}"
    if not error.doc.lstrip().startswith(("{", "[")):
        return f"not JSON ({where})"
    # The parser points at the start of an unfinished string, literal or number.
    unfinished = re.fullmatch(r"[\w.+-]*\s*", error.doc[error.pos :])
    if error.msg.startswith("Unterminated") or (unfinished and error.msg != "Extra data"):
        return f"truncated: the JSON breaks off at {where}"
    return f"invalid JSON at {where}: {error.msg}"
