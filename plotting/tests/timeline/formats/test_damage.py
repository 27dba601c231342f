"""Invalid JSON, impossible records and lost ones, in synthetic traces."""

import json
import random
import runpy
from pathlib import Path

import pytest

US, MS = 1000, 1_000_000
FUZZER = Path(__file__).resolve().parents[4] / "tools" / "timeline_fuzz.py"


@pytest.mark.parametrize("check", range(4))
def test_the_fuzzers_properties(check):
    check = runpy.run_path(str(FUZZER))["PROPERTIES"][check]
    for seed in range(60):
        check(random.Random(seed))


@pytest.mark.parametrize("row", [0, 2, 4])
@pytest.mark.parametrize("raw", [b'f("a")', b"a\nb", b"torch\\cuda", b"\xff\xfe", b"x\\"])
def test_a_kernel_with_an_unescaped_name_is_kept(small, write, analyse, raw, row):
    small.work[row] = (*small.work[row][:3], "@", *small.work[row][4:])
    path = write(small, "json")
    path.write_bytes(path.read_bytes().replace(b"@", raw))
    result = analyse(path)
    assert (result["operations"], result["device_busy_ns"]) == (5, 250 * US)
    assert result["repaired_events"] == 1
    assert "Repaired 1 event" in result["notes"][0]


def test_an_event_past_repair_is_passed_over(small, write, analyse):
    path = write(small, "json")
    path.write_text(path.read_text().replace('"dur": 50.0', '"dur": inf', 1))
    result = analyse(path)
    assert (result["kernels"], result["left_out"]["invalid_events"]) == (4, 1)
    assert any("Passed over 1 event" in note for note in result["notes"])


@pytest.mark.parametrize("raw", ["C:\\Users\\me", 'a 5" disk', '{"a": "b"', "folder\\"])
def test_invalid_text_around_the_events(small, write, analyse, raw):
    small.members = {"traceName": "@", "deviceProperties": [{"id": 0, "name": "Synthetic"}]}
    path = write(small, "json")
    path.write_text(path.read_text().replace("@", raw))
    result = analyse(path)
    assert (result["kernels"], result["devices"][0]["name"]) == (5, "Synthetic")


def test_a_start_of_zero(program, analyse, form):
    host = program(between=90 * US).launch(5 * US, 40)
    host.work[20] = (0, *host.work[20][1:])
    result = analyse(host, form)
    assert (result["device_busy_ns"], result["left_out"]["unreadable_records"]) == (195 * US, 1)


@pytest.mark.parametrize("moved", [-17 * 10**17, 17 * 10**17])
def test_missing_times_that_were_moved_away_from_zero(program, analyse, form, moved):
    host = program(between=90 * US).launch(95 * US, 40)
    host.work[10:30] = [(moved, moved, *record[2:]) for record in host.work[10:30]]
    result = analyse(host, form)
    assert (result["limit"], result["left_out"]["unreadable_records"]) == ("unknown", 20)


def test_a_trace_may_begin_at_zero(recording, analyse, form):
    recording.call(0, 5 * US, 1)
    recording.run(0, 9 * US, 1)
    assert analyse(recording, form)["device_busy_ns"] == 9 * US


def test_a_kernel_that_outlasts_its_successors(program, analyse, form):
    host = program(between=90 * US).launch(5 * US, 40)
    start, _, *rest = host.work[5]
    host.work[5] = (start, start + 3 * MS, *rest)
    result = analyse(host, form)
    assert (result["device_busy_ns"], result["limit"]) == (195 * US, "launches")
    assert any("overlaps later work" in note for note in result["notes"])


def overlong(host, rows):
    for row in rows:
        start, _, *rest = host.work[row]
        host.work[row] = (start, start + 3 * MS, *rest)
    return host


@pytest.mark.parametrize("count", [2, 3, 10])
def test_neighbours_that_all_outlast_their_successors(program, analyse, form, count):
    host = overlong(program(between=90 * US).launch(5 * US, 100), range(5, 5 + count))
    result = analyse(host, form)
    assert (result["device_busy_ns"], result["limit"]) == ((100 - count) * 5 * US, "launches")
    assert result["left_out"]["unreadable_records"] == count


def test_so_many_overlaps_that_they_may_be_several_streams(program, analyse, form):
    result = analyse(overlong(program(between=90 * US).launch(5 * US, 100), range(0, 80, 4)), form)
    assert (result["kernels"], result["left_out"]["unreadable_records"]) == (100, 0)
    assert result["notes"][0].startswith("20 records overlap later work")


def test_dependent_launches_and_graph_branches_may_overlap(recording, analyse, form):
    for id in range(1, 6):
        recording.call(id * US, id * US + 500, id)
        recording.run(id * MS, (id + 1) * MS + 900 * US, id)
    recording.call(9 * US, 10 * US, 9, "cudaGraphLaunch")
    for start, end in ((8, 20), (9, 10), (10, 11), (11, 12)):
        recording.run(start * MS, end * MS, 9)
    assert analyse(recording, form)["kernels"] == 9


@pytest.mark.parametrize("lost", [slice(10, 30), slice(1, 39, 2), slice(0, 20)])
@pytest.mark.parametrize("zeroed", [False, True])
def test_lost_work_is_not_a_slow_host(program, analyse, form, lost, zeroed):
    host = program(4).launch(100 * US, 40)
    if zeroed:
        host.work[lost] = [(0, 0, *record[2:]) for record in host.work[lost]]
    else:
        del host.work[lost]
    result = analyse(host, form)
    assert result["account"]["launches"] < 10 * US
    assert result["limit"] == ("kernels" if lost.start == 0 else "unknown")
    assert result["graph_speedup"] is None
    assert ("because records are missing" in " ".join(result["evidence"])) == (lost.start > 0)


@pytest.mark.parametrize(("lost", "unknown"), [(slice(10, 30), True), (slice(10, 12), False)])
def test_many_copies_without_a_record_were_lost(program, analyse, form, lost, unknown):
    host = program(between=94 * US).launch(90 * US, 40, api="cudaMemcpyAsync", kind="MEMCPY")
    del host.work[lost]
    result = analyse(host, form)
    assert result["limit"] == ("unknown" if unknown else "copies")
    assert bool(result["account"]["unknown"]) == unknown


def test_another_threads_work_ends_the_doubt_about_lost_work(program, analyse, form):
    host = program(between=94 * US).launch(5 * US, 100)
    host.calls[:2] = [(*call[:-1], 11) for call in host.calls[:2]]
    del host.work[1]
    result = analyse(host, form)
    assert result["account"]["unknown"] == pytest.approx(100 * US, rel=0.25)


def test_lost_calls_are_not_a_slow_host(program, analyse):
    host = program(between=90 * US).launch(5 * US, 40)
    del host.calls[5:35]
    assert analyse(host)["limit"] == "unknown"


@pytest.mark.parametrize(("ids", "limit"), [(400, "unknown"), (20, "host_work"), (0, "host_work")])
def test_calls_that_are_lost_with_their_work(program, analyse, form, ids, limit):
    host = program(between=94 * US).launch(90 * US, 20).pause(40 * MS)
    for _ in range(ids):
        next(host.ids)
    assert analyse(host.launch(90 * US, 20), form)["limit"] == limit


def test_a_wait_ends_the_doubt_about_lost_work(program, analyse):
    host = program().launch(US, 5).launch(MS).synchronise().pause(50 * MS).launch(US, 5)
    del host.work[5]
    account = analyse(host)["account"]
    assert (account["unknown"], account["host_work"]) == pytest.approx((MS, 49 * MS), rel=0.01)


def test_launches_that_are_captured_are_not_lost(program, analyse):
    host = program(between=90 * US).launch(US).synchronise(api="cudaStreamBeginCapture")
    host.launch(US, 50).synchronise(api="cudaStreamEndCapture").launch(US)
    del host.work[1:51]
    result = analyse(host)
    assert (result["account"]["unknown"], result["left_out"]["calls_without_work"]) == (0, 50)


@pytest.mark.parametrize("more", ["", ', "args": {"a": 1}', ', "args": {"a": 1}, "bp": "e"'])
def test_skipping_arrows_loses_no_event(small, analyse, tmp_path, more):
    arrow = f'{{\n    "ph": "s", "id": 1, "cat": "ac2g"{more}\n  }},\n  '
    path = tmp_path / "arrows.json"
    path.write_text("[" + ",\n  ".join(arrow + json.dumps(each) for each in small.events()) + "]")
    result = analyse(path)
    assert (result["kernels"], result["sync_calls"], result["repaired_events"]) == (5, 1, 0)
    assert not any(result["left_out"].values())
