"""The text, on synthetic traces."""

import io
import random
from contextlib import redirect_stdout

import pytest
from rich.cells import cell_len

from launchplot.cli import main
from launchplot.timeline.names import distinct_names, short_kernels

US, MS = 1000, 1_000_000


def test_it_opens_with_a_bar_and_a_sentence(program, printed):
    lines = printed(program().launch(10 * MS).pause(40 * MS).launch(US)).splitlines()
    assert lines[0] == f"[{'#' * 19}.{'h' * 58}]"
    assert lines[1].startswith("Other work on the host is the limit: that leaves")


def test_everything_fits_80_columns(program, write, printed):
    host = program(50)
    for name in ("x" * 500, "漢字" * 100, "a b " * 90):
        with host.inside(name, f"nn.Module: {name}", f"{name}.py(1): f", f"aten::{name}"):
            host.launch(200 * US, 100, name=name).synchronise().pause(30 * MS)
            host.launch(US, stream=9, device=1)
    lines = printed(host, "json", "--before", write(host)).splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert "x" * 77 + "…" in lines


def test_an_idle_gpu_is_not_called_device_bound(program, write, printed, tmp_path):
    host = program().launch(MS)
    host.free_at[7] += 100 * MS
    text = printed(host.launch(MS), "json", "-o", tmp_path / "out")
    assert "\nNo verdict from this trace\n" in text
    for shown in (
        text,
        *((tmp_path / "out" / name).read_text() for name in ("index.html", "timeline.svg")),
    ):
        assert "device_bound" not in shown


def test_a_long_path_keeps_its_line_number_whole(program, printed):
    host = program()
    with host.inside(f"/{'p' * 65}/runner.py(276): step"):
        host.launch(MS).synchronise()
    assert "p/runner.py(276):\n" in printed(host)


def test_an_ascii_terminal_gets_no_escapes(program, write):
    output = io.TextIOWrapper(io.BytesIO(), "ascii")
    with redirect_stdout(output):
        assert main(["timeline", str(write(program().launch(US, 50, name="x" * 500)))]) == 0
    text = output.buffer.getvalue().decode()
    assert ("\\" in text, " us " in text, max(map(len, text.splitlines()))) == (False, True, 80)


def test_kernels_lose_what_says_least():
    names = [
        "void at::native::(anonymous namespace)::fill<(int)4, c10::Half>(int, std::array<int, 1>)",
        "Memcpy HtoD (Pageable -> Device)",
        "a::scale(float*)",
        "a::scale(double*)",
    ]
    assert short_kernels(names, 40) == ["fill<4, Half>", *names[1:]]


def test_long_names_keep_where_they_differ():
    names = [f"gemm_{'f32_' * 30}tile{size}_{'x' * 50}" for size in ("64x256", "128x128")]
    first, second = distinct_names(names, 40)
    assert first.startswith("gemm_")
    assert ("tile64x256" in first, "tile128x128" in second) == (True, True)


@pytest.mark.parametrize("seed", range(10))
def test_short_names_stay_distinct(seed):
    draw = random.Random(seed)
    parts = ("ns::", "<float>", "kernel_" * 9, "(int)", "4", "漢" * 20)
    names = sorted({"".join(draw.choices(parts, k=draw.randint(1, 7))) for _ in range(60)})
    labels = short_kernels(names, 30)
    assert len(set(labels)) == len(names)
    assert max(map(cell_len, labels)) <= 30
