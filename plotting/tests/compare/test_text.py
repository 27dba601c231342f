"""What compare prints for a reader."""

import pytest
from rich.cells import cell_len


@pytest.fixture
def lines(launchplot, write):
    def run(old, new, *flags):
        outcome = launchplot("compare", write("old.json", old), write("new.json", new), *flags)
        assert max(map(cell_len, outcome.out.splitlines())) <= 100
        after_the_files = outcome.out.partition("\n\n")[2]
        return [" ".join(line.split()) for line in after_the_files.splitlines()]

    return run


def test_what_changed_leads_and_the_rest_needs_all(lines, synthetic):
    new = (
        synthetic(cpu="Other CPU")
        .scale("gap/graph", "gap", 2)
        .scale("latency/kernel", "events", 0.5)
    )
    short, whole = lines(synthetic(), new), lines(synthetic(), new, "--all")
    assert short[0:4:3] == [
        f"{h} Side OLD NEW Ratio Interval" for h in ("Regressions", "Other changes")
    ]
    assert short[1].startswith("gap/graph gap* device 500 ns 1.00 µs 2.00") and "worse" in short[1]
    assert short[4].startswith("latency/kernel events both") and short[4].endswith("better")
    assert len(short) < 20
    rows = [(r["name"], key) for r in new["measurements"] for key in r.get("metrics", ())]
    listed = {tuple(line.replace("*", "").split()[:2]) for line in whole}
    assert set(rows) <= listed


def test_a_certain_change_under_the_threshold_is_shown_as_such(
    lines, launchplot, minimal, tmp_path
):
    printed = lines(minimal(), minimal().scale("latency/kernel", "call", 1.08))
    assert printed[0].startswith("Certain, but under the threshold")
    assert printed[1] == "latency/kernel call* host 4.00 µs 4.32 µs 1.08 1.04 to 1.12 worse"
    assert printed[-1] == "No regression." and "1 changed by less than the threshold" in printed[-2]
    row = launchplot("compare", tmp_path / "old.json", tmp_path / "new.json", "--json").json()[0]
    assert (row["verdict"], row["direction"]) == ("same", "worse")


def test_a_headline_that_is_too_noisy_is_shown(lines, minimal):
    new = minimal()
    new.metric("latency/kernel", "call").update(low=1200, high=12_000)
    assert lines(minimal(), new)[:2] == [
        "Too noisy to tell Side OLD NEW Ratio Interval",
        "latency/kernel call* host 4.00 µs 4.00 µs 1.00 0.29 to 3.06",
    ]


def test_one_step_of_the_timer_is_no_change(launchplot, synthetic, write):
    paths = []
    for value in (50, 100):  # The synthetic timer steps 50 ns.
        result = synthetic().keep("latency/spin/kernel_ns:1000")
        for key in ("run", "events_net"):
            result.metric("latency/spin/kernel_ns:1000", key).update(
                value=value, low=value, high=value
            )
        paths.append(write(f"{value}.json", result))
    assert {row["direction"] for row in launchplot("compare", *paths, "--json").json()} == {None}


def test_a_filtered_run_does_not_list_all_that_it_lacks(lines, synthetic):
    assert len(lines(synthetic(), synthetic().keep("gap/stream"))) < 20


@pytest.mark.parametrize("unit", ["ns", "widgets for each fortnight " * 3])
def test_long_and_wide_names_fit_and_stay_whole(lines, own, unit):
    name = "试" * 70 + "[bold]"
    old, new = (
        own.file(own.row(f"mine/{name}", {}, {"m": own.metric(value, unit)}), cpu=name * value)
        for value in (1, 3)
    )
    assert f"mine/{name}" in "".join(lines(old, new))


def test_a_file_with_no_counterpart_is_not_one_of_the_runs(compare, synthetic, own):
    frameworks = own.file(*own.frameworks(), cpu="Other CPU")
    out = compare([synthetic(), frameworks], synthetic()).out
    assert " ".join(out.split()).count("1 run)") == 2
    assert "The machines are the same." in out
    assert "Missing from NEW\n  not in the file: frameworks/" in out


def test_runs_that_got_worse_are_given_with_their_own_figures(compare, minimal):
    depths = [minimal().scale("depth/kernel", "depth", f) for f in (1, 1, 0.5, 1, 0.25)]
    low, high = (round(depths[n].metric("depth/kernel", "depth")["value"]) for n in (4, 2))
    out = " ".join(compare(minimal(), depths).out.split())
    assert f"worse than usual at {low} to {high} (in 2 of 5 runs)" in out
