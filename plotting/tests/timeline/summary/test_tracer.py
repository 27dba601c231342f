"""The tracer's share, and leaving set-up out, on synthetic traces."""

import pytest

from launchplot.cli import main

US, MS = 1000, 1_000_000


@pytest.fixture
def half_busy(program):
    """20 ms, of which the kernels take 11."""
    return program(between=94 * US).launch(55 * US, 200)


def test_the_untraced_time_overturns_the_limit(half_busy, analyse):
    result = analyse(half_busy, "json", "--untraced-ms", 12)
    assert (result["limit"], result["untraced_range"]) == ("kernels", None)
    assert result["limit_certain"] is True
    assert result["account"]["tracer"] == result["span_ns"] - 12 * MS
    assert result["graph_speedup"] == pytest.approx(12 / 11.046, rel=0.001)
    assert result["notes"] == []
    assert result["evidence"][0].startswith("As traced, the GPU was busy for 55%")


def test_waits_are_not_said_to_be_free_because_the_tracer_hides_their_cost(program, analyse):
    host = program(between=300 * US)
    for _ in range(10):
        host.launch(MS).synchronise()
    result = analyse(host, "json", "--untraced-ms", 9.9)
    assert "too small to tell from the tracer's" in result["evidence"][1]


def test_without_it_the_finding_says_that_it_could_be(half_busy, analyse, printed):
    result = analyse(half_busy, "json")
    possible = result["untraced_range"]
    assert (result["limit"], possible["limits"]) == ("launches", ["launches", "kernels"])
    assert (possible["low_ns"], possible["high_ns"]) == (11 * MS, round(result["span_ns"] / 1.1))
    first, *rest = result["headline"].split(". ")
    assert ("can't tell" in first, "--untraced-ms" in first, "launches" in first) == (
        True,
        True,
        False,
    )
    assert "could be kernels" in rest[-1]
    assert result["limit_certain"] is False
    assert "Verdict:" not in printed(half_busy)
    (note,) = result["notes"]
    assert "11.0 ms to 18" in note
    assert "launchbench.measure" in note


def test_a_busy_device_is_beyond_doubt(program, analyse):
    result = analyse(program().launch(MS, 20))
    assert (result["untraced_range"]["limits"], result["notes"]) == (["kernels"], [])
    assert result["limit_certain"] is True


@pytest.mark.parametrize("with_stack", [False, True])
def test_only_a_tracer_of_python_slows_the_work_that_a_wait_exposes(program, analyse, with_stack):
    host = program()
    for _ in range(20):
        with host.inside(*["train.py(3): step"] * with_stack):
            host.launch(MS).synchronise().pause(700 * US)
    result = analyse(host, "json")
    assert (result["limit"], result["limit_certain"]) == ("waits", not with_stack)


def test_a_sleep_is_not_the_tracers(program, analyse):
    host = program(between=94 * US).launch(US, 300).pause(20 * MS).launch(US)
    result = analyse(host, "json", "--untraced-ms", 35)
    assert result["limit"] == "host_work"
    assert result["account"]["host_work"] == pytest.approx(20 * MS, rel=0.01)


def test_untraced_times_that_cannot_be_right(half_busy, write, analyse, refusal):
    assert "give the time of all" in refusal(write(half_busy), "--untraced-ms", 1)
    assert "above zero" in refusal(write(half_busy), "--untraced-ms", 0)
    assert "same steps" in analyse(half_busy, "json", "--untraced-ms", 100)["notes"][0]


@pytest.mark.parametrize("value", ["nan", "inf", "1e300", "soon"])
def test_times_that_are_no_numbers(capsys, value):
    with pytest.raises(SystemExit):
        main(["timeline", "trace.json", "--from-ms", value])
    assert "not a number of milliseconds" in capsys.readouterr().err


@pytest.fixture
def with_set_up(program):
    """The host queues all ten rounds while the device is still at work on the set-up."""
    host = program().launch(US, name="first").pause(200 * MS).launch(50 * MS, name="init")
    for _ in range(10):
        with host.inside("round"):
            host.launch(MS, 10)
    return host


def test_a_range_leaves_set_up_out(with_set_up, analyse, form):
    assert analyse(with_set_up, form)["limit"] == "host_work"
    result = analyse(with_set_up, form, "--range", "round")
    assert (result["limit"], result["kernels"], result["steps"]["count"]) == ("kernels", 100, 10)
    assert result["span_ns"] == 100 * (MS + 500)
    assert [row["name"] for row in result["by_kernel"]] == ["work"]


@pytest.mark.parametrize("window", [(260, 300), (-90, -50)])
def test_a_stretch_of_time(with_set_up, analyse, window):
    result = analyse(with_set_up, "json", "--from-ms", window[0], "--to-ms", window[1])
    assert result["account"]["kernels"] == result["span_ns"] == 40 * MS
    assert result["device_busy_ns"] == 40 * MS - 40 * 500


def test_a_window_counts_the_steps_that_it_cuts_in_part(program, analyse):
    host = program()
    for step in range(10):
        with host.inside(f"iteration {step}", "iteration"):
            host.launch(MS, 10).synchronise()
    steps = analyse(host, "sqlite", "--from-ms", 15, "--to-ms", 50)["steps"]
    assert (steps["name"], steps["count"]) == ("iteration", pytest.approx(3.5, rel=0.01))
    assert steps["account"]["kernels"] == pytest.approx(10 * MS, rel=0.01)


def test_an_optimisers_step_is_not_the_loops(program, analyse):
    host = program()
    for _ in range(5):
        host.launch(MS, 10)
        with host.inside("step"):
            host.launch(MS)
    assert analyse(host)["steps"] is None


def test_a_part_that_is_not_there(with_set_up, small, write, refusal):
    path = write(with_set_up)
    assert "the trace has 'round'" in refusal(path, "--range", "rounds")
    assert "has no ranges" in refusal(write(small), "--range", "round")
    assert "the whole span is 350 ms" in refusal(path, "--from-ms", 400)
    assert "must lie after" in refusal(path, "--from-ms", 9, "--to-ms", 8)
