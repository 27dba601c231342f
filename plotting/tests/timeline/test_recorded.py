"""Traces recorded on real GPUs, where the folder beside the repository has them."""

import gzip
import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[4] / "shared" / "timelines"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="../shared/timelines is absent")


@pytest.mark.parametrize("suffix", ["sqlite", "json.gz"])
def test_backed_up(analyse, suffix):
    result = analyse(FOLDER / f"backed_up.{suffix}")
    assert (result["kernels"], result["peak_outstanding"]) == (1600, 1022)
    assert result["blocked_calls"] == pytest.approx(480, rel=0.02)
    assert result["verdict"] == "queue_full"


def test_inference_agrees_with_the_drivers_records(analyse, tmp_path):
    events = json.loads(gzip.decompress((FOLDER / "backed_up.json.gz").read_bytes()))["traceEvents"]
    records = [event for event in events if event["name"] == "Command Buffer Full"]
    path = tmp_path / "stripped.json"
    path.write_text(json.dumps([event for event in events if event.get("cat") != "overhead"]))
    result = analyse(path)
    assert (result["blocked_calls"], result["driver_full_records"]) == (len(records), 0)
    waited = 1000 * sum(record["dur"] for record in records)
    assert result["blocked_ns"] == pytest.approx(waited, rel=0.02)


@pytest.mark.parametrize("suffix", ["sqlite", "json.gz"])
def test_starved(analyse, suffix):
    result = analyse(FOLDER / f"starved.{suffix}")
    assert (result["kernels"], result["peak_outstanding"], result["blocked_calls"]) == (800, 1, 0)
    assert result["verdict"] == "launch_bound"
    assert result["graph_estimate_ns"] == pytest.approx(1.94e6, rel=0.35)


def test_alexnet(analyse):
    result = analyse(FOLDER / "public" / "alexnet.json.gz")
    assert (result["kernels"], result["copies"], result["memsets"]) == (79, 16, 3)
    assert (result["peak_outstanding"], result["blocked_calls"]) == (18, 0)


def test_cpu_only(refusal):
    assert "no GPU activity" in refusal(FOLDER / "public" / "cpu_only.json.gz")


@pytest.mark.parametrize(
    ("name", "options", "limit"),
    [
        ("programs/decode_graphed.json.gz", ("--untraced-ms", 15.25), "kernels"),
        ("programs/resnet128.json.gz", ("--untraced-ms", 121.9), "kernels"),
        ("programs/resnet256_whole.sqlite.gz", ("--from-ms", -2000), "kernels"),
        ("programs/loader.json.gz", (), "input"),
        ("public/resnet50_no_workers.json.gz", (), "input"),
        ("public/sglang_decode.json.gz", (), "unknown"),
        ("causes/python_between_launches.json.gz", (), "host_work"),
        ("causes/loader_sets_pace.json.gz", (), "input"),
        ("causes/loader_sets_pace.json.gz", ("--untraced-ms", 247), "input"),
        ("causes/allocating.json.gz", (), "allocations"),
        ("causes/polling.json.gz", (), "waits"),
        ("causes/graph_while_first_turn.json.gz", (), "unknown"),
        ("causes/garbage_collection.json.gz", (), "host_work"),
        ("faults/zero_times.json", (), "unknown"),
        ("faults/dropped_records.json", (), "unknown"),
        ("faults/overlong_duration.json", (), "launches"),
        ("faults/spinning_collective.json", (), "collectives"),
        ("faults/straggler.sqlite.gz", (), "launches"),
    ],
)
def test_limits(analyse, name, options, limit):
    assert analyse(FOLDER / name, None, *options)["limit"] == limit


@pytest.mark.parametrize(
    ("name", "untraced", "graphed"),
    [("decode", 100.7, 15.25), ("resnet8", 105.5, 20.55), ("triton", 36.96, 2.39)],
)
def test_the_gain_of_a_graph(analyse, name, untraced, graphed):
    result = analyse(FOLDER / f"programs/{name}.json.gz", None, "--untraced-ms", untraced)
    assert result["limit"] == "launches"
    assert result["graph_speedup"] == pytest.approx(untraced / graphed, rel=0.1)


@pytest.mark.parametrize(
    ("name", "untraced", "cause", "real"),
    [
        ("causes/python_between_launches", 15.64, "launches", 1.04),
        ("causes/loader_sets_pace", 247, "launches", 1.01),
        ("programs/resnet128", 121.9, "launches", 121.9 / 112.6),
        ("programs/hidden_waits", 27.0, "waits", 27.0 / 21.1),
        ("programs/decode", 100.7, "waits", 100.7 / 98.9),
        ("programs/decode_graphed", 15.25, "waits", 15.25 / 14.66),
    ],
)
def test_gains_that_stop_at_the_next_limit(analyse, gain, name, untraced, cause, real):
    result = analyse(FOLDER / f"{name}.json.gz", None, "--untraced-ms", untraced)
    assert gain(result, cause) == pytest.approx(real, rel=0.1)


@pytest.mark.parametrize(
    ("name", "certain"),
    [("resnet128", False), ("decode_graphed", False), ("decode", True), ("loader", True)],
)
def test_whether_the_tracer_could_change_the_limit(analyse, name, certain):
    assert analyse(FOLDER / f"programs/{name}.json.gz")["limit_certain"] == certain


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("causes/allocating.json.gz", "from a pool"),
        ("causes/dependent_launch.json.gz", "Shorten the kernel long_product"),
        ("causes/garbage_collection.json.gz", "garbage collection"),
        ("public/managed_memory.sqlite.gz", "managed memory"),
    ],
)
def test_the_first_advice(analyse, name, words):
    assert words in analyse(FOLDER / name)["advice"][0]


def test_polling(analyse):
    result = analyse(FOLDER / "causes/polling.json.gz")
    assert result["account"]["waits"] / result["span_ns"] == pytest.approx(0.43, abs=0.01)


def test_graph_while(analyse):
    result = analyse(FOLDER / "causes/graph_while.json.gz")
    assert (result["kernels"], round(result["shares"]["busy"], 2)) == (1000, 0.87)


def test_jax_while(analyse):
    result = analyse(FOLDER / "causes/jax_while.json.gz")
    assert (result["kernels"], result["copies"]) == (601, 203)
    assert result["device_busy_ns"] == pytest.approx(0.92e6, abs=0.005e6)


def test_managed_memory(analyse):
    result = analyse(FOLDER / "public/managed_memory.sqlite.gz")
    assert (result["account"]["unknown"], any(result["left_out"].values())) == (0, False)


def test_hidden_waits(analyse):
    result = analyse(FOLDER / "programs/hidden_waits.json.gz")
    assert result["limit"] == "waits"
    assert [(row["operator"], row["frame"], row["count"]) for row in result["wait_sites"][:2]] == [
        ("aten::to", "wl.py(94): make_scale", 50),
        ("aten::nonzero", "wl.py(93): masked_mean", 50),
    ]


def test_moving_limit(analyse):
    result = analyse(FOLDER / "public/moving_limit.json.gz")
    assert (result["blocked_calls"], result["blocked_ns"]) == pytest.approx((124, 70e6), rel=0.1)
    assert result["limit"] == "unknown"


def test_two_gpus(analyse):
    result = analyse(FOLDER / "public/two_gpus.sqlite.gz")
    keys = ("verdict", "blocked_calls", "queue_limit", "limit")
    assert [result[key] for key in keys] == ["queue_full", 198, None, "copies"]


@pytest.mark.parametrize("name", ["bad_utf8", "control_char", "bare_quote", "bare_inf"])
def test_invalid_json(analyse, name):
    result = analyse(FOLDER / f"faults/{name}.json")
    assert (result["kernels"], result["device_busy_ns"]) == (10, 1_000_000)
    assert "Repaired 1 event" in result["notes"][0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("zero_start_only.json", {"device_busy_ns": 195_000}),
        ("overlong_duration.json", {"device_busy_ns": 195_000}),
        ("straggler.sqlite.gz", {"straggler": 1}),
        ("merged_same_pid.json", {"operations": 80, "gpus": 2}),
        ("overhead_table.sqlite", {"blocked_calls": 20}),
    ],
)
def test_other_faults(analyse, name, expected):
    result = analyse(FOLDER / "faults" / name)
    assert {key: result[key] for key in expected} == expected


def test_all_work_is_lost(refusal):
    message = refusal(FOLDER / "faults/all_out_of_range.json")
    assert "10 launches have no work" in message
    assert "ProfilerActivity" not in message


def test_each_rank_calls_its_gpu_device_0(analyse):
    result = analyse(FOLDER / "faults/own_visible_devices.sqlite.gz")
    assert result["gpus"] == 8
    busy = [row["busy_ns"] / row["span_ns"] for row in result["ranks"]]
    assert busy == pytest.approx([0.3] * 8, abs=0.005)
