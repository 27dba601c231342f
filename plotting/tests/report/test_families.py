"""A family that launchplot has never heard of gets a section, and charts from its axes."""

import pytest

from launchplot.results.names import spell_value


@pytest.fixture
def with_rows(minimal):
    def build(*rows):
        result = minimal()
        result["measurements"] += rows
        result["families"] = [
            {"name": "zeta", "title": "The last letter", "description": ""},
            {"name": "bell", "title": "Ringing a <kernel>", "description": "It waits & listens."},
        ]
        return result

    return build


def test_a_section_has_its_title_description_and_place(report, with_rows, own, write):
    rows = [own.row(f"{family}/a", {}, {"call": own.metric(5)}) for family in ("bell", "x", "zeta")]
    page = report(write("r.json", with_rows(*rows).keep(*(row["name"] for row in rows))))
    assert "<h2>Ringing a &lt;kernel&gt;</h2>\n<p>It waits &amp; listens.</p>" in page
    assert page.index("<h2>The last") < page.index("<h2>Ringing") < page.index("<h2>x<")
    assert page.count("<img") == 3


def test_each_numeric_axis_gets_curves(outline, with_rows, own, drawn):
    rows = [
        own.row(
            "bell/ring",
            {"bytes": size, "wait": "a/b", "threads": threads},
            {"call": own.metric(size + threads), "rate": own.metric(9 * threads, "1/s")},
        )
        for size in (4096, 0, 65536)
        for threads in (1, 2)
    ]
    figures = outline(with_rows(*rows)).figures("family-bell")
    assert list(figures) == ["bell/ring by bytes", "bell/ring by threads"]
    time, rate, *_ = figures["bell/ring by bytes"].axes
    assert time.get_title("left") == "wait: a/b, threads: 1"
    assert drawn.marks(time) == [[(0, 1), (4096, 4097), (65536, 65537)]]
    assert drawn.names(time.xaxis) == ["0", "4 KiB", "64 KiB"]
    assert (rate.get_ylabel(), drawn.marks(rate)) == ("rate", [[(0, 9), (4096, 9), (65536, 9)]])
    assert drawn.marks(figures["bell/ring by threads"].axes[0]) == [[(1, 4097), (2, 4098)]]


def test_nothing_is_cut_off_or_elided(outline, with_rows, own, drawn):
    stem = "bell/" + "a_long_name_" * 6
    rows = [
        own.row(
            stem, {"way": f"w{row}"}, {f"m{k}": own.metric(100 * row + k + 1) for k in range(4)}
        )
        for row in range(26)
    ]
    figures = outline(with_rows(*rows)).figures("family-bell")
    panels = [axes for figure in figures.values() for axes in figure.axes]
    shown = sorted(x for axes in panels for marks in drawn.marks(axes) for x, _ in marks)
    assert shown == [100 * row + k + 1 for row in range(26) for k in range(4)]
    assert len(figures) == 4
    assert drawn.names(panels[0].yaxis)[0].replace(" ", "") == f"{stem[5:]},way:w0"


def test_a_new_row_of_a_known_family_joins_its_section(outline, with_rows, own, drawn):
    report = outline(with_rows(own.row("gap/graph/switch", {}, {"gap": own.metric(4670)})))
    [axes] = report.figures("graphs")["Streams and graphs: gap"].axes
    assert (drawn.names(axes.yaxis), drawn.marks(axes)) == (["graph/switch"], [[(4670, 0)]])
    assert "family-gap" not in report.sections


def test_names_that_differ_only_in_symbols_get_their_own_files(outline, with_rows, own):
    rows = [own.row(f"{name}/a", {}, {"call": own.metric(5)}) for name in ("试", "验", "../..")]
    report = outline(with_rows(*rows))
    stems = [stem for stem in report.charts if stem.startswith("family-")]
    assert len(stems) == 3
    assert all(stem.replace("-", "").isalnum() and stem.isascii() for stem in stems)


@pytest.mark.parametrize(
    ("axis", "value", "text"),
    [
        ("fill", 0.125, "0.125"),
        ("fill", 0.12500001, "0.12500001"),
        ("n", 1048577.0, "1,048,577"),
        ("kernel_ns", 2500.0, "2.5 µs"),
        ("param_bytes", 2.0**24, "16 MiB"),
        ("bytes", 2.0**24 + 1, "16777217 B"),
    ],
)
def test_close_settings_never_read_alike(axis, value, text):
    assert spell_value(axis, value) == text
