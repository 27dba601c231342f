import pytest

from launchplot.prediction import accuracy, constants_of, measured_bursts
from launchplot.results.inputs import load_run


@pytest.fixture
def predict(launchplot, write):
    return lambda result, launches, length, *flags: launchplot(
        "predict", write("r.json", result), "--launches", launches, "--kernel-us", length, *flags
    )


# The synthetic machine: 3 µs a launch, gaps of 1 and 0.5 µs, a round trip of 8 µs, a depth of 600.
@pytest.mark.parametrize(
    ("launches", "length", "returned", "complete", "blocks", "graph"),
    [
        (1, 10, 3, 18, False, 18),
        (100, 0, 300, 8 + 99 * 3, False, 8 + 99 * 0.5),
        (10_000, 1, 30_000, 9 + 9999 * 3, False, 9 + 9999 * 1.5),
        (650, 19, 1950, 27 + 649 * 20, False, 27 + 649 * 19.5),
        (2000, 19, 1399 * 20, 27 + 1999 * 20, True, 27 + 1999 * 19.5),
    ],
)
def test_worked_examples(predict, synthetic, launches, length, returned, complete, blocks, graph):
    found = predict(synthetic(), launches, length, "--json").json()
    times = [found[key] / 1e3 for key in ("returned_ns", "complete_ns", "graph_complete_ns")]
    assert times == pytest.approx([returned, complete, graph])
    assert found["host_blocks"] is blocks


# The round trip holds a plain call of 3 µs.
@pytest.mark.parametrize(
    ("launches", "call", "returned", "complete", "launch_bound"),
    [
        (1, 300, 300, 8 - 3 + 300 + 4, True),
        (5000, 20, 100_000, 8 - 3 + 20 + 4 + 4999 * 20, True),
        (5000, 1, 4399 * 5, 8 - 3 + 1 + 4 + 4999 * 5, False),
    ],
)
def test_the_users_own_call_sets_the_hosts_pace(
    predict, synthetic, launches, call, returned, complete, launch_bound
):
    bare = predict(synthetic(), launches, 4, "--json").json()
    found = predict(synthetic(), launches, 4, "--call-us", call, "--json").json()
    times = [found[key] / 1e3 for key in ("returned_ns", "complete_ns")]
    assert times == pytest.approx([returned, complete])
    assert (bare["launch_bound"], found["launch_bound"]) == (False, launch_bound)
    assert (found["depth"], found["graph_complete_ns"]) == (600, bare["graph_complete_ns"])


def test_a_prediction_for_a_bare_launch_says_so(predict, minimal):
    assert "--call-us" in predict(minimal(), 100, 4).out
    own = predict(minimal(), 100, 4, "--call-us", 20)
    assert ("--call-us" in own.out, "stands in" in own.err) == (False, False)


def test_the_formula_agrees_with_a_simulated_queue(synthetic, write):
    run = load_run(write("r.json", synthetic()))
    for metric in ("returned", "complete"):
        found = accuracy(constants_of(run), measured_bursts(run), metric)
        assert found.bursts == 20
        assert found.worst_error < 0.005


def test_a_graphs_pace_comes_from_replays_and_else_from_its_gap(predict, synthetic):
    result = synthetic().scale("gap/graph", "gap", 3)
    assert predict(result, 101, 0, "--json").json()["graph_complete_ns"] == 8000 + 100 * 500
    result.end("graph/chain/nodes:1000", "skipped", "filtered out")
    assert predict(result, 101, 0, "--json").json()["graph_complete_ns"] == 8000 + 100 * 1500


def test_it_reads_no_burst(predict, synthetic):
    whole = synthetic()
    others = [row["name"] for row in whole["measurements"] if not row["name"].startswith("burst/")]
    assert predict(whole, 2048, 20).out == predict(synthetic().keep(*others), 2048, 20).out
    assert "yes: the queue fills" in predict(whole, 2048, 20).out


def test_a_quick_run_is_enough_but_gets_a_warning(predict, minimal):
    outcome = predict(minimal(), 100, 0, "--json")
    assert (outcome.json()["returned_ns"], outcome.json()["graph_complete_ns"]) == (400_000, None)
    assert "median call stands in" in outcome.err


def test_blocking_is_unknown_past_a_lower_bound(predict, minimal):
    result = minimal()
    result.metric("depth/kernel", "depth")["at_least"] = True
    assert predict(result, 400, 50, "--json").json()["host_blocks"] is False
    assert predict(result, 4000, 50, "--json").json()["host_blocks"] is None


def test_a_missing_constant_is_named(predict, minimal):
    result = minimal().end("depth/kernel", "skipped", "launches are synchronous")
    assert predict(result, 1, 1).refused("r.json", "depth/kernel", "launches are synchronous")


@pytest.mark.parametrize(("launches", "length"), [(0, 1), (1.5, 1), ("x", 1), (1, -1), (1, "nan")])
def test_impossible_requests_are_refused(predict, minimal, launches, length):
    outcome = predict(minimal(), launches, length)
    assert outcome.status == 2
    assert "is not a" in outcome.err
