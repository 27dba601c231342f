"""The findings that explain figures, their charts and tables, and predict --param-bytes."""

import json
from pathlib import Path

import pytest

from launchplot.report.answers import machine_answers

DATA = json.loads((Path(__file__).parents[1] / "data" / "causes.json").read_text())
UNITS = {"slots": "calls", "error": "calls", "bytes": "bytes", "ratio": "ratio"}


def metric(key, figure):
    value, low, high = (
        figure if isinstance(figure, list) else (figure, 0.99 * figure, 1.01 * figure)
    )
    unit = UNITS.get(key.rpartition("_")[2], "ns")
    return {"unit": unit, "value": value, "low": low, "high": high}


@pytest.fixture
def invented(synthetic):
    """A whole run with the rows of causes.json, some of them set anew or disturbed."""

    def build(**case):
        result = synthetic()
        rows = {row["name"]: row for row in result["measurements"]}
        for name, figures in (DATA["rows"] | case.get("set", {})).items():
            metrics = {key: metric(key, figure) for key, figure in figures.items()}
            rows[name] = {"name": name, "status": "ok", "metrics": metrics}
        if law := case.get("law", "yes"):
            rows["depth/law"]["verdict"] = {"question": "Does the law hold?", "observed": law}
        for name in case.get("disturb", ()):
            rows[name]["disturbed"] = ["neighbour"]
        result.update(measurements=list(rows.values()), families=[])
        return result

    return build


def test_a_fleets_law_is_that_of_most_of_its_runs(answers, invented):
    def told(*holds):
        runs = [invented().keep("depth/law") for _ in holds]
        for run, each in zip(runs, holds, strict=True):
            run["findings"] = [{"code": "depth_law", "figures": {"holds": each}, "text": "So."}]
        return answers(*runs)

    assert told(*[True] * 7).startswith("two limits. So. 7 of 7 runs found this")
    assert told(False, *[True] * 6).startswith("two limits. So. 6 of 7 runs found this")
    assert told(*[True, False] * 4) == "unclear. The 8 runs disagree."


def answers_on_pauses(outline, invented, *found):
    runs = [invented().keep("latency/kernel/after:sleep") for _ in found]
    for run, (cause, complete_ns, spin_ns) in zip(runs, found, strict=True):
        figures = {"cause": cause, "complete_ns": complete_ns, "complete_ratio": 6}
        figures |= {"cache_flush_ns": 40_000, "spin_ns": spin_ns, "warm_up_ns": 14_000}
        run["findings"] = [{"code": "pause_cost", "figures": figures}]
    return [answer.detail for answer in machine_answers(outline(*runs).subjects.catalogue[0])]


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("none", "costs little"),
        ("too_noisy", "varied too much"),
        ("gpu_idle", "the GPU going idle"),
        ("host", "the launch call itself"),
        ("host_sleep", "thread's sleep, not"),
        ("host_caches", "gives 40.0 µs"),
        ("unknown", "don't separate"),
    ],
)
def test_each_cause_of_a_pauses_cost_is_worded(outline, invented, cause, words):
    [answer] = answers_on_pauses(outline, invented, (cause, 60_000, 15_000))
    assert words in answer
    assert "spinning instead of sleeping (15.0 µs)" in answer


def test_pooled_runs_say_of_a_pause_what_most_found(outline, invented):
    most = [("host_sleep", time, 15_000) for time in (90_000, 50_000, 60_000, 55_000, 70_000)]
    [answer] = answers_on_pauses(outline, invented, *[("gpu_idle", 99_000, None)] * 2, *most)
    assert all(words in answer for words in ("takes 60.0 µs", "thread's sleep, not", "5 of 7"))


def test_the_ways_are_named_and_ranked_as_the_file_has_them(outline, invented):
    def run(*paces):
        result = invented().keep("gap/stream", "gap/graph")
        result.row("gap/graph").update(name="gap/later", mechanism="a new way", needs="luck")
        result["findings"] = [
            {"code": "way_to_run", "measurement": name, "figures": {"pace_ns": pace}}
            for name, pace in zip(("gap/stream", "gap/later"), paces, strict=True)
        ]
        return result

    report = outline(run(500, 700), *[run(3000, 700)] * 6)
    assert [(row["Mechanism"], row["Needs"]) for row in report.table("graphs")] == [
        *(("a new way", "luck"), ("launches in a stream", "nothing"))
    ]
    assert list(report.figures("graphs")) == ["From one kernel's start to the next"]


def test_every_new_row_is_in_a_chart_of_the_outline(outline, invented, drawn):
    names = [name for name in DATA["rows"] if name != "depth/law"]
    result = invented().keep(*names)
    for index, name in enumerate(names):
        metrics = result.row(name)["metrics"]
        key = "complete" if "complete" in metrics else next(iter(metrics))
        metrics[key] = metric(key, 7100 + index)
    report = outline(result)
    figures = [*report.figures("ways").values(), *report.figures("graphs").values()]
    marks = [mark for figure in figures for axes in figure.axes for mark in drawn.marks(axes)]
    shown = [value for mark in marks for point in mark for value in point if 7100 <= value < 7200]
    assert sorted(shown) == [7100 + index for index in range(len(names))]


def test_verdicts_that_differ_by_axes_make_a_matrix(outline, minimal):
    result = minimal().keep()
    for way, size, answer in (
        ("up", 1024, "yes"),
        ("up", 2048, "no"),
        ("down", 2048, "inconclusive"),
    ):
        name, verdict = (
            f"blocks/copy/way:{way}/bytes:{size}",
            {"observed": answer, "promised": "yes"},
        )
        result["measurements"].append({"name": name, "status": "ok", "verdict": verdict})
    matrix = next(table for table in outline(result).sections["blocks"].tables if table.rows)
    assert matrix.header == ("", "bytes: 1 KiB", "bytes: 2 KiB")
    assert [[(cell.text, cell.style) for cell in row] for row in matrix.rows] == [
        [("copy, way: up", "setting"), ("yes", "answer"), ("no", "alarm")],
        [("copy, way: down", "setting"), ("–", ""), ("inconclusive", "answer differs")],
    ]


@pytest.fixture
def predict(launchplot, write):
    def run(result, size, *flags):
        burst = ("--launches", 1000, "--kernel-us", 50, "--json")
        return launchplot("predict", write("r.json", result), *burst, "--param-bytes", size, *flags)

    return run


# The law is min(600, 2,400,000 / (B + 1000)). The call takes 3 µs, and 4 more at 32,764 bytes.
@pytest.mark.parametrize(("size", "depth"), [(0, 600), (3000, 600), (3001, 599), (32764, 71)])
def test_parameters_set_the_depth_and_the_call(predict, invented, size, depth):
    outcome = predict(invented(), size)
    found = outcome.json()
    assert (found["depth"], outcome.err) == (depth, "")
    assert found["returned_ns"] == (1000 - depth - 1) * 51_500
    assert found["constants"]["per_launch_ns"] == pytest.approx(3000 + 4000 * size / 32764)


def test_the_users_call_already_includes_the_parameters(predict, invented):
    found = predict(invented(), 32764, "--call-us", 5).json()
    assert (found["depth"], found["constants"]["per_launch_ns"]) == (71, 5000)


@pytest.mark.parametrize(
    ("case", "why"),
    [
        ({"law": "no"}, "does not hold"),
        ({"law": "inconclusive"}, "gave no answer"),
        ({"disturb": ["depth/law"]}, "was disturbed"),
        ({"law": "", "set": {"depth/law": {"slots": 600}}}, "no limit in bytes"),
    ],
)
def test_without_a_law_the_next_measured_size_stands_in(predict, invented, case, why):
    exact, between = predict(invented(**case), 8192), predict(invented(**case), 5000)
    assert why in exact.err
    assert (exact.json()["depth"], exact.json()["host_blocks"]) == (244, True)
    assert (between.json()["depth"], between.json()["host_blocks"]) == (244, None)


def test_what_the_file_lacks_for_parameters_is_named(predict, invented, minimal):
    assert predict(minimal(), 4096).refused("has no depth/law", "4096 bytes")
    result = invented().end("latency/kernel/param_bytes:32764", "skipped", "too large")
    assert "the call is that of 8192 bytes" in predict(result, 20_000).err


@pytest.mark.parametrize("size", [-1, 1.5, 32765, "nan", "4k"])
def test_impossible_parameter_sizes_are_refused(predict, minimal, size):
    outcome = predict(minimal(), size)
    assert (outcome.status, "is not a whole number" in outcome.err) == (2, True)
