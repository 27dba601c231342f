"""How compare judges a user's rows, and what it puts down to the host's drift."""

import pytest

GATE = "--fail-on-regression"


def failing(outcome):
    return {(row["name"], row["metric"]) for row in outcome.json() if row["regression"]}


@pytest.fixture
def program(own):
    """An operation, whose headlines the file marks, beside rows whose headlines it does not."""

    def build(host=1.0):
        rate = own.metric(500, "1/s") | {"better": "higher"}
        count = own.metric(7, "ratio") | {"better": "neither"}
        pair = own.comparison("fused", 0.9, 0.8)
        for key in ("call", "complete", "baseline_call", "baseline_complete"):
            pair["metrics"][key] = own.metric(pair["metrics"][key]["value"] * host)
        return own.file(
            own.operation("a", 5000, 2000, host),
            own.row("mine/timed", {}, own.times(5000, 2000, host), own=True),
            own.row("mine/counted", {}, {"rate": rate, "count": count}, own=True),
            pair,
            *own.frameworks(),
        )

    return build


@pytest.mark.parametrize(
    ("name", "key", "factor", "fails"),
    [
        ("mine/timed", "call", 10, True),
        ("mine/timed", "device", 1.2, True),
        ("mine/counted", "rate", 0.1, True),
        ("mine/counted", "count", 10, False),
        ("compare/fused", "call", 1.3, True),
        ("compare/fused", "device", 10, True),
        ("compare/fused", "baseline_complete", 10, True),
        ("compare/fused", "call_ratio", 1.3, False),  # A may have become faster.
        ("frameworks/launch/through:bare launch", "device", 10, False),
    ],
)
def test_every_kind_of_users_row_can_fail_it(compare, program, name, key, factor, fails):
    outcome = compare(program(), program().scale(name, key, factor), GATE, "--json")
    assert (outcome.status, failing(outcome)) == ((1, {(name, key)}) if fails else (0, set()))


@pytest.mark.parametrize("runs", [1, 4])
def test_none_of_them_fails_it_when_the_host_drifts(compare, program, runs):
    old, new = ([program(host)] * runs for host in (1, 1.3))
    outcome = compare(old, new)
    assert outcome.status == 0
    assert "A and B changed alike" in outcome.out
    assert compare(old, new, "--fail-on", "compare/fused/call").status == 1


def test_both_sides_many_times_slower_is_not_drift(compare, program):
    found = failing(compare(program(), program(10), GATE, "--json"))
    assert {("compare/fused", "call"), ("compare/fused", "baseline_call")} <= found


def test_hosts_on_which_every_launch_tripled_are_named(compare, own):
    old = [own.file(own.operation("a", 5000, 2000)) for _ in range(64)]
    new = [own.file(own.operation("a", 5000, 2000, 3 if n < 20 else 1)) for n in range(64)]
    outcome = compare(old, new, GATE, "--json")
    assert outcome.status == 1
    assert [run["file"][-7:-5] for run in outcome.json()[0]["runs"]] == [
        f"{n:02}" for n in range(20)
    ]


@pytest.mark.parametrize(
    ("call", "spread", "status"),
    [(5e6, 0.001, 0), (5e6, 0.01, 1), (5000, 0.001, 1)],
    ids=["sleeps", "no steadier than its ratio", "too short to sleep"],
)
def test_a_faster_host_does_not_make_a_sleeping_call_slower(compare, own, call, spread, status):
    sides = [own.file(own.operation("a", call / host, 2000, host)) for host in (1, 0.85)]
    for side in sides:
        for key in ("call", "complete"):
            time = side.metric("latency/a", key)
            time.update(own.metric(time["value"], spread=spread))
    assert compare(*sides).status == status


@pytest.mark.parametrize(("host", "is_told"), [(1.1, False), (1.8, True)])
def test_a_large_rise_that_is_put_down_to_the_host_is_told(compare, own, host, is_told):
    outcome = compare(*(own.file(own.operation("a", 5000, 2000, h)) for h in (1, host)))
    assert outcome.status == 0
    assert ("took up to 80% longer" in " ".join(outcome.out.split())) == is_told


@pytest.mark.parametrize(("factor", "status"), [(1.07, 1), (1.055, 0)])
def test_the_errors_of_two_ratios_add_in_squares(compare, own, factor, status):
    """Each is within 4%, which makes 5.7% for the two, and not 8%."""
    sides = [own.file(own.operation("a", 50_000 * each, 2000)) for each in (1, factor)]
    for side in sides:
        for key in ("call_ratio", "complete_ratio"):
            ratio = side.metric("latency/a", key)
            ratio.update(own.metric(ratio["value"], "ratio", spread=0.04))
    assert compare(*sides).status == status
