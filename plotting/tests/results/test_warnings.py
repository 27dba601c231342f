"""Warnings, in the words of the file that has them."""

import pytest

from launchplot.results import load_run
from launchplot.results.warnings import run_warnings


@pytest.fixture
def warned(minimal, write):
    def load(name, *warnings, coded=True, **header):
        result = minimal()
        result.header.update(header, warnings=[sentence for _, _, sentence in warnings])
        if coded:
            result.header["warning_codes"] = [{"code": c, "figures": f} for c, f, _ in warnings]
        return load_run(write(name, result))

    return load


def texts(*runs):
    return [line.partition(": ")[2] for line in run_warnings(runs)]


def test_a_warning_is_the_files_own_sentence(warned):
    run = warned("a", ("later", {"x": 1}, "Mind {x}."), ("busy_host", {"cpu_share": "?"}, "Busy."))
    assert texts(run) == [str(each) for each in run.warnings] == ["Mind {x}.", "Busy."]


def test_warnings_that_differ_only_in_numbers_are_told_once(warned):
    runs = [
        warned(
            name,
            ("unstable_timings", {"count": count}, f"{count} varied."),
            ("throttled", {"reasons": reasons}, f"Slowed by {reasons}."),
        )
        for name, count, reasons in [("a", 12, "heat"), ("b", 3, "power"), ("c", 12, "heat")]
    ]
    a, b, c = (run.source for run in runs)
    assert run_warnings(runs) == [
        f"{a}, {c}: 12 varied. The same holds, with other figures, for {b}.",
        f"{a}, {c}: Slowed by heat.",
        f"{b}: Slowed by power.",
    ]


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("busy_host", "The host is busy: a spinning thread got 45% of a CPU, so every timing"),
        ("numa", "The CPU mask reaches beyond the GPU's NUMA node, so timings depend on"),
        ("unstable_timings", "Unstable timings (~): 34. Before quoting one, run it again"),
    ],
)
def test_the_first_releases_sentences_are_told_with_their_codes(warned, code, sentence):
    first = warned("a", (code, {}, sentence), coded=False)
    [text] = texts(first, warned("b", (code, {}, "In any other words.")))
    assert text.startswith(sentence)


@pytest.mark.parametrize("coded", [True, False])
def test_a_flag_is_told_once_with_its_sentence_or_without(warned, coded):
    stated = [("profiler", {}, "A profiler is attached."), ("brief", {}, "--brief takes too few.")]
    flags = {"profiled": True, "profiler": "nsys", "brief": True, "coded": coded}
    assert texts(warned("a", *stated, **flags)) == [sentence for _, _, sentence in stated]
    profiled, brief = texts(warned("b", **flags))
    assert (profiled, brief[:9]) == ("Profiled run: nsys was attached.", "Brief run")
