"""A user's operations and comparisons, and the frameworks, in the report."""

import csv
import io
import re
from itertools import pairwise

import pytest
from pytest import approx

from launchplot.report.answers import own_answers
from launchplot.results import load_run

SIZES = (256, 1024, 4096, 16384, 65536)


@pytest.fixture(scope="module")
def program(outline, own):
    return outline(own.file(*own.program()))


@pytest.fixture(scope="module")
def operations(program):
    return program.figures("operations")


def shaded(axes):
    corners = (
        band.get_patch_transform().transform(band.get_path().vertices) for band in axes.patches
    )
    return [(min(each[:, 0]), max(each[:, 0])) for each in corners]


def test_the_answers_say_what_limits_and_what_helped(program):
    [subject] = program.subjects.own
    answers = {each.question: each for each in own_answers(subject)}
    assert {question: each.headline for question, each in answers.items()} == {
        "What limits step?": "the host",
        "What limits solve?": "the device",
        "What limits scale?": "it depends",
        "Is B faster than A in fused?": "mixed",
        "Is B faster than A in tiled?": "it depends",
    }
    detail = answers["What limits step?"].detail
    assert "the host 300 µs and the device 12.0 µs" in detail and "at most 25.0 times" in detail


def test_operations_show_their_times_and_their_ratios(operations, drawn):
    times, ratios, *_ = operations.values()
    assert drawn.marks(ratios.axes[0]) == [[(100, 0), (approx(920 / 3), 1)]]
    assert drawn.marks(times.axes[1]) == [[(12_000, 0), (900_000, 1)]]
    assert len({axes.get_xlim() for axes in times.axes}) == 1


def test_a_sweep_is_two_curves_with_the_turn_marked(operations, drawn):
    floats, doubles = operations["scale: the host's and the device's time, by n"].axes
    assert floats.get_title("left") == "type: float"
    assert drawn.marks(floats) == [[(n, 4000) for n in SIZES], [(n, 1000 + n / 2) for n in SIZES]]
    assert (shaded(floats), shaded(doubles)) == ([(4096, 16384)], [(1024, 4096)])
    assert drawn.notes(floats) == [
        "The host limits from 256 to 4096, the device from 16,384 to 65,536."
    ]


def test_the_turn_is_the_files_own_conclusion(outline, own, drawn):
    result = own.file(*(own.operation("a", 4000, n, n=n) for n in (1000, 2000, 8000)))
    result["findings"][1]["figures"]["limit"] = "device"
    [figure] = outline(result).figures("operations").values()
    assert shaded(figure.axes[0]) == [(1000, 2000)]
    result["findings"] = []
    [figure] = outline(result).figures("operations").values()
    assert shaded(figure.axes[0]) == drawn.notes(figure.axes[0]) == []


def test_a_fleets_limit_is_its_median_runs(outline, own):
    calls = (1000, 1000, 8000, 9000, 9000, 9000, 9000)
    report = outline(*(own.file(own.operation("a", call, 3000)) for call in calls))
    [row] = report.table("operations")
    assert (row["Limit"], row["A faster host gains at most"]) == ("host", "3.00×")
    assert len(report.figure("own-fleet").axes) == 3


def test_a_loops_pace_counts_and_estimates_are_tabled(outline, own):
    report = outline(own.file(own.loop("a", launches=417.25), own.operation("b", 4000, 2000)))
    assert [row["Pace in a loop"] for row in report.table("operations")] == ["50.0 µs", "–"]
    [row] = report.sections["operations"].leading_tables[1].rows
    assert [cell.text for cell in row] == ["a", "417.25", "0", "0", "16.0 µs", "26.0 µs"]


def test_the_pace_decides_whether_b_is_faster(outline, own):
    row = own.comparison("a", 1.2, 1)
    row["metrics"]["pace_ratio"] = own.metric(0.5, "ratio", verdict="better")
    [answer] = own_answers(outline(own.file(row)).subjects.own[0])
    assert answer.headline == "faster"
    assert answer.detail.startswith("B's time for a call in a loop is 50.0% shorter")


def test_the_pace_leads_the_answer_and_each_chart(outline, own, drawn):
    report = outline(own.file(own.loop("a", call=50_000, device=70_000)))
    [answer] = own_answers(report.subjects.own[0])
    assert answer.detail.startswith("In a loop, a call takes 70.0 µs")
    first = next(iter(report.figures("operations").values()))
    assert first.axes[0].get_title("left") == "pace, in a loop"
    swept = [own.loop("a", call=call, n=n) for n, call in ((1, 50_000), (2, 10_000))]
    [figure] = outline(own.file(*swept)).figures("operations").values()
    assert drawn.marks(figure.axes[0])[0] == [(1, 50_000), (2, 20_000)]


def test_a_comparison_shows_the_counts_of_both_sides(outline, own):
    row = own.comparison("a", 1, 1)
    counts = {"launches": 3, "baseline_launches": 40, "waits": 0, "baseline_waits": 0.125}
    row["metrics"] |= {key: own.count(value) for key, value in counts.items()}
    [cells] = outline(own.file(row)).sections["comparisons"].leading_tables[1].rows
    assert [cell.text for cell in cells] == ["a", "A 40 · B 3", "A 0.125 · B 0"]


def test_axis_values_are_kept_as_given(report, outline, own, write, tmp_path):
    models = ("meta-llama/Llama-3-8B", "007", "7", "../up/n:3")
    result = own.file(*(own.loop("a", model=model, n=n) for model in models for n in (1, 2)))
    result.header["version"] = "0.2.0"
    [figure] = outline(result).figures("operations").values()
    assert [axes.get_title("left") for axes in figure.axes] == [f"model: {m}" for m in models]
    page = report(write("a.json", result))
    assert all(f"a, model: {model}, n: 2" in page for model in models)
    assert all(re.fullmatch(r"[a-z0-9-]+\.\w+", each.name) for each in (tmp_path / "out").iterdir())


def test_depths_and_bursts_are_drawn(operations, drawn):
    assert drawn.marks(operations["Each operation's depth"].axes[0]) == [[(40, 0)]]
    _, returned = drawn.marks(operations["Bursts of each operation"].axes[0])
    assert returned == [(count, count * 300_000) for count in (1, 16, 256)]


def test_every_chart_has_its_own_title(program):
    figures = filter(None, map(program.figure, program.charts))
    titles = [figure.get_label() for figure in figures]
    assert len(set(titles)) == len(titles) == 8


@pytest.mark.parametrize(
    ("ratio", "verdict", "sentence"),
    [
        ((0.930, 0.944, 0.959), "better", "B's call is 5.6% shorter (4.1 to 7.0)"),
        ((1.0004, 1.003, 1.006), "worse", "B's call is 0.30% longer (0.04 to 0.60)"),
        ((2.9, 3, 3.2), "worse", "B's call is 3.00 times as long (2.90 to 3.20)"),
        ((0.998, 1, 1.004), "same", "B's call is the same as A's (-0.20% to +0.40%)"),
        (
            (0.8, 1, 1.3),
            "too noisy to tell",
            "B's call is too noisy to tell from A's (-20.0% to +30.0%)",
        ),
    ],
)
def test_a_comparisons_sentence(outline, own, ratio, verdict, sentence):
    result = own.file(own.comparison("a", 1, 1))
    figure = result.metric("compare/a", "call_ratio")
    figure.update(zip(("low", "value", "high"), ratio, strict=True), verdict=verdict)
    assert outline(result).table("comparisons")[0]["Host (call)"] == sentence


def test_candidates_are_named_and_need_no_device_time(outline, own, drawn):
    rows = [own.comparison("a", ratio, 1, candidate=x) for x, ratio in (("fused", 0.5), (2, 1.5))]
    for row in rows:
        row["metrics"] = {key: m for key, m in row["metrics"].items() if "device" not in key}
    report = outline(own.file(*rows))
    first, second = report.table("comparisons")
    assert first["Host (call)"].startswith("fused's call is 50.0% shorter")
    assert second["Host (call)"].startswith("2's call is 50.0% longer") and "Device" not in second
    [figure] = report.figures("comparisons").values()
    assert drawn.marks(figure.axes[0]) == [[(0.5, 0), (1.5, 1)]]


def test_a_swept_comparison_shows_ratios_and_each_sides_times(outline, own, drawn):
    rows = [own.comparison("a", 1, ratio, fill=fill) for fill, ratio in ((0.25, 1), (0.5, 3))]
    ratios, times = outline(own.file(*rows)).figures("comparisons").values()
    assert drawn.marks(ratios.axes[0])[1] == [(0.25, 1), (0.5, 3)]
    a, b = times.axes
    assert drawn.marks(a)[1] == [(0.25, 2000), (0.5, 2000)]
    assert drawn.marks(b)[1] == [(0.25, 2000), (0.5, 6000)]


def test_frameworks_beside_whole_runs(outline, synthetic, own, drawn):
    second = {"gpu": "Synthetic GPU B"}
    report = outline(own.file(*own.frameworks(), **second), synthetic(), synthetic(**second))
    assert [each.label for each in report.subjects.catalogue] == [
        f"Synthetic GPU {x}" for x in "AB"
    ]
    assert report.subjects.frameworks[0].index == report.subjects.catalogue[1].index
    assert [tuple(row.values())[:3] for row in report.table("frameworks")] == [
        ("bare launch", "1.00", "3.00 µs"),
        ("synthetic.core", "1.50", "4.50 µs"),
        ("Synthetic eager", "3.00", "9.00 µs"),
        ("Absent", "–", "–"),
    ]
    assert drawn.marks(report.figure("frameworks").axes[0]) == [[(3000, 0), (4500, 1), (9000, 2)]]


def test_frameworks_do_not_turn_six_runs_into_a_fleet(outline, minimal, own):
    report = outline(*(minimal() for _ in range(6)), own.file(*own.frameworks()))
    assert len(report.subjects.catalogue) == 6


def test_every_command_reads_a_file_from_python(launchplot, report, own, write):
    rows = [own.operation("step", 300_000, 12_000), own.comparison("fused", 0.944, 1)]
    path = write("step.json", own.file(*rows, *own.frameworks()))
    page = report(path)
    assert re.findall(r"<h2>(.*)</h2>", page)[:3] == [
        *("Your operations", "Your comparisons", "What each framework costs")
    ]
    assert all(text in page for text in ("5.6% shorter", "version 2.1", "skipped: not installed"))
    assert "none of the headline" not in page
    exported = list(csv.DictReader(io.StringIO(launchplot("export", path).out)))
    assert [exported[2][key] for key in ("metric", "value", "p99")] == ["device", "12000", ""]
    assert launchplot("compare", path, path, "--fail-on-regression").status == 0


@pytest.fixture(params=["says so", "from launchbench 0.1"])
def called_kernel(request, own):
    rows = [own.operation("kernel", 9000, 500), *own.depth_and_bursts("kernel", 40, 9000, 500)]
    result = own.file(*rows, own.operation("copy", 9000, 500))
    if request.param != "says so":
        del result["families"], result["findings"]
        for row in result["measurements"]:
            del row["own"], row["operation"]
            row.pop("axes", None)
            for metric in row["metrics"].values():
                metric.pop("headline", None)
    return result


def test_an_operation_called_kernel_is_not_the_empty_kernel(
    launchplot, outline, called_kernel, minimal, write, drawn
):
    path = write("mine.json", called_kernel)
    run = load_run(path)
    assert all(row.own for row in run.measurements.values())
    assert run.metric("depth/kernel", "depth") is None
    assert launchplot("predict", path, "--launches", 1, "--kernel-us", 1).refused("user's own")

    report = outline(called_kernel, *(minimal() for _ in range(7)))
    assert [row["Operation"] for row in report.table("operations")] == ["kernel", "copy"]
    assert [x for x, _ in drawn.marks(report.figure("fleet").axes[0])[0]] == [4000] * 7
    assert report.figure("operations") is None


def test_a_ratio_without_an_interval_is_not_called_noisy(outline, own):
    result = own.file(own.comparison("a", 0.51, 1, spread=0.0001))
    result.metric("compare/a", "call_ratio").update(interval="range", verdict="too noisy to tell")
    sentence = outline(result).table("comparisons")[0]["Host (call)"]
    assert sentence == "B's call differs from A's by -49.0%, in too few repetitions to judge"


@pytest.mark.parametrize(
    ("ratios", "words"),
    [
        ((0.9, 0.92), "is 10.0% shorter"),
        ((0.99, 1.01), "is the same as"),
        ((1.0004, 1.0006), "is the same as"),
        ((0.9, 1.1), "is too noisy"),
    ],
)
def test_a_fleets_comparison_is_judged_as_one_runs_is(outline, own, ratios, words):
    runs = (own.file(own.comparison("a", ratios[n % 2], 1)) for n in range(7))
    assert words in outline(*runs).table("comparisons")[0]["Host (call)"]


@pytest.mark.parametrize(("waits", "words"), [(1, "includes waiting"), (1 / 37, "leave out")])
def test_a_rare_wait_is_not_said_to_be_in_the_calls_time(outline, own, waits, words):
    [subject] = outline(own.file(own.operation("a", 4000, 2000, waits=waits))).subjects.own
    assert words in own_answers(subject)[0].detail


@pytest.mark.parametrize(("uncertainty", "is_shown"), [(32, False), (200_000, True)])
def test_an_uncertainty_wider_than_the_interval_is_shown(outline, own, uncertainty, is_shown):
    result = own.file(own.operation("a", 4000, 100_000))
    result.metric("latency/a", "device")["uncertainty"] = uncertainty
    table = outline(result).sections["operations"].leading_tables[0]
    small = table.rows[0][table.header.index("Device")].small
    assert small == "99.0 µs to 101 µs" + " · ± 200 µs" * is_shown


def test_ticks_do_not_collide_on_an_axis_from_zero_to_milliseconds(outline, own):
    report = outline(own.file(own.operation("nothing", 42, 0), own.operation("long", 1e7, 5e6)))
    figure = report.figures("operations")["Each operation's times"]
    figure.draw_without_rendering()
    for axes in figure.axes:
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert len(boxes) >= 3
        assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_ratios_near_one_are_labelled_to_a_thousandth(outline, own, drawn):
    rows = [own.comparison(name, ratio, 1) for name, ratio in (("a", 0.993), ("b", 1.007))]
    [figure] = outline(own.file(*rows)).figures("comparisons").values()
    assert drawn.notes(figure.axes[0]) == ["0.993", "1.007"]
