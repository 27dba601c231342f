"""What each kind of figure draws, read back from its marks and set against the file."""

from pathlib import Path

import pytest
from pytest import approx

from launchplot.figures.style import save

# The synthetic machine: a call of 3 µs, a gap of 1 µs, a round trip of 8 µs and a depth of 600.


@pytest.fixture(scope="module")
def result(synthetic):
    return synthetic()


@pytest.fixture(scope="module")
def whole(outline, result):
    return outline(result)


def test_dots_stand_at_their_values_in_their_rows(whole, result, drawn):
    [axes] = whole.figure("gap").axes
    assert drawn.names(axes.yaxis) == [
        "launches in a stream",
        "a graph, as a chain",
        "dependent launches",
    ]
    assert drawn.marks(axes) == [[(1000, 0), (500, 1), (600, 2)]]
    assert drawn.notes(axes) == ["1.00 µs", "500 ns", "600 ns"]
    gaps = [result.metric(f"gap/{kind}", "gap") for kind in ("stream", "graph", "dependent")]
    ends = [(gap[end], row) for row, gap in enumerate(gaps) for end in ("low", "high")]
    assert drawn.strokes(axes) == [ends]


def test_ticks_name_the_places_where_they_stand(whole, drawn):
    [axes] = whole.figure("gap").axes
    ticks = dict(zip(axes.get_xticks(), drawn.names(axes.xaxis), strict=True))
    assert (ticks[0], ticks[400], ticks[1000]) == ("0", "400 ns", "1 µs")
    streams = whole.figure("depth-sweeps").axes[1]
    assert drawn.names(streams.xaxis) == [f"{x:g}" for x in streams.get_xticks()] != []


def test_each_gpu_has_its_own_dots(outline, synthetic, drawn):
    other = synthetic(gpu="Synthetic GPU B", gap=3000)
    [axes] = outline(synthetic(), other).figure("gap").axes
    assert [[x for x, _ in marks] for marks in drawn.marks(axes)] == [
        [1000, 500, 600],
        [3000, 1500, 1800],
    ]


def test_a_lower_bound_is_hollow(whole, drawn):
    [axes] = whole.figure("depth-by-operation").axes
    [hollow] = [line for line in axes.lines if line.get_markerfacecolor() == "white"]
    assert [drawn.names(axes.yaxis)[i] for i in hollow.get_markevery()] == ["host_function"]
    assert "≥ 50,000" in drawn.notes(axes)


def test_ratios_come_first_and_are_ruled_at_one(whole, drawn):
    stems = [chart.stem for chart in whole.sections["ways"].charts]
    for stem in ("ways-to-launch", "launch-sweeps", "ways-to-wait"):
        assert stems.index(f"{stem}-ratios") < stems.index(stem)
    call, _ = whole.figure("ways-to-launch-ratios").axes
    assert [x for x, _ in drawn.marks(call)[0]] == approx([1, 3200 / 3000, 3400 / 3000, 1.2])
    assert drawn.strokes(call)[0] == [(1, 0), (1, 1)]
    assert 0.9 < call.get_xlim()[0] < 1


def test_curves_pass_through_their_values(whole, drawn):
    _, streams, scale = whole.figure("depth-sweeps").axes
    assert drawn.marks(streams) == [[(n, 600 * min(n, 4)) for n in (1, 2, 4, 8, 16, 32)]]
    assert drawn.marks(scale) == [[(x, 600 * x) for x in (0.25, 0.5, 1, 2, 4)]]


def test_a_curve_has_the_line_that_its_key_gives_it(whole, drawn):
    times, added = whole.figure("kernel-length").axes
    key = {line.get_label(): line.get_linestyle() for line in added.get_legend().get_lines()}
    heights = {c.get_linestyle(): set(c.get_ydata()) for c in added.lines if c.get_marker() == "o"}
    assert {name: heights[line] for name, line in key.items()} == {
        "events": {5000},
        "events_gated": {2000},
        "events_net": {20},
    }
    assert drawn.marks(times)[0] == [(n, n + 8000) for n in (1000, 10_000, 100_000, 1_000_000)]


def test_the_time_line_of_a_launch(whole, result, drawn):
    [axes] = whole.figure("launch-10us").axes
    bars = [(bar.get_x(), bar.get_width()) for bar in axes.patches]
    assert bars == [(0, 3000), (3000, 15_000), approx((5600, 10_000))]
    spans = [[x for x, _ in marks] for marks in drawn.marks(axes)]
    parts = [
        result.metric("latency/spin/kernel_ns:10000", k) for k in ("call", "complete", "start")
    ]
    assert spans[:3] == [[part["low"], part["high"]] for part in parts]
    assert spans[3:] == [approx([0, 5600]), approx([15_600, 18_000])]
    assert {"call 3.00 µs", "complete 18.0 µs", "run 10.0 µs"} <= set(drawn.notes(axes))


def test_the_tails_are_the_files_percentiles(whole, result, drawn):
    axes = whole.figure("tails").axes[0]
    percentiles = result.metric("latency/kernel", "call")["quantiles"]
    assert drawn.strokes(axes)[0] == [(percentiles[p], (100 - p) / 100) for p in range(100)]
    marked = {50: 0.5, 90: 0.1, 99: 0.01, 100: 1 / 2000}
    assert drawn.marks(axes) == [[(percentiles[p], share) for p, share in marked.items()]]


def test_the_wall_shows_every_call(whole, result, drawn):
    [axes] = whole.figure("wall").axes
    calls = result.row("depth/kernel")["series"]["call"]["values"]
    assert drawn.marks(axes) == [list(enumerate(calls, start=1)), [(601, 2e7)]]


def test_the_burst_shows_every_return_and_completion(whole, result, drawn):
    [axes] = whole.figure("burst").axes
    series = result.row("burst/trace/kernel_ns:20000")["series"]
    returned, completed = (series[key]["values"] for key in ("returned", "completed"))
    expected = [[(t, n) for n, t in enumerate(times, start=1)] for times in (returned, completed)]
    assert drawn.strokes(axes) == expected
    back, done, [(time, launch)] = drawn.marks(axes)
    assert (back, done) == ([(returned[-1], 1800)], [(completed[-1], 1800)])
    assert time == returned[round(launch) - 1]


def test_the_prediction_is_drawn_over_the_measured_bursts(whole, result, drawn):
    axes = whole.figure("prediction").axes[-1]  # complete, for kernels of 50 µs
    assert drawn.marks(axes) == [
        [
            (n, result.metric(f"burst/launches:{n}/kernel_ns:50000", "complete")["value"])
            for n in (1, 16, 256, 2048, 8192)
        ]
    ]
    line = drawn.strokes(axes)[-1]
    assert line[-1][0] == 8192
    assert line == [(n, 58_000 + (n - 1) * 51_000) for n, _ in line]


def test_the_fleet_shows_every_run_of_every_headline(outline, minimal, drawn):
    factors = [1, 1.01, 1.02, 1.03, 1.04, 1.05, 3]
    fleet = outline(*(minimal().scale("latency/kernel", "call", factor) for factor in factors))
    panels = fleet.figure("fleet").axes
    assert [axes.get_title("left") for axes in panels] == [
        *("call of latency/kernel", "complete of latency/kernel"),
        *("depth of depth/kernel, in calls", "gap of gap/stream"),
    ]
    usual, outlying = ([x for x, _ in marks] for marks in drawn.marks(panels[0]))
    assert (usual, outlying) == (approx([4000 * f for f in factors[:-1]]), [12_000])
    assert panels[0].collections[0].get_segments()[0][0][0] == approx(4120)


def test_no_mark_lies_outside_its_panel(whole, drawn):
    for stem in whole.charts:
        for axes in figure.axes if (figure := whole.figure(stem)) else ():
            (left, right), (bottom, top) = sorted(axes.get_xlim()), sorted(axes.get_ylim())
            points = [point for marks in drawn.marks(axes) for point in marks]
            assert points, stem
            assert all(left <= x <= right and bottom <= y <= top for x, y in points), stem


def test_the_same_figure_gives_the_same_bytes(whole, tmp_path):
    """The layout's last digits depend on the addresses of panels that share their axes."""
    for index, error in enumerate((0, 1e-12)):
        figure = whole.figure("prediction")
        figure.get_layout_engine().set(h_pad=0.08 + error)
        save(figure, tmp_path, str(index))
    for kind in ("svg", "png"):
        assert len(set(map(Path.read_bytes, tmp_path.glob(f"*.{kind}")))) == 1
