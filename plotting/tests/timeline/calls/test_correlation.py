"""The join and the counts, on synthetic records and against a brute-force reference."""

import random
from collections import Counter

import pytest


def test_figures_worked_out_by_hand(recording, analyse, form):
    recording.call(500, 900, 9, "cudaMalloc")
    recording.call(1000, 2000, 1)
    recording.run(3000, 50_000, 1)
    recording.call(4000, 6000, 2, "cudaMemcpyAsync")
    recording.run(50_000, 60_000, 2, "Memcpy DtoH", "MEMCPY")
    recording.call(7000, 61_000, 3, "cudaStreamSynchronize")
    recording.call(80_000, 83_000, 4, "cuMemsetD8Async")
    recording.run(82_000, 90_000, 4, "Memset", "MEMSET")
    result = analyse(recording, form)
    assert (result["kernels"], result["copies"], result["memsets"]) == (1, 1, 1)
    assert (result["span_ns"], result["device_busy_ns"]) == (89_000, 65_000)
    assert (result["peak_outstanding"], result["device_idle_ns"]) == (2, 2000 + 22_000)
    assert (result["sync_calls"], result["sync_ns"], result["sync_idle_ns"]) == (1, 54_000, 22_000)
    assert [result[time]["median_ns"] for time in ("call", "wait", "run")] == [2000, 1000, 10_000]
    assert result["wait"]["total_ns"] == 1000 + 44_000 - 1000
    assert result["streams"][0]["mean_outstanding"] == pytest.approx((48 + 54 + 7) / 89)
    assert [(row["sync_ns"], row["device_idle_ns"]) for row in result["by_kernel"]] == [
        (0, 2000),
        (54_000, 0),
        (0, 22_000),
    ]


@pytest.mark.parametrize("inner_id", [1, 2])
def test_a_runtime_call_around_a_driver_call_is_one_call(recording, analyse, form, inner_id):
    recording.call(2000, 4000, inner_id, "cuLaunchKernel")
    recording.call(1000, 5000, 1)
    recording.run(6000, 9000, inner_id)
    recording.call(5000, 10_000, 3, "cudaDeviceSynchronize")
    recording.call(5500, 9500, 4, "cuCtxSynchronize")
    result = analyse(recording, form)
    assert (result["operations"], result["call"]["total_ns"], result["span_ns"]) == (1, 4000, 8000)
    assert (result["sync_calls"], result["sync_ns"]) == (1, 5000)
    assert not any(result["left_out"].values())


def test_the_name_of_a_call_does_not_matter(recording, analyse, form):
    recording.call(1000, 2000, 1, "cuSomethingNew")
    recording.run(3000, 4000, 1)
    assert analyse(recording, form)["operations"] == 1


def test_a_graphs_nodes_are_one_operation(recording, analyse, form):
    for launch in range(3):
        recording.call(1000 + launch * 1000, 1500 + launch * 1000, launch + 1, "cudaGraphLaunch")
        for node in range(50):
            start = 10_000 + (launch * 50 + node) * 2000
            recording.run(start, start + 1000, launch + 1, stream=7 + node % 2)
    result = analyse(recording, form)
    assert (result["kernels"], result["graph_launches"], result["peak_outstanding"]) == (150, 3, 3)
    assert (result["device_busy_ns"], result["device_idle_ns"]) == (150_000, 9000)


def test_work_without_a_call_is_counted(recording, analyse, form):
    recording.call(1000, 2000, 1)
    recording.call(2000, 2500, 0, "cudaGetDevice")
    recording.run(3000, 4000, 1)
    recording.run(4000, 5000, 8)
    recording.run(5000, 6000, 0)
    result = analyse(recording, form)
    assert (result["kernels"], result["operations"], result["device_busy_ns"]) == (3, 1, 3000)
    assert result["left_out"]["work_without_call"] == 2
    assert "2 device records" in result["notes"][0]


def test_work_that_starts_before_its_call_is_flagged(recording, analyse):
    recording.call(10_000, 12_000, 1)
    recording.run(5000, 20_000, 1)
    result = analyse(recording)
    assert result["wait"]["median_ns"] == -7000
    assert "clocks disagree" in result["notes"][0]


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_brute_force(recording, analyse, form, seed):
    draw = random.Random(seed)
    operations = []
    for process in range(1, draw.randint(2, 4)):
        # Only Nsight Systems says which process ran the work, so only there may ids repeat.
        id = 0 if form == "sqlite" else 1000 * process
        for thread in range(draw.randint(1, 3)):
            now = draw.randrange(1, 30)
            for _ in range(draw.randint(1, 25)):
                id += 1
                returned = now + draw.randint(1, 8)
                start = now + draw.randrange(40)
                end = start + draw.randint(1, 15)
                device, stream = draw.randrange(2), draw.randrange(2)
                kind = draw.choice(["KERNEL", "KERNEL", "MEMSET"])
                recording.call(now * 1000, returned * 1000, id, pid=process, tid=thread)
                recording.run(start * 1000, end * 1000, id, "k", kind, stream, device, process)
                operations.append((now, returned, start, end, (process, device, stream), kind))
                now = returned + draw.randrange(30)
    draw.shuffle(recording.calls)
    draw.shuffle(recording.work)
    result = analyse(recording, form)

    first, last = min(each[0] for each in operations), max(each[3] for each in operations)
    peaks, busy, idle = Counter(), 0, Counter()
    for instant in range(first, last):
        peaks |= Counter(place for _, ret, _, end, place, _ in operations if ret <= instant < end)
        busy += any(start <= instant < end for _, _, start, end, _, _ in operations)
        fed = {at[1] for _, ret, go, end, at, _ in operations if min(ret + 10, go) <= instant < end}
        idle.update({each[4][1] for each in operations} - fed)

    assert result["kernels"] == sum(each[5] == "KERNEL" for each in operations)
    assert (result["span_ns"], result["device_busy_ns"]) == ((last - first) * 1000, busy * 1000)
    assert result["peak_outstanding"] == max(peaks.values(), default=0)
    assert result["wait"]["total_ns"] == 1000 * sum(each[2] - each[1] for each in operations)
    for row in result["streams"]:
        expected = peaks[row["process"], row["device"], row["stream"]]
        assert row["peak_outstanding"] == max(row["outstanding"]) == expected
    for row in result["devices"]:
        assert row["idle_ns"] == idle[row["device"]] * 1000


def test_contexts_keep_their_streams_apart(recording, analyse):
    for id in (1, 2):
        recording.call(id * 1000, id * 1000 + 500, id)
        recording.run(5000, 9000, id, context=id)
    result = analyse(recording)
    assert result["peak_outstanding"] == 1
    assert {row["label"] for row in result["streams"]} == {
        "context 1, stream 7",
        "context 2, stream 7",
    }
