import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from html import escape
from pathlib import Path

import pytest

from launchplot.chart_data.selection import burst_series_of
from launchplot.figures.style import PALETTE
from launchplot.results.inputs import load_run

HOSTILE = r'<script>alert("x")</script> $\frac{$ {{7*7}} & 试'


def sections(page):
    return re.findall(r'<section id="([\w-]+)"', page)


def words(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext())


def test_a_whole_report_has_every_section_and_figure(whole_report):
    page = (whole_report / "index.html").read_text(encoding="utf-8")
    assert sections(page) == [
        *("answers", "launch", "bursts", "depth", "ways", "graphs", "threads", "cold"),
        *("blocks", "semantics", "machine", "problems"),
    ]
    figures = list(whole_report.glob("*.svg"))
    assert len(figures) == page.count("<img") == 20
    for svg in figures:
        assert svg.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert "Synthetic GPU A" in words(svg) and "Synthetic GPU B" in words(svg)
    answers = page.partition("</section>")[0]
    assert all(
        f"<strong>{each}</strong>" in answers for each in ("3.00 µs", "4.20 µs", "600", "800")
    )
    assert "Synthetic question of semantics/kernel_order" in page
    assert "synthetic: no clusters" in page


def test_the_page_refers_to_nothing_outside_its_folder(whole_report):
    page = (whole_report / "index.html").read_text(encoding="utf-8")
    for target in re.findall(r'(?:src|href)="([^"]*)"', page):
        assert target.startswith(("data:", "#")) or (whole_report / target).is_file()


def test_the_figures_state_the_wall(whole_report):
    assert "Call 601 blocks" in words(whole_report / "wall.svg")
    assert "801 outstanding" in words(whole_report / "burst.svg")


def test_the_wall_is_found_only_where_the_queue_fills(synthetic, write):
    wall = burst_series_of(load_run(write("fast.json", synthetic()))).wall
    assert wall.launch == pytest.approx(600 / (1 - 3 / 21), rel=0.02)
    assert (wall.pace_before_ns, wall.pace_after_ns) == pytest.approx((3000, 21_000), rel=0.02)
    for call in (18_000, 30_000):  # The host gains too slowly, or not at all.
        assert burst_series_of(load_run(write("slow.json", synthetic(call=call)))).wall is None


def test_gpus_are_grouped_by_generation_and_keep_their_colours(
    report, synthetic_folder, write, tmp_path
):
    for path in synthetic_folder.glob("*.json"):
        text = path.read_bytes()
        write(f"in/{path.name}", text.replace(b"gap/stream", b"x/y") if b"Elder" in text else text)
    page = report(tmp_path / "in")
    assert re.findall(r'class="generation">(\w+)', page) == ["Elder", "Middle", "Young"]
    cards = re.findall(r'border-color: (#\w+)">\s*<h3>Synthetic (\w+)', page)
    assert cards == list(zip(PALETTE, ("Z1", "M1", "M2", "A1"), strict=False))
    gap = (tmp_path / "out" / "gap.svg").read_text(encoding="utf-8").upper()
    assert [colour in gap for colour in PALETTE[:5]] == [False, True, True, True, False]


def test_a_filtered_run_has_no_empty_frames_and_leaves_none_stale(report, minimal, write, tmp_path):
    report(write("a.json", minimal().keep("depth/kernel")))
    mine = write("out/burst.png", b"not from a report")
    page = report(write("b.json", minimal().keep("gap/stream")))
    assert sections(page) == ["answers", "graphs", "machine"]
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert left == {"index.html", "gap.svg", "gap.png", mine.name}


def test_a_partial_run_with_nothing_measured_says_so(report, minimal, write):
    result = minimal().keep("depth/kernel").end("depth/kernel", "failed", "the context died")
    result.header["complete"] = False
    page = report(write("r.json", result))
    assert sections(page) == ["answers", "machine", "problems"]
    assert all(text in page for text in ("(partial)", "Partial run", "the context died"))


def test_a_users_measurement_appears_and_its_name_stays_text(report, minimal, write, tmp_path):
    result = minimal().keep("gap/stream", "blocks/free")
    result.header["gpu"]["name"] = HOSTILE
    result.row("gap/stream")["name"] = "mine/$x^$ <b>\x00\ud800"
    result.row("blocks/free")["verdict"]["question"] = HOSTILE
    page = report(write("r.json", result))
    assert "<script" not in page and "<b>" not in page
    assert escape(HOSTILE).replace("&quot;", "&#34;") in page
    assert "family-mine" in sections(page)
    drawn = words(tmp_path / "out" / "family-mine-mine-gap.svg")
    assert HOSTILE in drawn and "$x^$ <b>\ufffd\ufffd" in drawn


def test_a_fleet_names_its_outlying_machines_and_no_others(report, minimal, write, tmp_path):
    for index in range(36):
        result = minimal().scale("latency/kernel", "call", 1 + index % 5 / 50)
        result["context"]["host_name"] = f"node{index:02}"
        if index % 2:
            result.header["gpu"]["name"] = "Synthetic slow model"
            result.scale("latency/kernel", "call", 3)
        result.scale("latency/kernel", "call", 2 if index == 8 else 1)
        result.scale("depth/kernel", "depth", 0.5 if index == 21 else 1)
        write(f"fleet/{index}.json", result)
    page = report(tmp_path / "fleet")
    table = page.partition("Outlying machines")[2].partition("</table>")[0]
    for text in (table, words(tmp_path / "out" / "fleet.svg")):
        assert re.findall(r"node\d+", text) == ["node08", "node21"]
    assert "Synthetic slow model (18 runs)" in page


def test_an_output_that_cannot_be_a_folder_is_refused(launchplot, minimal, write):
    path = write("r.json", minimal())
    assert launchplot("report", path, "-o", path).refused(path, "must be a folder")
    assert launchplot("report", path, "-o", path / "below").refused(path, "Not a directory")


@pytest.mark.skipif(sys.platform != "linux", reason="figures are drawn in one process")
def test_a_drawing_worker_that_dies_ends_the_report(minimal, write, tmp_path):
    script = """
import os, sys
from launchplot.cli import main
from launchplot.report import page
os.sched_getaffinity = lambda _: {0, 1}
page.save = lambda *_: os._exit(9)
sys.exit(main(sys.argv[1:]))"""
    command = [sys.executable, "-c", script, "report", write("r.json", minimal()), "-o", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=60)
    assert done.returncode == 2
    assert b"drawing the figures died" in done.stderr
