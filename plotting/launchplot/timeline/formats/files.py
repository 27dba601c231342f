"""Finds the trace files, and opens each in whichever format its first bytes show."""

import gzip
import io
import json
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from launchplot.errors import InputError
from launchplot.timeline.formats.bad_records import without_impossible
from launchplot.timeline.formats.jax import SIGNATURE, read_jax
from launchplot.timeline.formats.json_stream import EventStream
from launchplot.timeline.formats.nsight import check_nsight, read_nsight
from launchplot.timeline.formats.pytorch import read_pytorch
from launchplot.timeline.formats.trace import ROCPROF, NoGpuTraceError, Trace, too_large

# Of two files that differ only in these endings, the one that comes first here is read.
ENDINGS = (".sqlite", ".sqlite.gz", ".nsys-rep", ".qdrep", ".json", ".json.gz", ".json.zst")
PROTOBUF = re.compile(r"(?i)\b(xplane\.pb|pftrace|perfetto-trace)(\.gz|\.zst)?$")
JAX_COPY = "perfetto_trace"  # JAX writes its trace a second time under this name.

MAX_BYTES = 8 * 2**30  # of JSON, and of an export that has to be unzipped
GZIP_MAGIC, ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
SQLITE_MAGIC = b"SQLite format 3\0"
REPORT_MAGIC = b"NVIDIA Tegra Profiler Report"
REPORT_SUFFIXES = (".nsys-rep", ".qdrep")
HEAD_BYTES = 4096


@dataclass(frozen=True)
class TraceFile:
    path: Path
    in_folder: bool  # it was found, not named, so it may be something else


def list_traces(paths: Sequence[Path]) -> list[TraceFile]:
    """In the order given, each file once."""
    files: dict[Path, TraceFile] = {}
    for path in paths:
        in_folder = path.is_dir()
        for each in _traces_in(path) if in_folder else [path]:
            files.setdefault(each.resolve(), TraceFile(each, in_folder))
    return list(files.values())


def _traces_in(folder: Path) -> list[Path]:
    # JAX puts each recording into a folder named for its date and time.
    folder = max(folder.glob("plugins/profile/*/"), default=folder)
    entries = [each for each in folder.iterdir() if each.is_file() and each.name[0] != "."]
    by_stem: dict[str, Path] = {}
    for ending in ENDINGS:
        for entry in entries:
            if entry.name.lower().endswith(ending):
                by_stem.setdefault(entry.name[: -len(ending)], entry)
    if any(stem.endswith(".trace") for stem in by_stem):
        by_stem.pop(JAX_COPY, None)
    if not by_stem:
        for entry in sorted(entries):
            _refuse_other_formats(entry, "")
        raise InputError(f"{folder}: no trace in this folder: no file ends in {', '.join(ENDINGS)}")
    return sorted(by_stem.values(), key=_numbers_by_value)


def _numbers_by_value(path: Path) -> str:
    """Sorts rank2 before rank10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)


def load_trace(path: Path) -> Trace:
    return without_impossible(_read(path))


def check_size(path: Path) -> None:
    """Refuses a file that can be seen to be past the limits, without reading it."""
    head, compressed = _head(path)
    if head.startswith(SQLITE_MAGIC) and not compressed:
        check_nsight(path)
    elif not _is_report(path, head) and max(path.stat().st_size, _export_bytes(head)) > MAX_BYTES:
        raise too_large(path, MAX_BYTES)


def _read(path: Path) -> Trace:
    check_size(path)
    head, compressed = _head(path)
    if _is_report(path, head):
        return _read_report(path)
    with _opened(path) as file:
        if head.startswith(SQLITE_MAGIC):
            return _read_zipped_export(file, path) if compressed else read_nsight(path, path)
        encoding = json.detect_encoding(head)
        beginning = head.decode(encoding, "replace")
        _refuse_other_formats(path, beginning)
        if path.name.endswith((".sqlite", ".sqlite.gz")):
            raise InputError(f"{path}: not an SQLite file: it is empty, damaged or something else")
        if compressed and not head:  # The zstd library gives nothing of a block that is cut short.
            raise InputError(f"{path}: truncated: the compressed data is cut short, or empty")
        read = read_jax if SIGNATURE.search(beginning) else read_pytorch
        with io.TextIOWrapper(file, encoding, "replace", newline="\n") as text:
            return read(EventStream(text, path, MAX_BYTES), path)


def _refuse_other_formats(path: Path, text: str) -> None:
    """`text` is how the file begins."""
    if path.suffix == ".qdstrm":
        raise InputError(f"{path}: a raw recording; make a report of it with QdstrmImporter")
    if re.match(r'\s*\{\s*"rocprofiler-sdk-tool"', text):
        raise NoGpuTraceError(f"{path}: a JSON trace of {ROCPROF}")
    if not (ending := PROTOBUF.search(path.name)):
        return
    if ending[1].lower() == "xplane.pb":
        raise NoGpuTraceError(
            f"{path}: an XPlane file of JAX's or TensorFlow's profiler, which launchplot does not "
            "read; give the .trace.json.gz that JAX writes beside it, or the "
            "perfetto_trace.json.gz from jax.profiler.trace(..., create_perfetto_trace=True)"
        )
    raise NoGpuTraceError(
        f"{path}: a Perfetto trace in its binary format (.pftrace), which launchplot does not "
        'read; export JSON instead, as with PyTorch\'s export_chrome_trace("trace.json")'
    )


def _head(path: Path) -> tuple[bytes, bool]:
    """The first bytes of what the file holds, and whether it is compressed."""
    with _opened(path) as file, path.open("rb") as raw:
        return file.read(HEAD_BYTES), raw.peek().startswith((GZIP_MAGIC, ZSTD_MAGIC))


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if need be."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file; save the trace first")
        with path.open("rb") as file:
            if file.peek().startswith(ZSTD_MAGIC):
                yield from _zstd(file, path)
            elif file.peek().startswith(GZIP_MAGIC):
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            else:
                yield file
    except EOFError:
        raise InputError(f"{path}: truncated: the gzip data is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _zstd(file: io.BufferedReader, path: Path) -> Iterator[IO[bytes]]:
    try:  # Only here, so that all else works on a machine where it cannot be installed.
        import zstandard  # type: ignore[import-not-found, unused-ignore]
    except ImportError:
        raise InputError(
            f"{path}: reading zstd needs the Python package zstandard; install it, or unpack the "
            "file with `zstd -d`"
        ) from None
    try:
        yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    except zstandard.ZstdError as error:
        raise InputError(f"{path}: the zstd data is damaged: {error}") from None


def _is_report(path: Path, head: bytes) -> bool:
    return head.startswith(REPORT_MAGIC) or path.suffix in REPORT_SUFFIXES


def _export_bytes(head: bytes) -> int:
    """The size that an SQLite header declares: its page size times its count of pages."""
    if not head.startswith(SQLITE_MAGIC):
        return 0
    page = int.from_bytes(head[16:18], "big")
    return (2**16 if page == 1 else page) * int.from_bytes(head[28:32], "big")


@contextmanager
def _temporary_export() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="launchplot-") as folder:
        yield Path(folder) / "trace.sqlite"


def _read_zipped_export(file: IO[bytes], path: Path) -> Trace:
    with _temporary_export() as export:
        with export.open("wb") as copy:
            while block := file.read(2**20):
                copy.write(block)
                if copy.tell() > MAX_BYTES:
                    raise too_large(path, MAX_BYTES)
        return read_nsight(export, path)


def _read_report(path: Path) -> Trace:
    nsys = shutil.which("nsys")
    if nsys is None:
        raise InputError(
            f"{path}: reading a report needs nsys on the PATH; "
            "or give the file that `nsys export --type sqlite` writes"
        )
    with _temporary_export() as export:
        command = [nsys, "export", "--type", "sqlite", "--output", str(export), str(path.resolve())]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            raise InputError(f"{path}: cannot run {nsys}: {error.strerror}") from error
        if done.returncode or not export.exists():
            lines = (done.stderr.strip() or done.stdout.strip()).splitlines()
            cause = " ".join(lines[-3:]) or f"exit status {done.returncode}"
            raise InputError(f"{path}: `nsys export` failed: {cause}")
        return read_nsight(export, path)
