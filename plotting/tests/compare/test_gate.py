"""What --fail-on-regression must not let through, and what it must not fail."""

import random

import pytest
from pytest import approx

GATE = "--fail-on-regression"
CALL, DEPTH = ("latency/kernel", "call"), ("depth/kernel", "depth")


@pytest.fixture
def fleet(minimal):
    def build(count, figure=CALL, factor=1, affected=(), hosts=True):
        runs = [minimal().scale(*figure, factor if n in affected else 1) for n in range(count)]
        for n, run in enumerate(runs if hosts else ()):
            run["context"]["host_name"] = f"node{n:02}"
        return runs

    return build


def regressions(outcome):
    return {(row["name"], row["metric"]): row for row in outcome.json() if row["regression"]}


@pytest.mark.parametrize("hosts", [True, False])
@pytest.mark.parametrize(
    ("figure", "factor", "count", "affected"),
    [
        (DEPTH, 0.25, 64, range(1, 64)),
        (DEPTH, 0.25, 12, (2, 5, 11)),
        (DEPTH, 0.9, 2, (1,)),
        (CALL, 3, 64, range(20)),
        (CALL, 3, 64, range(32)),
        (CALL, 3, 64, (7,)),
        (CALL, 1.3, 64, range(20)),
    ],
)
def test_runs_that_got_worse_fail_it_and_are_named(
    compare, fleet, figure, factor, count, affected, hosts
):
    old, new = fleet(count, hosts=hosts), fleet(count, figure, factor, affected, hosts)
    outcome = compare(old, new, GATE, "--json")
    [(key, row)] = regressions(outcome).items()
    assert (outcome.status, key, row["verdict"]) == (1, figure, "worse")
    assert [run["file"][-7:] for run in row["runs"]] == [f"{n:02}.json" for n in affected]
    text = compare(old, new).out.partition("The machines")[0]
    names = [f"node{n:02}" if hosts else f"{n:02}.json" for n in range(count)]
    assert [n for n, name in enumerate(names) if name in text] == list(affected)


@pytest.mark.parametrize("hosts", [True, False])
@pytest.mark.parametrize(("figure", "factor"), [(DEPTH, 0.25), (CALL, 3)])
def test_runs_that_were_already_worse_do_not(compare, fleet, figure, factor, hosts):
    runs = fleet(12, figure, factor, (1, 2, 3), hosts)
    assert compare(runs, runs).status == 0


def test_one_bad_old_run_does_not_excuse_the_new_ones(compare, fleet):
    old = fleet(12, DEPTH, 0.25, (0,), hosts=False)
    assert compare(old, fleet(12, DEPTH, 0.25, range(11), hosts=False)).status == 1


def test_a_host_is_held_to_its_own_past(compare, fleet):
    outcome = compare(fleet(8, CALL, 3, (1,)), fleet(8, CALL, 3, (2,)), GATE, "--json")
    assert [run["host"] for run in regressions(outcome)[CALL]["runs"]] == ["node02"]


def test_one_slightly_slow_run_is_named_but_passes(compare, fleet):
    outcome = compare(fleet(12), fleet(12, CALL, 1.25, (4,)))
    assert outcome.status == 0
    assert "perhaps by chance: node04" in outcome.out


@pytest.mark.parametrize("seed", range(6))
def test_a_fleet_that_only_drifts_passes(compare, fleet, seed):
    rng = random.Random(seed)
    sides = [[r.scale(*CALL, rng.lognormvariate(0, 0.06)) for r in fleet(48)] for _ in range(2)]
    assert compare(*sides).status == 0


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(("call", "device", "key"), [(10, 1, "call"), (1, 10, "device")])
def test_a_users_slower_operation_fails_it(compare, own, earlier, call, device, key):
    sides = [own.file(own.operation("a", 5000 * c, 2000 * d)) for c, d in ((1, 1), (call, device))]
    for side in sides if earlier else ():
        del side["families"], side["findings"]
        row = side.row("latency/a")
        del row["own"], row["operation"], row["metrics"]["call_ratio"]
        for metric in row["metrics"].values():
            metric.pop("headline", None)
    outcome = compare(*sides, GATE, "--json")
    assert outcome.status == 1
    assert regressions(outcome)["latency/a", key]["ratio"] == approx(10)


def test_an_operation_that_now_fails_fails_it(compare, own):
    old, new = (own.file(own.operation("kernel", 5000, 2000)) for _ in range(2))
    assert compare(old, new.end("latency/kernel", "failed", "it threw")).status == 1


def test_an_operation_called_kernel_is_not_compared_with_the_empty_kernel(compare, own, minimal):
    mine = own.file(own.operation("kernel", 90_000, 2000))
    assert compare(minimal(), mine).refused("nothing could fail")


@pytest.mark.parametrize(
    ("call", "device", "waits"),
    [(5000, 2000, 0), (3e6, 1e6, 0), (5000, 1e6, 0), (5000, 1e6, 1), (3e6, 1e4, 1)],
    ids=["tiny", "many launches", "long kernel", "waits for a long kernel", "waits briefly"],
)
@pytest.mark.parametrize("host", [0.88, 1.13])
def test_the_hosts_drift_is_no_change_in_an_operation(compare, own, call, device, waits, host):
    old, new = (own.file(own.operation("a", call, device, h, waits)) for h in (1, host))
    rows = [row for row in compare(old, new, "--json").json() if row["can_fail"]]
    assert len(rows) == 3 + waits
    assert {row["verdict"] for row in rows} <= {"same", "too noisy to tell"}
    assert rows[0]["verdict"] == "same"


def test_a_call_that_a_full_queue_holds_up_is_not_corrected(compare, own):
    old, new = (own.file(own.operation("a", 3e7 / host, 5e7, host)) for host in (1, 0.88))
    call = compare(old, new, "--json").json()[0]
    assert (call["verdict"], call["drift_corrected"]) == ("same", False)


def test_without_the_drift_a_small_change_is_found(compare, own):
    old, new = (
        own.file(own.operation("a", 5000, 2000)),
        own.file(own.operation("a", 5400, 2000, 0.9)),
    )
    outcome = compare(old, new, GATE, "--json")
    [row] = regressions(outcome).values()
    assert (row["metric"], row["ratio"], row["drift_corrected"]) == ("call", approx(1.08), True)
    assert row["new"]["value"] < row["old"]["value"]
    assert "1.08^" in compare(old, new).out
    assert compare(old, new, GATE, "--threshold", "10").status == 0


def test_a_host_many_times_slower_is_not_drift(compare, own):
    old, new = (own.file(own.operation("a", 5000, 2000, host)) for host in (1, 10))
    assert regressions(compare(old, new, GATE, "--json"))["latency/a", "call"]["ratio"] == approx(
        10
    )


def test_an_interrupted_new_run_cannot_pass(compare, minimal):
    stopped = minimal()
    stopped.header.update(complete=False, stopped_by="SIGINT")
    assert compare(minimal(), stopped).refused("new.json", "ended early (SIGINT)")
    assert compare(minimal(), [minimal(), stopped]).refused("01.json", "ended early")
    assert compare(minimal(), stopped, "--all").status == compare(stopped, minimal()).status == 0


@pytest.mark.parametrize(("content", "status"), [(b"", 2), (b'{"context": {', 2), (b"{}", 0)])
def test_nor_can_a_folder_with_a_damaged_run(compare, minimal, write, content, status):
    write("new/other.json", content)
    write("new/notes.txt", b"")
    assert compare(minimal(), [minimal()]).status == status


@pytest.mark.parametrize("pattern", ["latency/b", "latency/b/call", "latency/*/call"])
def test_a_named_row_must_be_there(compare, own, pattern):
    def both():
        return own.file(own.operation("a", 5000, 2000), own.operation("b", 5000, 2000))

    assert compare(both(), both(), "--fail-on", pattern).status == 0
    for new in (both().keep("latency/a"), both().end("latency/b", "skipped", "not here")):
        assert compare(both(), new, "--fail-on", pattern).refused("new.json lacks", "latency/b")
        assert compare(both(), new).status == 0


def test_a_named_row_needs_a_past_but_may_lose_a_metric(compare, own):
    old = own.file(own.operation("a", 5000, 200))
    new = own.file(own.operation("a", 5000, 200), own.operation("b", 5000, 200))
    del new.row("latency/a")["metrics"]["device"]
    assert compare(old, new, "--fail-on", "latency/b").refused("old.json lacks latency/b")
    assert compare(old, new, "--fail-on", "latency/a").status == 0


@pytest.mark.parametrize("row", ["latency/a", "latency/*"])
def test_a_missing_metric_is_not_called_a_missing_row(compare, own, row):
    released, counted = own.file(own.operation("a", 5000, 200)), own.file(own.loop("a"))
    flags = ("--fail-on", f"{row}/launches")
    words = "lacks launches of latency/a, though it has that measurement"
    assert compare(released, counted, *flags).refused(f"old.json {words}")
    assert compare(counted, released, *flags).refused(f"new.json {words}")
    assert compare(released, released, *flags).refused(
        "latency/a has no metric launches; it has call, complete, device"
    )
    assert compare(released, released, "--fail-on", f"{row}/waits").status == 0


@pytest.mark.parametrize("before", ["skipped", "absent", "inconclusive"])
def test_a_broken_promise_needs_no_earlier_answer(compare, minimal, before):
    old, new = minimal(), minimal()
    new.row("blocks/free").update(status="failed", verdict={"observed": "no", "promised": "yes"})
    old.row("blocks/free")["verdict"] = {"observed": "inconclusive", "promised": "yes"}
    if before == "skipped":
        old.end("blocks/free", "skipped", "not here")
    if before == "absent":
        old.keep("gap/stream")
    assert list(regressions(compare(old, new, GATE, "--json"))) == [("blocks/free", "verdict")]


def test_an_answer_on_order_that_turns_in_more_runs_fails_it(compare, fleet):
    def answering(noes):
        runs = fleet(6)
        for n, run in enumerate(runs):
            run.row("blocks/free")["verdict"] = {
                "observed": "no" if n < noes else "yes",
                "control": {},
            }
        return runs

    assert compare(answering(1), answering(1)).status == 0
    [row] = regressions(compare(answering(1), answering(5), GATE, "--json")).values()
    assert len(row["runs"]) == 5


def test_a_gpu_model_that_new_lacks_is_a_warning(compare, minimal):
    other = minimal()
    other.header["gpu"]["name"] = "Synthetic M9"
    outcome = compare([minimal(), other], [minimal()])
    assert outcome.status == 0
    assert "Warning: NEW has no run on Synthetic M9" in outcome.out
    assert "no run on Synthetic M9" in compare([minimal(), other], [minimal()], "--json").err


def test_a_filtered_run_passes_or_fails_on_what_it_shares(compare, synthetic):
    assert compare(synthetic(), synthetic().keep("gap/stream")).status == 0
    assert compare(synthetic(), synthetic(gap=2000).keep("gap/stream")).status == 1


def test_a_promise_that_stays_broken_is_a_warning(compare, minimal):
    broken = minimal()
    broken.row("blocks/free").update(status="failed", verdict={"observed": "no", "promised": "yes"})
    warning = "1 measurement failed in OLD and in NEW: blocks/free."
    outcome = compare(broken, broken)
    assert (outcome.status, warning in outcome.out) == (0, True)
    assert warning not in compare(minimal(), broken).out


@pytest.mark.parametrize("pattern", ["latency/b", "latency/b/call"])
def test_a_named_row_must_be_in_every_run_of_its_program(compare, own, pattern):
    def both():
        return own.file(own.operation("a", 5000, 2000), own.operation("b", 5000, 2000))

    for lacking in (both().keep("latency/a"), both().end("latency/b", "skipped", "not here")):
        new = [both(), lacking]
        assert compare(both(), new, "--fail-on", pattern).refused("latency/b is absent", "01.json")
        assert compare(new, new, "--fail-on", pattern).status == 0
    another_program = own.file(*own.frameworks())
    assert compare(both(), [both(), another_program], "--fail-on", pattern).status == 0
    failed = both().end("latency/b", "failed", "it threw")
    assert compare(failed, failed, "--fail-on", pattern).refused("latency/b (failed: it threw)")
