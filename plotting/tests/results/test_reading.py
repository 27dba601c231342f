import gzip
import json
import math
from dataclasses import replace
from functools import partial

import pytest

from launchplot.errors import InputError
from launchplot.results.inputs import MAX_RESULT_BYTES, load_run

RESAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian, no bom": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "later keys": lambda text: text.replace('"unit"', '"later": [{"a": null}], "unit"').encode(),
    "NaN in a row": lambda text: text.replace("{", '{"benchmarks": [{"cv": NaN}],', 1).encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_reads_the_same(minimal, write, resave):
    result = minimal()
    result.header["gpu"]["name"] = "Synthetic µ 试"
    plain = load_run(write("plain.json", result))
    other = load_run(write("other.json", resave(json.dumps(result, indent=1, ensure_ascii=False))))
    assert replace(other, path=plain.path) == plain


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n", "empty"),
        (b'{"context": {"launchbench": {"sch', "truncated"),
        (b'{"context": [1, tr', "truncated"),
        (b'{"context": 1,, "a": 2}', "invalid JSON at line 1"),
        (b"name,value\n", "not JSON"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (gzip.compress(b"{}" * 999)[:-9], "gzip"),
        (b"[]", "not a launchbench result"),
        (b'{"context": {}, "benchmarks": []}', "another program's Google Benchmark file"),
        (b'{"context": {"launchbench": {"schema": 2}}}', "schema 2 is newer"),
        (b'{"context": {"launchbench": {"schema": "1"}}}', '"schema" must be a number'),
        (b'{"context": {"launchbench": {"schema": 1}}}', '"measurements" is missing'),
        (b"[" * 1_000_000, "nested deeper"),
        (b'{"a":' * 1_000_000 + b"1" + b"}" * 1_000_000, "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(launchplot, write, content, cause):
    path = write("bad.json", content)
    assert launchplot("export", path).refused(path, cause)


def test_every_command_refuses_a_missing_path(launchplot, tmp_path):
    path = tmp_path / "absent.json"
    for arguments in (
        ("report", path, "-o", tmp_path / "out"),
        ("compare", path, path),
        ("export", path),
        ("predict", path, "--launches", 1, "--kernel-us", 1),
    ):
        assert launchplot(*arguments).refused(path, "No such file")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("value", [math.nan, math.inf, 10**400, 1e300, "4000", None, True, [1]])
def test_a_bad_value_is_refused_by_name(launchplot, minimal, write, value):
    result = minimal()
    result.metric("latency/kernel", "call")["value"] = value
    assert launchplot("export", write("r.json", result)).refused('latency/kernel: call: "value"')


def test_a_repeated_name_is_refused(launchplot, minimal, write):
    result = minimal()
    result["measurements"].append(result.row("gap/stream"))
    assert launchplot("export", write("r.json", result)).refused("gap/stream appears twice")


def test_an_interval_that_misses_its_value_is_dropped_with_a_warning(minimal, write):
    result = minimal()
    result.metric("depth/kernel", "depth")["value"] = 250
    run = load_run(write("r.json", result))
    depth = run.metric("depth/kernel", "depth")
    assert (depth.low, depth.high) == (250, 250)
    assert "outside its own interval" in run.warnings[0].sentence


def test_side_and_direction_are_inferred(minimal, write):
    run = load_run(write("r.json", minimal()))
    found = {k: (m.side, m.better) for r in run.measurements.values() for k, m in r.metrics.items()}
    assert found == {
        "call": ("host", "lower"),
        "complete": ("both", "lower"),
        "depth": ("host", "higher"),
        "gap": ("device", "lower"),
    }


def test_the_size_limit_holds_before_and_after_unzipping(minimal, write):
    fits = json.dumps(minimal()).encode().ljust(MAX_RESULT_BYTES)
    for pack, when in ((bytes, ""), (partial(gzip.compress, compresslevel=1), " after unzipping")):
        assert load_run(write("fits", pack(fits))).gpu.name == "Synthetic M1"
        with pytest.raises(InputError, match=f"larger than the limit of 32 MiB{when}$"):
            load_run(write("large", pack(fits + b" ")))


def test_a_folders_other_files_are_passed_over(launchplot, minimal, write):
    folder = write("runs/good.json.gz", gzip.compress(json.dumps(minimal()).encode())).parent
    for name in ("README.md", "cut.json", "deeper/more.json"):
        write(f"runs/{name}", b'{"a')
    outcome = launchplot("export", folder)
    assert (outcome.status, len(outcome.out.splitlines())) == (0, 5)
    assert outcome.err.count("passed over") == 3
    assert "cut.json: truncated" in outcome.err
    assert launchplot("export", folder / "deeper").refused("no result file", "more.json")


def test_a_file_named_twice_counts_once(launchplot, minimal, write):
    path = write("runs/a.json", minimal())
    twice = launchplot("export", path.parent, path.parent / ".." / "runs" / "a.json")
    assert len(twice.out.splitlines()) == 5
