"""Conclusions: taken from the file where it has them, and else drawn by launchbench's rules."""

from pathlib import Path

import pytest
from pytest import approx

from launchplot.report.answers import answers_for
from launchplot.results import load_run

EARLIER = Path(__file__).parent / "data" / "launchbench-0.1.json"  # Some rows of a run on an H200.
RATE = "rate/own_streams/threads:1"


@pytest.fixture
def answers(outline):
    def words(*results):
        [subject] = outline(*results).subjects.catalogue
        return " ".join(f"{each.headline}. {each.detail}" for each in answers_for(subject))

    return words


def test_an_earlier_file_opens_whole():
    run = load_run(EARLIER)
    assert not any(row.own for row in run.measurements.values())
    assert [(each.code, each.figures) for each in run.warnings] == [
        ("unstable_timings", {"count": 34})
    ]
    rows = run.measurements.values()
    assert {(r.name, key) for r in rows for key, m in r.metrics.items() if m.headline} == {
        *(("latency/kernel", "call"), ("latency/kernel", "complete"), ("depth/kernel", "depth")),
        *(("gap/stream", "gap"), ("gap/graph", "gap"), ("gap/dependent", "gap")),
    }
    copy = run.measurements["latency/copy/direction:h2d/memory:pinned/bytes:4096"]
    assert copy.axes == {"direction": "h2d", "memory": "pinned", "bytes": 4096}
    assert {finding.code: finding.figures for finding in run.findings} == {
        "launch_cost": approx({"call_ns": 3533}, abs=1),
        "launch_timing": approx(
            {"complete_ns": 8794, "start_ns": 6321, "start_uncertainty_ns": 755}, abs=1
        ),
        "queue_size": {"depth": 1021, "at_least": False},
        "launch_bound": approx({"period_ns": 3737, "gap_ns": 1495, "shorter_than_ns": 2242}, abs=1),
        # (1310 + 3955 + 8023 + 6513 - 6427) / (9152 - 6427) is 4.9.
        "graph_pays": {"nodes": 1, "replays": 5, "largest_nodes": 1000, "largest_replays": 1},
    }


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


def test_the_files_findings_are_the_only_ones(answers, synthetic):
    result = synthetic().keep("latency/kernel", "depth/kernel", "graph/chain/nodes:1")
    result["findings"] = []
    assert answers(result) == answers(*[result] * 7) == ""
    result["findings"] = [
        {"code": "queue_size", "figures": {"depth": 77, "at_least": True}},
        {"code": "launch_cost", "figures": {"call_ns": "much"}},
        {"code": "from_a_later_release", "figures": {}},
    ]
    assert answers(result) == "at least 77. No call had to wait, up to that many."


def test_a_fleet_is_concluded_on_from_its_medians(answers, synthetic):
    runs = [synthetic(call=call).keep("gap/stream", RATE) for call in range(1000, 8000, 1000)]
    assert "kernels shorter than 3.00 µs" in answers(*runs)


def test_the_files_headlines_are_the_only_ones(outline, minimal):
    result = minimal()
    result.metric("gap/stream", "gap")["headline"] = True
    assert [axes.get_title("left") for axes in outline(*[result] * 7).figure("fleet").axes] == [
        "gap of gap/stream"
    ]
