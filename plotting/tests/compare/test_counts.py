"""What fails a comparison in a user's code: device time, pace, launches, waits and allocations."""

import random

import pytest

GATE = "--fail-on-regression"
ROW = "latency/a"
COUNTS = ("launches", "waits", "allocations")


@pytest.fixture
def failing(compare):
    """The metrics that fail the comparison."""

    def run(old, new, *flags):
        outcome = compare(old, new, GATE, "--json", *flags)
        found = {row["metric"] for row in outcome.json() if row["regression"]}
        assert outcome.status == bool(found)
        return found

    return run


@pytest.fixture
def loop(own):
    return lambda **figures: own.file(own.loop("a", **figures))


@pytest.fixture
def counting(own, loop):
    """A loop with one count set, and every time left as it was."""

    def build(key, value):
        result = loop()
        result.row(ROW)["metrics"][key] = own.count(value)
        return result

    return build


@pytest.mark.parametrize(
    ("key", "factor", "fails"),
    [
        ("device", 572 / 502, True),
        ("device", 1.06, True),
        ("device", 1.04, False),
        ("device", 0.5, False),
        ("device_cold", 1.06, True),
        ("as_graph", 2, False),  # An estimate, from this run's gaps.
    ],
)
def test_a_rise_of_over_5_percent_in_device_time_fails(failing, loop, key, factor, fails):
    assert failing(loop(), loop().scale(ROW, key, factor)) == ({key} if fails else set())


def test_the_rise_must_be_certain_and_on_the_same_gpu_model(failing, loop):
    wide, other_gpu = (loop().scale(ROW, "device", 1.14) for _ in range(2))
    wide.metric(ROW, "device")["low"] = 19_000
    other_gpu.header["gpu"]["name"] = "Synthetic GPU B"
    assert failing(loop(), wide) == failing(loop(), other_gpu) == set()
    assert failing(loop(), other_gpu.scale(ROW, "device", 1.02)) == {"device"}


def test_the_users_threshold_is_for_times_alone(failing, loop):
    new = loop(launches=101).scale(ROW, "device", 1.14)
    assert failing(loop(), new, "--threshold", "20") == {"launches"}


@pytest.mark.parametrize(
    ("name", "key"),
    [("compare/a", "device"), ("compare/a", "baseline_device"), ("mine/kernel", "length")],
)
def test_device_time_in_a_users_other_rows_is_held_to_the_same(failing, own, name, key):
    def program():
        length = {"length": own.metric(5000, side="device")}
        return own.file(own.comparison("a", 1, 1), own.row("mine/kernel", {}, length, own=True))

    assert failing(program(), program().scale(name, key, 1.08)) == {key}


def test_the_machines_own_device_times_keep_their_threshold(failing, minimal):
    assert failing(minimal(), minimal().scale("gap/stream", "gap", 1.14)) == set()


def test_events_stand_in_where_a_file_has_no_device_time(failing, own):
    def timed(length, has_device):
        row = own.operation("a", 5000, 502_000)
        row["metrics"]["events_net"] = own.metric(length, side="device")
        if not has_device:
            del row["metrics"]["device"]
        return own.file(row)

    assert failing(timed(502_000, False), timed(572_000, False)) == {"events_net"}
    assert failing(timed(502_000, False), timed(572_000, True)) == {"events_net"}
    assert failing(timed(502_000, True), timed(572_000, True)) == set()


@pytest.mark.parametrize("slower", range(8))
@pytest.mark.parametrize("hosts", ["same", "own"])
def test_any_run_of_a_folder_with_a_slower_kernel_fails(compare, loop, slower, hosts):
    old = [loop() for _ in range(8)]
    new = [loop().scale(ROW, "device", 1.14 if n <= slower else 1) for n in range(8)]
    for n, pair in enumerate(zip(old, new, strict=True) if hosts == "own" else ()):
        for run in pair:
            run["context"]["host_name"] = f"node{n}"
    [row] = [row for row in compare(old, new, GATE, "--json").json() if row["regression"]]
    assert (row["metric"], len(row["runs"])) == ("device", slower + 1)


@pytest.mark.parametrize("key", COUNTS)
@pytest.mark.parametrize(("before", "after"), [(0, 1), (0, 0.05), (600, 702), (10_000, 10_001)])
def test_any_rise_in_a_count_fails_and_no_fall_does(failing, counting, key, before, after):
    fewer, more = counting(key, before), counting(key, after)
    assert failing(fewer, more) == {key}
    assert failing(more, fewer) == failing(more, more) == set()


@pytest.mark.parametrize("runs", [1, 4])
@pytest.mark.parametrize(("after", "fails"), [(20.6, False), (21.5, True)])
def test_a_mean_count_must_rise_past_its_uncertainty(failing, counting, runs, after, fails):
    old, new = counting("launches", 20.2), counting("launches", after)
    for each in (old, new):
        each.metric(ROW, "launches")["uncertainty"] = 0.3
    assert failing([old] * runs, [new] * runs) == ({"launches"} if fails else set())


def test_the_pace_comes_first_and_the_number_of_calls_made_is_not_compared(compare, counting):
    rows = compare(counting("calls", 300), counting("calls", 900), "--json").json()
    assert rows[0]["metric"] == "pace"
    assert "calls" not in {row["metric"] for row in rows}


def test_a_count_is_printed_with_every_digit_that_changed(compare, counting):
    out = " ".join(compare(counting("launches", 417), counting("launches", 417.25)).out.split())
    assert "latency/a launches* host 417 417.25 1.00 worse" in out


@pytest.mark.parametrize("seed", range(3))
def test_a_folder_fails_when_a_run_counts_more_than_any_did(failing, counting, seed):
    rng = random.Random(seed)
    for _ in range(12):
        key = rng.choice(COUNTS)
        old = [rng.choice((0, 0, 0, 2)) for _ in range(rng.randint(1, 7))]
        new = rng.sample(old, len(old))
        before = [counting(key, value) for value in old]
        assert failing(before, [counting(key, value) for value in new]) == set()
        new[rng.randrange(len(new))] = max(old) + 1
        assert failing(before, [counting(key, value) for value in new]) == {key}


def test_counts_in_a_comparison_and_in_a_row_of_counts_alone_fail_it(failing, own):
    def program(waits, launches):
        pair = own.comparison("a", 1, 1)
        pair["metrics"]["baseline_waits"] = own.count(waits)
        return own.file(pair, own.row("mine/line", {}, {"launches": own.count(launches)}, own=True))

    assert failing(program(0, 5), program(1, 6)) == {"baseline_waits", "launches"}


def test_a_missing_waits_means_none_and_other_missing_counts_are_unknown(failing, own, counting):
    released = own.file(own.operation("a", 50_000, 20_000))
    assert failing(released, counting("launches", 999)) == set()
    assert failing(released, counting("allocations", 9)) == set()
    assert failing(released, counting("waits", 1)) == {"waits"}
    waiting = own.file(own.operation("a", 50_000, 20_000))
    waiting.row(ROW)["metrics"]["waits"] = own.count(1)
    assert failing(released, waiting) == failing([released] * 7, [released] * 6 + [waiting])
    assert (failing(released, waiting), failing(waiting, released)) == ({"waits"}, set())


def test_a_note_on_a_wait_counts_where_the_release_stored_no_figure(failing, own, counting):
    first = own.file(own.operation("a", 50_000, 20_000))
    first.row(ROW)["notes"] = [
        "No gated metrics: the operation waits for the device, so `call` includes its work."
    ]
    assert failing(first, counting("waits", 3)) == set()
    assert failing(counting("waits", 0), first) == {"waits"}

    def pair(*how_often):
        result = own.file(own.comparison("a", 1, 1))
        notes = [f"B: The operation waits for the device {each}." for each in how_often]
        result.row("compare/a")["notes"] = notes
        return result

    rising = [
        pair(),
        *map(pair, ("once in every 9 calls", "once in each call", "3 times in each call")),
    ]
    for before, old in enumerate(rising):
        for after, new in enumerate(rising):
            assert failing(old, new) == ({"waits"} if after > before else set())


def test_a_disturbance_hides_no_rise_in_a_count(compare, failing, loop):
    same, more = loop(), loop(launches=101)
    for each in (same, more):
        each.row(ROW)["disturbed"] = ["neighbour"]
    assert failing(loop(), more) == failing([loop()] * 2, [loop(), more]) == {"launches"}
    assert compare(loop(), same).refused("nothing could be checked")


@pytest.mark.parametrize(
    ("figures", "factor", "fails"),
    [
        ({}, 1.08, True),
        ({}, 1.03, False),
        ({"device": 900_000}, 1.2, True),  # The device sets it, so the drift is not taken out.
        ({"device": 900_000}, 1.1, False),
        ({"waits": 1}, 1.2, True),
    ],
)
def test_a_slower_pace_fails(failing, loop, figures, factor, fails):
    new = loop(**figures).scale(ROW, "pace", factor)
    assert failing(loop(**figures), new) == ({"pace"} if fails else set())


@pytest.mark.parametrize("host", [0.7, 0.9, 1.1, 1.4])
@pytest.mark.parametrize("runs", [1, 4])
def test_the_hosts_drift_is_no_change_in_pace(failing, loop, host, runs):
    assert failing([loop()] * runs, [loop(host=host)] * runs) == set()
    assert failing(loop(), loop(host=host).scale(ROW, "pace", 1.6)) == {"pace"}


def test_one_run_of_a_folder_with_a_far_slower_pace_fails(failing, loop):
    assert failing([loop()] * 7, [loop()] * 6 + [loop().scale(ROW, "pace", 1.8)]) == {"pace"}
    assert failing([loop()] * 7, [loop()] * 6 + [loop(host=1.8)]) == set()


def test_a_faster_host_does_not_slow_a_loop_that_a_loader_paces(failing, own, loop):
    sides = [loop(host=host) for host in (1, 0.8)]
    for side, pace in zip(sides, (24e6, 23e6), strict=True):
        side.row(ROW)["metrics"]["pace"] = own.metric(pace, spread=0.03)
    assert failing(*sides) == failing(*([side] * 7 for side in sides)) == set()


def test_a_comparisons_pace_fails_unless_both_sides_changed_alike(failing, own):
    def pair(a, b):
        row = own.comparison("a", 1, 1)
        row["metrics"] |= {"baseline_pace": own.metric(a), "pace": own.metric(b)}
        row["metrics"]["pace_ratio"] = own.metric(b / a, "ratio")
        return own.file(row)

    assert failing(pair(1000, 800), pair(1000, 1000)) == {"pace"}
    assert failing(pair(1000, 800), pair(1300, 1040)) == set()
