"""--against, on synthetic traces and results."""

import json

import pytest

US = 1000


@pytest.fixture
def result_file(tmp_path):
    def write(depth=None, call=None, at_least=False):
        rows = [
            {
                "name": name,
                "status": "ok",
                "metrics": {
                    metric: dict.fromkeys(("value", "low", "high"), value)
                    | {"unit": unit, "at_least": at_least and metric == "depth"}
                },
            }
            for name, metric, unit, value in (
                ("depth/kernel", "depth", "calls", depth),
                ("latency/kernel", "call", "ns", call),
            )
            if value is not None
        ]
        context = {"launchbench": {"schema": 1, "gpu": {"name": "Synthetic GPU"}}}
        path = tmp_path / "result.json"
        path.write_text(json.dumps({"context": context, "benchmarks": [], "measurements": rows}))
        return path

    return write


def test_a_measured_depth_finds_what_the_trace_alone_cannot(program, analyse, result_file):
    host = program(300).launch(100 * US, 334)
    assert 0 < len(host.waits) < 3
    assert analyse(host)["blocked_calls"] == 0
    result = analyse(host, "sqlite", "--against", result_file(299, 3000))
    assert result["blocked_calls"] == len(host.waits)
    assert (result["queue_limit"], result["queue_limit_source"]) == (300, "against")
    assert result["notes"] == []


@pytest.mark.parametrize("depth", [99, 999])
def test_a_trace_that_contradicts_the_measured_depth(program, analyse, result_file, depth):
    host = program(300).launch(100 * US, 600)
    result = analyse(host, "sqlite", "--against", result_file(depth, 3000))
    assert result["blocked_calls"] == len(host.waits)
    assert (result["queue_limit"], result["queue_limit_source"]) == (300, "trace")
    assert f"allows {depth + 1:,} outstanding" in result["notes"][0]


def test_a_queue_that_grows_past_the_measured_depth_blocks_nothing(program, analyse, result_file):
    result = analyse(program().launch(100 * US, 600), "sqlite", "--against", result_file(99, 3000))
    assert (result["blocked_calls"], result["queue_limit"]) == (0, None)


def test_a_lower_bound_is_not_a_limit(program, analyse, result_file):
    host = program().launch(100 * US, 50)
    result = analyse(host, "sqlite", "--against", result_file(64, 3000, at_least=True))
    assert result["queue_limit"] is None
    assert "no exact depth" in result["notes"][0]


def test_the_measured_launch_cost(program, analyse, result_file):
    result = analyse(program().launch(US, 100), "sqlite", "--against", result_file(299, 2500))
    assert result["graph_estimate_ns"] == 2500 + 2000 + 100 * US + 99 * 200  # It starts 2 µs later.
    assert "measured 2.50 µs" in result["evidence"][-1]


def test_a_result_with_nothing_to_use(program, write, refusal, result_file):
    trace = write(program().launch(US))
    assert "result.json: has neither" in refusal(trace, "--against", result_file())
