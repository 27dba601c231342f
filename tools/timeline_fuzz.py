"""Fuzzes the reading of PyTorch traces.

Usage: python tools/timeline_fuzz.py [--seconds 600] [--seed FIRST]
"""

import argparse
import io
import json
import random
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plotting"))

from launchplot.cli import main as launchplot
from launchplot.errors import InputError
from launchplot.timeline.formats import json_stream as streaming

Event = dict[str, Any]

CATEGORIES = ("cuda_runtime", "kernel", "cpu_op", "python_function", "user_annotation", "overhead")
NAMES = (
    "cudaLaunchKernel",
    "cudaStreamSynchronize",
    "ProfilerStep#1",
    "aten::to",
    "a.py(1): f",
    "k<{lambda()#1}>",
    '}, {"ph": "X"',
    '"traceEvents": [',
    "]}",
    "\\",
    "µ\n漢",
    "_Z1kIiEv",
)
# What PyTorch has written into names without escaping it, and among arguments.
RAW_NAMES = ('Lib("a")', 'say "', "a\nb", "torch\\cuda\\x.py", "\x01", "x\\", '"]', '"}', "\ufffd")
RAW_VALUES = ("inf", "-nan", "", "[1, ]", "0x7f", '"a"b"', '[{"a": 1}, {"b": nan}]', "[[1]]]")
JUNK = (*(bytes([each]) for each in b'{}[]",:\\-.09e\0\xff'), b"null", b"1e999", b"9" * 20)


def random_events(draw: random.Random) -> list[Event]:
    events = []
    for number in range(draw.randrange(1, 60)):
        args = {"correlation": number // 2 + 1, "stream": draw.randrange(2), "device": 0, "x": "@@"}
        if draw.random() < 0.2:
            args["nested"] = [{"name": "a"}, {"name": [{}, {}]}]
        category = CATEGORIES[number % 2] if draw.random() < 0.7 else draw.choice(CATEGORIES)
        event = {"ph": "X", "cat": category, "name": draw.choice(NAMES) + "%%", "pid": 1}
        times = {"ts": 1000 + number * draw.choice((10, 10.125)), "dur": draw.randrange(30)}
        events.append(event | {"tid": draw.randrange(2)} | times | {"args": args})
    return events


def document(draw: random.Random, pieces: list[str]) -> str:
    listed = (
        "[" + draw.choice((",", ", ", ",\n  ", "\r\n,")).join(pieces) + draw.choice(("]", "\n ]"))
    )
    devices = '"deviceProperties": [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}]'
    forms = (
        "{0}",
        '{{"traceEvents":{0}}}',
        '\n{{{1}, "traceEvents": {0}}}',
        '{{"traceEvents": {0}, {1}}}',
    )
    return draw.choice(forms).format(listed, devices)


def texts(draw: random.Random, events: list[Event]) -> list[str]:
    indent, in_ascii = draw.choice((None, 1)), draw.random() < 0.5
    return [json.dumps(event, indent=indent, ensure_ascii=in_ascii) for event in events]


def streamed(draw: random.Random, text: str) -> tuple[list[Event], streaming.EventStream]:
    """Small blocks put a block's edge at every kind of place."""
    stream = streaming.EventStream(io.StringIO(text), Path("fuzzed"), len(text))
    with mock.patch.object(streaming, "BLOCK", draw.choice((16, 100, 1000, 4000, 2**16))):
        return [event for batch in stream.batches() for event in batch], stream


def valid_json_reads_as_json_does(draw: random.Random) -> None:
    events = random_events(draw)
    if draw.random() < 0.3:
        events = [dict(sorted(event.items())) for event in events]
    read, stream = streamed(draw, document(draw, texts(draw, events)))
    assert (read, stream.repaired, stream.passed_over) == (events, 0, 0)


def damage_stays_inside_its_event(draw: random.Random) -> None:
    events = random_events(draw)
    pieces = texts(draw, events)
    damaged = draw.sample(range(len(events)), draw.randint(1, min(len(events), 5)))
    for row in damaged:
        if draw.random() < 0.5:
            pieces[row] = pieces[row].replace("%%", draw.choice(RAW_NAMES))
        else:
            pieces[row] = pieces[row].replace('"@@"', draw.choice(RAW_VALUES))
    read, stream = streamed(draw, document(draw, pieces))
    assert (stream.repaired, stream.passed_over, len(read)) == (len(damaged), 0, len(events))
    for row, (got, meant) in enumerate(zip(read, events, strict=True)):
        assert got == meant or row in damaged
        assert all(got[key] == meant[key] for key in ("cat", "pid", "tid", "ts", "dur"))
        assert all(got["args"][key] == meant["args"][key] for key in ("correlation", "stream"))


def a_cut_file_says_so(draw: random.Random) -> None:
    text = document(draw, texts(draw, random_events(draw))).strip()
    try:
        streamed(draw, text[: draw.randrange(1, len(text))])
    except InputError as error:
        assert "cut short" in str(error), error
    else:
        raise AssertionError("a file that was cut short was read")


def any_bytes_give_an_account_or_a_message(draw: random.Random) -> None:
    data = bytearray(document(draw, texts(draw, random_events(draw))).encode())
    for _ in range(draw.randrange(8)):
        at = draw.randrange(len(data))
        data[at : at + draw.choice((0, 1, 1, 20))] = draw.choice(JUNK)
    options = draw.choice(([], ["--from-ms", "0.05"], ["--untraced-ms", "0.2"], ["--to-ms", "0.1"]))
    as_json, output, errors = draw.random() < 0.7, io.StringIO(), io.StringIO()
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        file.write(data)
        file.flush()
        with redirect_stdout(output), redirect_stderr(errors):
            status = launchplot(["timeline", file.name, *options, *["--json"] * as_json])
    if status:
        assert (status, errors.getvalue().count("\n")) == (2, 1)
    elif as_json:
        result = json.loads(output.getvalue())
        assert sum(result["account"].values()) == result["span_ns"]
        assert min(result["account"].values()) >= 0
    else:
        assert max(map(len, output.getvalue().splitlines())) <= 80


PROPERTIES = (
    valid_json_reads_as_json_does,
    damage_stays_inside_its_event,
    a_cut_file_says_so,
    any_bytes_give_an_account_or_a_message,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    args = parser.parse_args()
    deadline, failures = time.process_time() + args.seconds, 0
    for seed in count(args.seed):
        for check in PROPERTIES:
            try:
                check(random.Random(seed))
            except Exception as error:
                failures += 1
                print(f"seed {seed}: {check.__name__}: {error!r}")
        if time.process_time() > deadline:
            print(f"{(seed - args.seed + 1) * len(PROPERTIES):,} inputs, {failures} failures")
            sys.exit(failures > 0)


if __name__ == "__main__":
    main()
