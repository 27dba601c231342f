"""A row that was disturbed is marked everywhere, and nothing is concluded from it."""

import csv
import io

import pytest

from launchplot.report.answers import machine_answers, own_answers

ORDER = "semantics/kernel_order"


def disturb(result, *names):
    for name in names:
        result.row(name)["disturbed"] = ["neighbour", "clocks"]
    return result


def test_no_answer_rests_on_a_disturbed_row(outline, synthetic):
    names = ("latency/kernel", "depth/kernel", "gap/stream", "graph/chain/nodes:1")
    result = disturb(synthetic().keep(*names, "graph/chain/nodes:10"), *names)
    for runs in ([result], [result] * 7):
        [subject] = outline(*runs).subjects.catalogue
        assert (subject.pooled.findings, machine_answers(subject)) == ((), [])


def test_a_fleet_pools_its_undisturbed_runs(outline, minimal):
    slow = disturb(minimal().scale("gap/stream", "gap", 9), "gap/stream")
    [subject] = outline(*[slow] * 5, minimal(), minimal()).subjects.catalogue
    expected = minimal().metric("gap/stream", "gap")["value"]
    assert subject.pooled.trusted("gap/stream", "gap").value == expected


def test_a_users_limit_is_in_doubt_and_a_comparison_has_no_answer(outline, own):
    times = {"call": own.metric(9000), "device": own.metric(1000), "complete": own.metric(9900)}
    ratio = own.metric(0.5, "ratio") | {"verdict": "better"}
    result = own.file(
        own.row("latency/step", {}, times) | {"operation": "step"},
        own.row("compare/fused", {}, {"call_ratio": ratio}) | {"own": True},
    )
    [subject] = outline(disturb(result, "latency/step", "compare/fused")).subjects.own
    limit, comparison = own_answers(subject)
    assert (limit.headline, comparison.headline) == ("the host", "unclear")
    assert "disturbed" in limit.detail and "disturbed" in comparison.detail


def test_the_report_and_the_export_keep_the_mark(report, launchplot, minimal, write, tmp_path):
    path = write("r.json", disturb(minimal().keep("gap/stream", "blocks/free"), "gap/stream"))
    page = report(path)
    assert "1 measurement was disturbed by another process on the GPU or a change" in page
    assert page.count("(disturbed)") == 1
    assert ">!<" in (tmp_path / "out" / "gap.svg").read_text(encoding="utf-8")
    [row] = csv.DictReader(io.StringIO(launchplot("export", path).out))
    assert row["disturbed"] == "neighbour clocks"


def test_a_prediction_warns(launchplot, minimal, write):
    path = write("r.json", disturb(minimal(), "gap/stream"))
    outcome = launchplot("predict", path, "--launches", 9, "--kernel-us", 1)
    assert "gap/stream. The prediction rests on that" in outcome.err


@pytest.mark.parametrize("factor", [0.2, 1, 5])
@pytest.mark.parametrize("side", [0, 1])
def test_compare_judges_no_disturbed_row(compare, minimal, side, factor):
    sides = [minimal(), minimal().scale("gap/stream", "gap", factor)]
    disturb(sides[side], "gap/stream")
    outcome = compare(*sides, "--json", "--fail-on-regression")
    [row] = [row for row in outcome.json() if row["name"] == "gap/stream"]
    assert (outcome.status, row["verdict"], row["ratio"]) == (0, "disturbed", None)
    assert "warning: In " + ("OLD", "NEW")[side] in outcome.err
    assert "Disturbed, so not compared" in compare(*sides).out


def test_a_gate_does_not_pass_on_what_it_could_not_check(compare, minimal):
    new = disturb(minimal(), "gap/stream")
    assert compare(minimal(), new, "--fail-on", "gap/stream").refused("NEW was disturbed")
    assert compare(minimal(), new.keep("gap/stream")).refused("NEW was disturbed")


def test_a_folders_undisturbed_runs_are_still_compared(compare, minimal):
    def slow():
        return minimal().scale("gap/stream", "gap", 5)

    assert compare([minimal()] * 2, [minimal(), disturb(slow(), "gap/stream")]).status == 0
    assert compare([minimal()] * 2, [slow(), disturb(slow(), "gap/stream")]).status == 1


def test_a_disturbed_baseline_does_not_excuse_a_broken_promise(compare, synthetic):
    old, new = (synthetic().keep(ORDER, "depth/kernel") for _ in range(2))
    old.row(ORDER)["verdict"]["observed"] = "inconclusive"
    new.row(ORDER)["verdict"]["observed"] = "no"
    assert compare(disturb(old, ORDER), new).status == 1


def test_a_mark_of_the_wrong_type_is_refused(launchplot, minimal, write):
    result = minimal()
    result.row("gap/stream")["disturbed"] = "neighbour"
    assert launchplot("export", write("r.json", result)).refused('"disturbed" must be an array')
