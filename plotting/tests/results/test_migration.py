"""Files from both releases of launchbench 0.1 open whole. Each is some rows of a real run."""

import csv
import io
import json
from pathlib import Path

import pytest
from pytest import approx

from launchplot.results import load_run

DATA = Path(__file__).parents[1] / "data"
FIRST, SECOND = DATA / "launchbench-0.1.json", DATA / "launchbench-0.1-second-release.json"
RATE = "rate/own_streams/threads:1"
STORED = ("unit", "value", "low", "high", "interval", "p90", "p99", "max", "side", "better")

each_release = pytest.mark.parametrize("path", [FIRST, SECOND], ids=["first", "second"])


@each_release
def test_every_stored_figure_is_exported(launchplot, path):
    stored = {
        (row["name"], key): ["" if metric[part] is None else str(metric[part]) for part in STORED]
        for row in json.loads(path.read_bytes())["measurements"]
        for key, metric in row.get("metrics", {}).items()
    }
    rows = csv.DictReader(io.StringIO(launchplot("export", path).out))
    assert {(r["name"], r["metric"]): [r[part] for part in STORED] for r in rows} == stored


@each_release
def test_both_say_what_later_files_do(path):
    run = load_run(path)
    rows = run.measurements.values()
    assert not any(row.own for row in rows)
    assert [each.code for each in run.warnings] == ["unstable_timings"]
    assert {(r.name, key) for r in rows for key, m in r.metrics.items() if m.headline} == {
        *(("latency/kernel", "call"), ("latency/kernel", "complete"), ("depth/kernel", "depth")),
        *(("gap/stream", "gap"), ("gap/graph", "gap"), ("gap/dependent", "gap")),
    }
    assert run.measurements[RATE].axes == {"threads": 1}
    assert run.measurements["gap/graph"].mechanism == "a graph, as a chain"


def test_the_first_gets_the_findings_that_its_console_printed(answers):
    assert {finding.code: finding.figures for finding in load_run(FIRST).findings} == {
        "launch_bound": approx({"period_ns": 3737, "gap_ns": 1495, "shorter_than_ns": 2242}, abs=1),
        # (1310 + 3955 + 8023 + 6513 - 6427) / (9152 - 6427) is 4.9.
        "graph_pays": {"nodes": 1, "replays": 5, "largest_nodes": 1000, "largest_replays": 1},
    }
    told = answers(json.loads(FIRST.read_bytes()))
    for words in ("3.53 µs. The", "kernel at 6.32 µs ± 755 ns", "1021. That", "than 2.24 µs"):
        assert words in told


def test_the_second_gets_a_sentence_for_each_finding(answers, outline):
    result = json.loads(SECOND.read_bytes())
    told = answers(result)
    for words in (
        "With kernels shorter than 1.63 µs",
        "1 kernel. A graph of 1 kernel repays the cost of building it after 6 replays, and one of "
        "1000 kernels after 2.",
        "yes. After a 10 ms sleep, a launch takes 17.1 µs to complete, 1.81 times the usual.",
        "two limits. The queue has 1021 slots and a buffer of 3.92 MiB.",
        "start 784 ns apart in a process that has used one stream, and 962 ns apart after 8",
    ):
        assert words in told
    assert [(row["Mechanism"], row["Needs"]) for row in outline(result).table("graphs")] == [
        ("a graph, as a chain", "the same kernels each time"),
        ("dependent launches", "compute capability 9.0"),
        ("launches in a stream", "nothing"),
        ("a graph with a WHILE node", "CUDA 12.4; one body, repeated"),
    ]


@pytest.mark.parametrize(
    ("code", "figures", "words"),
    [
        ("depth_law", {"holds": False, "worst_error": 9}, "unknown. A limit in slots and"),
        ("depth_law", {"holds": False, "worst_error": 9}, "they miss by up to 9 launches."),
        ("depth_law", {"holds": False, "worst_error": None}, "on this machine."),
        ("depth_law", {"holds": None, "slots": 600}, "600 slots. No size"),
        ("gap_levels", {"fast_ns": 500, "launches": None, "most_launches": 9}, "no. Kernels"),
        ("gap_levels", {"fast_ns": 500, "launches": None, "most_launches": 9}, "that after 9"),
    ],
)
def test_the_other_outcomes_get_theirs(answers, minimal, code, figures, words):
    result = minimal().keep()
    result["findings"] = [{"code": code, "figures": figures}]
    assert words in answers(result)


@pytest.mark.parametrize(("version", "own"), [("0.1.0", True), ("0.2.0", False), ("0.10", False)])
def test_only_a_file_from_0_1_has_its_owners_worked_out(write, version, own):
    result = json.loads(FIRST.read_bytes())
    result["context"]["launchbench"]["version"] = version
    result["measurements"][1]["name"] = "latency/saxpy"
    assert load_run(write("r.json", result)).measurements["latency/saxpy"].own == own


@pytest.mark.parametrize(
    ("call", "words"), [(1090, "keeps up with the device"), (1110, "kernels shorter than 110 ns")]
)
def test_a_stream_is_launch_bound_only_past_a_tenth(answers, synthetic, call, words):
    assert words in answers(synthetic(call=call).keep("gap/stream", RATE))


def test_a_graph_pays_from_the_size_after_its_last_loss(answers, synthetic):
    result = synthetic().scale("graph/chain/nodes:2", "complete", 2)
    # Building 5 nodes costs 48.5 µs more than a replay, and each replay saves 11 µs.
    assert "graph of 5 kernels repays the cost of building it after 5 replays, and" in answers(
        result
    )
    result.scale("graph/chain/nodes:1000", "complete", 9)
    assert "A graph of 1000 kernels does not clearly beat" in answers(result)
