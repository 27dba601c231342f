"""The breakdown by range, on synthetic traces."""

import random

import pytest

from launchplot.timeline.summary import breakdown


def by_name(result):
    return {row["name"]: row for row in result["by_range"]}


def test_work_counts_where_its_call_was_made(program, analyse, form):
    host = program(100)
    begin = host.now
    host.launch(100_000, 300, name="long").launch(1000, 2, name="short")
    host.range(begin, host.now, "fill", registered=True)
    drain = host.now
    host.synchronise()
    host.range(drain, host.now, "drain")
    host.range(begin, host.now, "all")
    rows = by_name(analyse(host, form))
    assert list(rows) == ["all", "fill", "drain"]
    fill = rows["fill"]
    assert (fill["kernels"], fill["peak_outstanding"], fill["sync_calls"]) == (302, 100, 0)
    assert fill["blocked_calls"] == rows["all"]["blocked_calls"] == len(host.waits)
    assert [(each["name"], each["run"]["median_ns"]) for each in fill["by_kernel"]] == [
        ("long", 100_000),
        ("short", 1000),
    ]
    assert [rows["drain"][key] for key in ("kernels", "sync_calls", "run")] == [0, 1, None]


@pytest.fixture
def two_threads(recording):
    for id, tid in ((1, 10), (2, 11)):
        recording.call(2000, 3000, id, tid=tid)
        recording.run(4000, 5000, id, stream=id)
    return recording


def test_start_end_ranges_cover_their_process(two_threads, analyse):
    two_threads.range(1000, 9000, "pushed")
    two_threads.range(1000, 9000, "started", type=60)
    two_threads.range(1000, 9000, "elsewhere", type=60, pid=99)
    two_threads.range(1000, None, "mark", type=34)
    two_threads.range(1000, None, "never ended")
    counts = {name: row["kernels"] for name, row in by_name(analyse(two_threads)).items()}
    assert counts == {"pushed": 1, "started": 2, "elsewhere": 0}


def test_a_profiler_step_covers_the_backward_thread(two_threads, analyse):
    two_threads.range(1000, 9000, "forward")
    two_threads.range(1000, 9000, "ProfilerStep#3")
    rows = by_name(analyse(two_threads, "json"))
    assert (rows["forward"]["kernels"], rows["ProfilerStep"]["kernels"]) == (1, 2)


def test_names_beyond_the_limit_are_counted(two_threads, analyse, monkeypatch):
    monkeypatch.setattr(breakdown, "MAX_NAMES", 2)
    for length in range(1, 6):
        two_threads.range(1000, 1000 + length, f"range {length}")
    result = analyse(two_threads)
    assert list(by_name(result)) == ["range 5", "range 4"]
    assert result["left_out"]["range_names"] == 3


@pytest.mark.parametrize("seed", range(15))
def test_overlapping_ranges_count_each_call_once(recording, analyse, form, seed):
    draw = random.Random(seed)
    for id in range(1, 80):
        recording.call(id * 100, id * 100 + 50, id, tid=draw.randrange(3))
        recording.run(9000 + id * 500, 9000 + id * 500 + draw.randint(1, 400), id)
    for _ in range(25):
        start = draw.randrange(1, 160) * 50
        end = start + draw.randrange(40) * 50
        recording.range(start, end, draw.choice("abc"), tid=draw.randrange(4), registered=end % 3)

    for name, row in by_name(analyse(recording, form)).items():
        own = [(start, end, tid) for start, end, n, _, tid, *_ in recording.ranges if n == name]
        inside = {
            id
            for began, _, id, _, _, thread in recording.calls
            if any(start <= began < end and tid == thread for start, end, tid in own)
        }
        run = sum(end - start for start, end, id, *_ in recording.work if id in inside)
        assert (row["instances"], row["operations"]) == (len(own), len(inside))
        assert (row["run"]["total_ns"] if row["run"] else 0) == run
        assert row["host_ns"] == len({t for start, end, _ in own for t in range(start, end)})
