"""The figure's layout, on a synthetic trace."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from launchplot.cli import main
from launchplot.timeline.calls.window import Selection
from launchplot.timeline.job import Request, analyse
from launchplot.timeline.output.page import draw

US = 1000


def test_long_stream_names_do_not_squeeze_the_panels(program, write):
    host = program()
    for stream in range(6):
        host.launch(100_000, 20, stream=stream)
    path = write(host, "sqlite")
    analysis = analyse(path, Request(Selection(), None, with_lanes=True))
    lanes = analysis.lanes
    named = [
        replace(curve, label="stream 15 (latency/spin/kernel_ns:100000)") for curve in lanes.curves
    ]
    figure = draw(replace(lanes, curves=named), analysis.summary, "synthetic")
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().width > 0.8


def test_a_gpus_lane_holds_its_account(program, write):
    host = program().launch(100 * US, 50).synchronise().pause(20_000 * US).launch(US, 500)
    analysis = analyse(write(host), Request(Selection(from_ns=1000 * US), None, with_lanes=True))
    figure = draw(analysis.lanes, analysis.summary, "synthetic")
    drawn = [patch.get_data() for patch in figure.axes[-1].patches]
    areas = [
        ((each.values - each.baseline) * (each.edges[1:] - each.edges[:-1])).sum() for each in drawn
    ]
    assert areas == pytest.approx([ns / 1e6 for ns in analysis.summary.account.values() if ns])
    assert drawn[0].edges[0] == 1


def test_names_stay_text_in_the_tables_and_the_figure(program, write, tmp_path, capsys):
    host = program(50).launch(100 * US, 200, name="[bold]k[/x]\x1b[2J").synchronise()
    host.range(0, host.now, r"$\frac{a$ <b>&")
    folder = tmp_path / "new" / "figures"
    assert main(["timeline", str(write(host, "json")), "-o", str(folder)]) == 0
    text = capsys.readouterr().out
    assert "\nVerdict: queue_full\n" in text
    assert "[bold]k[/x]" in text
    assert "\x1b" not in text
    assert (folder / "timeline.png").read_bytes().startswith(b"\x89PNG")
    labels = set(ElementTree.parse(folder / "timeline.svg").getroot().itertext())
    assert {r"$\frac{a$ <b>&", "stream 7", "limit: 50", "GPU 0"} <= labels


def test_many_streams_and_gpus_are_cut_short_visibly(program, write, tmp_path, capsys):
    host = program()
    for stream in range(20):
        host.launch(US, stream=stream, device=stream % 5)
    assert main(["timeline", str(write(host)), "-o", str(tmp_path)]) == 0
    assert "and 12 more" in capsys.readouterr().out
    assert "15 streams or lanes not drawn" in (tmp_path / "timeline.svg").read_text()


def test_an_output_folder_that_cannot_be_made(program, write, refusal):
    trace = write(program().launch(US))
    assert str(trace) in refusal(trace, "-o", trace / "figures")
