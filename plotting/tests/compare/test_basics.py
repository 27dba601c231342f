import random

import pytest

ORDER = "semantics/kernel_order"
GATE = "--fail-on-regression"


@pytest.fixture
def result(synthetic):
    names = ("latency/kernel", "depth/kernel", "gap/stream", "rate/own_streams/threads:1")
    return lambda **machine: synthetic(**machine).keep(*names, ORDER, "blocks/free")


@pytest.fixture
def against(launchplot, result, write):
    """Compares an unedited run with the given one."""
    return lambda new, *flags: launchplot(
        "compare", write("old.json", result()), write("new.json", new), *flags
    )


def row(outcome, name, metric):
    return next(r for r in outcome.json() if (r["name"], r["metric"]) == (name, metric))


def test_a_run_is_the_same_as_itself(launchplot, synthetic, write):
    path = write("r.json", synthetic())
    outcome = launchplot("compare", path, path, GATE, "--json")
    assert outcome.status == 0
    assert {(each["ratio"], each["direction"]) for each in outcome.json()} <= {
        (1, None),
        (None, None),
    }
    # Only the clocks' uncertainty leaves room for a change past the threshold.
    unsure = {each["metric"] for each in outcome.json() if each["verdict"] != "same"}
    assert unsure == {"start", "run", "events_net"}


@pytest.mark.parametrize(
    ("name", "metric", "factor", "verdict", "status"),
    [
        ("latency/kernel", "call", 1.25, "worse", 1),
        ("latency/kernel", "call", 1.04, "same", 0),
        ("latency/kernel", "call", 1.14, "too noisy to tell", 0),
        ("latency/kernel", "call", 0.5, "better", 0),
        ("latency/kernel", "complete", 1.25, "worse", 1),
        ("gap/stream", "gap", 1.25, "worse", 1),
        ("depth/kernel", "depth", 0.5, "worse", 1),
        ("depth/kernel", "depth", 0.9, "worse", 1),
        ("depth/kernel", "depth", 0.99, "same", 0),
        ("depth/kernel", "depth", 2, "better", 0),
        ("latency/kernel", "events", 2, "worse", 0),
        ("rate/own_streams/threads:1", "rate", 0.5, "worse", 0),
    ],
)
def test_only_headlines_and_depths_fail_it(against, result, name, metric, factor, verdict, status):
    outcome = against(result().scale(name, metric, factor), GATE, "--json")
    found = row(outcome, name, metric)
    assert (outcome.status, found["verdict"]) == (status, verdict)
    assert found["ratio_low"] <= found["ratio"] == pytest.approx(factor)


def test_a_regression_is_named_and_fails_only_on_request(against, result):
    outcome = against(result().scale("latency/kernel", "call", 1.25))
    assert outcome.status == 0
    lines = outcome.out.partition("\n\n")[2].splitlines()
    assert lines[0].startswith("Regressions") and lines[-1] == "1 regression."
    assert " ".join(lines[1].split()).startswith("latency/kernel call* host 3.00 µs 3.75 µs 1.25 ")


def test_the_user_sets_the_threshold_and_names_other_metrics(against, result):
    slower = result().scale("latency/kernel", "events", 1.12)
    assert against(slower, "--fail-on", "latency/*/events").status == 0
    assert against(slower, "--fail-on", "latency/*/events", "--threshold", "10%").status == 1
    assert against(slower, "--fail-on", "latency/typo").refused("latency/typo")
    assert "ambiguous" in against(slower, "--threshold", "0.1").err


@pytest.mark.parametrize(
    ("name", "observed", "status"),
    [(ORDER, "no", 1), (ORDER, "inconclusive", 0), ("blocks/free", "returns", 0)],
)
def test_changed_answers_are_listed_and_only_order_fails(against, result, name, observed, status):
    new = result()
    new.row(name)["verdict"]["observed"] = observed
    outcome = against(new, GATE)
    assert outcome.status == status
    assert name in outcome.out.partition("Regressions" if status else "Changed semantics")[2]


def test_a_broken_promise_fails_it_and_a_mended_one_does_not(launchplot, result, write):
    broken = result()
    broken.row(ORDER).update(status="failed", reason="order was broken")
    broken.row(ORDER)["verdict"]["observed"] = "no"
    good, bad = write("good.json", result()), write("bad.json", broken)
    assert launchplot("compare", good, bad, GATE).status == 1
    assert launchplot("compare", bad, good, GATE).status == 0


@pytest.mark.parametrize("name", ["depth/kernel", "latency/kernel", ORDER])
def test_a_new_failure_fails_it_and_a_skip_warns(against, result, name):
    failed = against(result().end(name, "failed", "the gate timed out"), GATE)
    assert failed.status == 1
    assert failed.out.count("the gate timed out") == 1
    skipped = against(result().end(name, "skipped", "not here"), GATE)
    assert skipped.status == 0
    assert "could have failed it" in skipped.out
    assert "skipped: not here" in skipped.out.partition("Missing from NEW")[2]


def test_a_gate_that_checks_nothing_is_refused(against, result):
    assert against(result().keep("blocks/free"), GATE).refused("nothing could fail")


def test_the_machines_differences_are_listed_and_a_changed_host_is_a_warning(against, result):
    out = against(result(gpu="Synthetic GPU B", cpu="Other CPU")).out
    assert out.index("Other CPU") < out.index("host changes along")
    assert "host changes along" not in against(result(gpu="Synthetic GPU B")).out


def test_profiled_and_partial_runs_are_warned_of(against, result):
    new = result()
    new.header.update(profiled=True, complete=False, stopped_by="SIGINT")
    for text in (against(new).out, against(new, "--json").err):
        assert "Profiled run" in text
        assert "Partial run: it ended early (SIGINT)" in text


@pytest.mark.parametrize(("drift", "verdict"), [(0.01, "worse"), (0.15, "too noisy to tell")])
def test_folders_are_judged_by_their_spread(launchplot, minimal, write, tmp_path, drift, verdict):
    for side, centre in (("old", 1), ("new", 1.1)):
        offsets = [-1, -0.5, 0, 0.5, 1]
        random.Random(side).shuffle(offsets)
        for index, offset in enumerate(offsets):
            run = minimal().scale("latency/kernel", "call", centre + drift * offset)
            write(f"{side}/{index}.json", run)
    outcome = launchplot("compare", tmp_path / "old", tmp_path / "new", "--json")
    found = row(outcome, "latency/kernel", "call")
    assert (found["verdict"], found["ratio"]) == (verdict, pytest.approx(1.1))


def test_gpu_models_are_never_pooled(launchplot, synthetic_folder, result, write):
    rows = launchplot("compare", synthetic_folder, synthetic_folder, "--json").json()
    assert len({each["gpu"] for each in rows}) == 4
    assert {each["verdict"] for each in rows} == {"same"}
    stranger = write("r.json", result())
    assert launchplot("compare", synthetic_folder, stranger).refused("several GPU models")


def test_each_new_file_is_compared_with_the_old(launchplot, minimal, write):
    old, slow = write("a.json", minimal()), write("b.json", minimal().scale("gap/stream", "gap", 2))
    outcome = launchplot("compare", old, slow, old, GATE, "--json")
    assert outcome.status == 1
    assert [each["new_source"] for each in outcome.json() if each["regression"]] == [str(slow)]
