"""Conclusions: the file's own, and those of several runs as one."""

import random

import pytest

from launchplot.report.answers import own_answers

RATE = "rate/own_streams/threads:1"


def test_the_files_findings_are_the_only_ones(answers, synthetic):
    result = synthetic().keep("graph/chain/nodes:1")
    result["findings"] = []
    assert answers(result) == answers(*[result] * 7) == ""
    result["findings"] = [
        {"code": "graph_pays", "figures": {"nodes": 77}, "text": "In the {writer's} words."},
        {"code": "gap_levels", "figures": {"launches": 4}},  # It lacks figures.
        {"code": "from_a_later_release", "figures": {}},
    ]
    assert answers(result) == "77 kernels. In the {writer's} words."


def test_all_that_the_writer_found_on_an_operation_is_told(outline, own):
    result = own.file(own.loop("a"))
    result["findings"][0] |= {"figures": {"limit": "both in turn"}, "text": "They take turns."}
    result["findings"].append({"code": "cycle", "measurement": "latency/a", "text": "Of 8 calls."})
    [answer] = own_answers(outline(result).subjects.own[0])
    assert answer.headline == "both in turn"
    assert answer.detail.endswith("). They take turns. Of 8 calls.")
    [answer] = own_answers(outline(result, *[own.file(own.loop("a"))] * 6).subjects.own[0])
    assert (answer.headline, "8 calls" in answer.detail) == ("the host", False)


def test_a_fleet_has_its_median_runs_finding(answers, synthetic):
    calls = (7000, 1000, 2000, 6000, 4000, 3000, 5000)
    runs = [synthetic(call=call).keep("gap/stream", RATE) for call in calls]
    assert "shorter than 3.00 µs, the GPU waits for the host. 6 of 7 runs" in answers(*runs)


@pytest.mark.parametrize("place", [0, 3, 6])
def test_one_waiting_run_of_seven_does_not_turn_the_limit(outline, own, place):
    runs = [own.file(own.operation("a", 100_000, 90_000)) for _ in range(7)]
    runs[place] = own.file(own.operation("a", 5000, 90_000, waits=1))
    report = outline(*runs)
    [subject] = report.subjects.own
    assert subject.metric("latency/a", "waits").value == 0
    [answer] = own_answers(subject)
    assert (answer.headline, "waiting" in answer.detail) == ("the host", False)
    table = report.sections["operations"].leading_tables[0]
    limit = table.rows[0][table.header.index("Limit")]
    assert (limit.text, limit.small) == ("host", "6 of 7 runs")


def test_a_pooled_limit_is_that_of_most_undisturbed_runs(outline, own):
    rng = random.Random(0)
    for _ in range(30):
        on_host = [rng.random() < 0.5 for _ in range(rng.randint(7, 10))]
        runs = [own.file(own.operation("a", 9000 if each else 1000, 3000)) for each in on_host]
        for _ in range(rng.randint(0, 9)):
            runs.append(own.file(own.operation("a", 9000, 3000) | {"disturbed": ["paused"]}))
        rng.shuffle(runs)
        lead = 2 * sum(on_host) - len(on_host)
        expected = "the host" if lead > 0 else "the device" if lead < 0 else "unclear"
        assert own_answers(outline(*runs).subjects.own[0])[0].headline == expected


def test_pooled_notes_are_matched_by_their_codes(outline, own):
    def run(times, *more):
        notes = {"cold_l2": "Cold.", "waits": f"It waits {times} times."} | dict.fromkeys(more, "!")
        return own.file(own.loop("a") | {"notes": [*notes.values()], "note_codes": [*notes]})

    [subject] = outline(run(2, "only_here"), *[run(3)] * 6).subjects.own
    assert subject.pooled.measurements["latency/a"].notes == (
        "Cold.",
        "It waits 2 times. Other runs have other figures.",
    )


def test_the_files_headlines_are_the_only_ones(outline, minimal):
    result = minimal()
    result["families"] = []
    result.metric("gap/stream", "gap")["headline"] = True
    assert [axes.get_title("left") for axes in outline(*[result] * 7).figure("fleet").axes] == [
        "gap of gap/stream"
    ]
