import csv
import io

import pytest


def test_csv_has_one_exact_row_for_each_metric(launchplot, synthetic, write):
    result = synthetic()
    result.header["complete"] = False
    result.metric("latency/kernel", "start").update(value=-0.125, low=-3, high=1e-3)
    rows = list(csv.DictReader(io.StringIO(launchplot("export", write("r.json", result)).out)))
    parts = ("value", "low", "high")
    assert [(r["name"], r["metric"], *(float(r[part]) for part in parts)) for r in rows] == [
        (row["name"], key, *(metric[part] for part in parts))
        for row in result["measurements"]
        for key, metric in row.get("metrics", {}).items()
    ]
    assert {row["partial_run"] for row in rows} == {"true"}
    assert [row["name"] for row in rows if row["at_least"] == "true"] == ["depth/host_function"]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", '=T("a,\r\nb")'])
def test_csv_holds_no_formula(launchplot, minimal, write, name):
    result = minimal()
    result.header["gpu"]["name"] = result.row("gap/stream")["name"] = name
    rows = list(csv.DictReader(io.StringIO(launchplot("export", write("r.json", result)).out)))
    assert len(rows) == 4
    assert rows[-1]["name"][0] == rows[-1]["gpu"][0] == "'"


def test_markdown_renders_names_as_they_are(launchplot, minimal, write):
    markdown = pytest.importorskip("markdown_it")  # Rich brings it.
    name = r"a|b <i>&amp; *c* _d_ e_f `g` [h](i) ![j](k) ~~l~~ $m$ \| \\"
    result = minimal()
    result.row("gap/stream")["name"] = name
    out = launchplot("export", write("r.json", result), "--format", "markdown").out
    tokens = markdown.MarkdownIt().enable(["table", "strikethrough"]).parse(out)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert sum(token.type == "tr_open" for token in tokens) == 5
    assert {piece.type for cell in cells for piece in cell} <= {"text"}
    assert name in ["".join(piece.content for piece in cell) for cell in cells]


@pytest.mark.parametrize(("samples", "shown"), [(9, 0), (10, 1), (99, 1), (100, 2)])
def test_a_tail_from_few_samples_is_exported_but_not_reported(
    launchplot, outline, synthetic, write, samples, shown
):
    result = synthetic().keep("gap/stream")
    gap = result.metric("gap/stream", "gap")
    gap["samples"] = samples
    [row] = csv.DictReader(io.StringIO(launchplot("export", write("r.json", result)).out))
    assert (float(row["p90"]), float(row["p99"])) == (gap["p90"], gap["p99"])
    details = outline(result).sections["graphs"].tables[-1].rows[0][-1].small
    assert [name for name in ("p90", "p99") if name in details] == ["p90", "p99"][:shown]
