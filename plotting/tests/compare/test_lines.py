"""Two watched runs: which lines gained or lost launches and waits, and when that fails."""

import random

import pytest


@pytest.fixture
def changed(compare, watched):
    """The counts that fail, and (count, old line, new line, old, new) for each line listed."""

    def run(old, new):
        sides = (
            [watched.file(e) for e in s] if isinstance(s, list) else watched.file(s)
            for s in (old, new)
        )
        outcome = compare(*sides, "--fail-on-regression", "--json")
        failing = {row["metric"] for row in outcome.json() if row["regression"]}
        assert outcome.status == bool(failing)
        return failing, [
            (row["metric"], line["old_line"], line["new_line"], line["old"], line["new"])
            for row in outcome.json()
            for line in row["lines"]
        ]

    return run


def moved(lines, by):
    return [line._replace(number=line.number + by) for line in lines]


def test_a_new_wait_fails_and_its_line_is_named(compare, watched):
    first, forward, *rest = watched.LOOP
    check = watched.Line(76, "assert loss.isfinite()", launches=2, waits=1)
    lines = [first, forward._replace(launches=139), check, *moved(rest, 1)]
    outcome = compare(watched.file(watched.entry()), watched.file(watched.entry(lines, steps=70)))
    printed = [" ".join(line.split()) for line in outcome.out.splitlines()]
    start = printed.index("watch/step: launches, by line OLD NEW Change")
    assert printed[start + 1 : start + 6] == [
        "train.py:76 assert loss.isfinite() 0 2 +2",
        "train.py:75 loss = model(batch) 140 139 -1",
        "",
        "watch/step: waits, by line OLD NEW Change",
        "train.py:76 assert loss.isfinite() 0 1 +1",
    ]
    assert (outcome.status, printed[-1]) == (1, "2 regressions.")


def test_a_removed_wait_is_listed_and_passes(changed, watched):
    assert changed(watched.entry(), watched.entry(watched.LOOP[:-1])) == (
        set(),
        [("waits", 88, None, 1, 0)],
    )


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize("by", [0, 1, 3, -3, 13])
def test_lines_that_moved_are_the_same_lines(changed, watched, by, has_source):
    old = [line._replace(source=line.source * has_source) for line in watched.LOOP]
    new = moved(old, by)
    assert changed(watched.entry(old), watched.entry(new, folder="/ci/7")) == (set(), [])
    new[2] = new[2]._replace(launches=261)
    assert changed(watched.entry(old), watched.entry(new)) == (
        {"launches"},
        [("launches", 76, 76 + by, 260, 261)],
    )


def test_lines_with_one_text_keep_their_order(changed, watched):
    old = [watched.Line(10 + n, "x = layer(x)", count) for n, count in enumerate((3, 5, 8))]
    new = moved([old[0]._replace(launches=4), old[1]._replace(launches=9), old[2]], 1)
    assert changed(watched.entry(old), watched.entry(new))[1] == [
        ("launches", 11, 12, 5, 9),
        ("launches", 10, 11, 3, 4),
    ]


def test_an_edited_line_is_the_same_line(changed, watched):
    new = [*watched.LOOP[:-1], watched.Line(90, "log(loss.item(), norm.item())", waits=2)]
    assert changed(watched.entry(), watched.entry(new)) == ({"waits"}, [("waits", 88, 90, 1, 2)])


@pytest.mark.parametrize("seed", range(40))
def test_the_length_of_a_run_changes_nothing(changed, watched, seed):
    choose = random.Random(seed)
    rare = [
        watched.Line(100 + n, f"rare{n}()", choose.randint(0, 500), choose.randint(0, 6), 1, every)
        for n, every in enumerate(choose.sample((2, 3, 10, 50, 100, 1000), choose.randint(1, 3)))
    ]

    def side():
        lengths = [round(10 ** choose.uniform(1, 4)) for _ in range(3 if seed % 4 == 0 else 1)]
        return [watched.entry([*watched.LOOP, *rare], steps) for steps in lengths]

    assert changed(side(), side()) == (set(), [])


@pytest.mark.parametrize(("every", "steps"), [(10, 100), (100, 1000)])
def test_a_wait_in_some_steps_is_found(changed, watched, every, steps):
    lines = [*watched.LOOP, watched.Line(95, "print(norm)", waits=1, every=every)]
    assert changed(watched.entry(steps=steps), watched.entry(lines, steps)) == (
        {"waits"},
        [("waits", None, 95, 0, 1 / every)],
    )


def test_one_more_launch_is_found_among_uneven_steps(changed, watched):
    old = [*watched.LOOP, watched.Line(95, "log()", launches=10, every=10)]
    new = [old[0]._replace(launches=3), *old[1:]]
    assert changed(watched.entry(old, steps=505), watched.entry(new, steps=1203)) == (
        {"launches"},
        [("launches", 72, 72, 2, 3)],
    )


def test_with_no_loop_the_totals_fail_only_if_named(compare, watched):
    short, long = (watched.file(watched.without_a_loop(watched.entry(steps=n))) for n in (10, 20))
    assert compare(short, long).refused("nothing could fail")
    outcome = compare(short, long, "--fail-on", "watch/run/waits", "--json")
    [row] = (row for row in outcome.json() if row["regression"])
    assert [(line["new_line"], line["old"], line["new"]) for line in row["lines"]] == [(88, 10, 20)]


def test_lost_records_are_warned_of(compare, watched):
    lossy = watched.file(watched.entry() | {"lost_calls": 12})
    assert "records of 12 calls" in compare(lossy, watched.file(watched.entry()), "--json").err
