"""The cause of each moment, on synthetic traces."""

import random

import numpy as np
import pytest

from launchplot.timeline.intervals import last_open, union

US, MS = 1000, 1_000_000
NCCL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


def test_an_account_worked_out_by_hand(recording, analyse, form):
    def queue(call, id, start, end, *what, api="cudaLaunchKernel", **where):
        recording.call(call * US, (call + 5) * US, id, api)
        recording.run(start * US, end * US, id, *what, **where)

    queue(100, 1, 110, 500)
    queue(110, 2, 502, 700, "Memcpy HtoD", "MEMCPY", api="cudaMemcpyAsync")
    queue(120, 3, 400, 1000, NCCL, stream=8)
    recording.call(900 * US, 1000 * US, 4, "cudaDeviceSynchronize")
    queue(1290, 5, 1300, 1400)
    recording.range(1500 * US, 4500 * US, "enumerate(DataLoader)#_MultiProcessingDataLoaderIter")
    queue(4590, 6, 4600, 4700)
    recording.overhead.append((5000 * US, 5500 * US, "Activity Buffer Request"))
    queue(9690, 7, 9700, 9800)
    queue(9700, 8, 12_000, 12_100)
    # Of each short pause, the framework gets 25 µs and 15% of that for 7 launches in 6 pauses.
    # A call also holds the nanosecond after it.
    shares = 3 * 29_375
    assert analyse(recording, form)["account"] == {
        "kernels": (390 + 4 * 100) * US,
        "copies": 198 * US,
        "collectives": (2 + 300) * US,
        "launches": (10 + 10 + 95 + 5) * US + shares + 2,
        "waits": 100 * US,
        "allocations": 0,
        "input": 3000 * US,
        "host_work": (190 + 5 + 100 + 5 + 300 + 4190) * US - shares - 2,
        "tracer": 500 * US,
        "unknown": 2200 * US,
    }


def test_gaps_between_queued_kernels_are_the_devices(program, analyse):
    result = analyse(program().launch(3 * MS).launch(500, 200))
    assert result["gap_ns"] == 200 * 500
    assert result["account"]["kernels"] == result["device_busy_ns"] + result["gap_ns"]


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        (NCCL, "collectives"),
        ("void (anonymous namespace)::cross_device_reduce_1stage<half, 8>(int)", "collectives"),
        ("void softmax<flash::Allreduce<4>>(float*)", "kernels"),
        ("small_reduce_kernel(float*)", "kernels"),
        ("void vllm::oneShotAllReduce<half>(int)", "collectives"),
        ("void dpsk::ep::internode::dispatch_ll<true, 3, 10, 7168>(void*)", "collectives"),
        ("void dpsk::gemm::fp8_gemm_kernel<4096u>(float*)", "kernels"),
        ("triton_poi_fused_all_reduce_add_0", "kernels"),
    ],
)
def test_what_counts_as_a_collective(program, analyse, name, limit):
    result = analyse(program().launch(10 * MS, name=name, stream=8).launch(5 * US, 40))
    assert result["limit"] == limit
    assert ("is collectives, not compute" in result["evidence"][0]) == (limit == "collectives")
    assert ("Shorten the kernel" in " ".join(result["advice"])) == (limit == "kernels")


@pytest.mark.parametrize(("name", "pin"), [("Memcpy DtoH", False), ("Memcpy DtoH Pageable", True)])
def test_a_gpu_that_is_full_of_copies(program, analyse, form, name, pin):
    host = program().launch(MS, 20, api="cudaMemcpyAsync", name=name, kind="MEMCPY").launch(US)
    result = analyse(host, form)
    (advice,) = result["advice"]
    assert (result["limit"], "pinned" in advice) == ("copies", pin)


def test_queued_work_that_does_not_start(program, analyse, form):
    host = program().launch(MS)
    host.free_at[7] += 100 * MS
    result = analyse(host.launch(MS), form)
    assert [result["limit"], *(each["cause"] for each in result["remedies"])] == ["unknown"] * 2
    assert "queued work did not start. The longest such gap is 100 ms" in result["evidence"][1]
    assert "not mean that the kernels are slow" in result["evidence"][1]


@pytest.mark.parametrize(("ahead", "drift"), [(30 * US, 0), (900 * US, 0), (0, 0.01)])
def test_a_gpu_clock_that_runs_ahead_hides_no_slow_host(program, analyse, form, ahead, drift):
    host = program(between=44 * US).launch(2 * US, 2000)
    for row, (start, end, *rest) in enumerate(host.work):
        late = ahead + round(drift * start)
        host.work[row] = (start + late, end + late, *rest)
    result = analyse(host, form)
    assert (result["limit"], result["account"]["unknown"]) == ("launches", 0)
    assert "Even on an idle GPU" in result["notes"][0]


def test_work_that_is_held_back_again_and_again_is_no_slow_host(program, analyse):
    host = program()
    for _ in range(40):
        host.launch(5 * US).pause(50 * US)
        host.free_at[7] += MS
        host.launch(5 * US).synchronise()
    assert analyse(host)["limit"] == "unknown"


@pytest.mark.parametrize(
    ("pause", "waits", "left"), [(3, False, 0), (7, False, 2), (3, True, 3), (7, True, 7)]
)
def test_a_graph_runs_during_a_pause_unless_the_host_waited(program, analyse, pause, waits, left):
    """Each step has 5 ms of kernels, and `left` ms of its pause remain."""
    host = program(between=144 * US)
    for _ in range(10):
        host.launch(50 * US, 100)
        (host.synchronise() if waits else host).pause(pause * MS - 144 * US)
    result = analyse(host.launch(US))
    assert result["graph_estimate_ns"] == pytest.approx(10 * (5 + left) * MS, rel=0.02)


@pytest.mark.parametrize(
    ("scope", "advice"),
    [
        ("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "give it num_workers"),
        ("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", "add more"),
        ("torch/utils/data/dataloader.py(630): __next__", "dataloader.py(630)"),
        ("load_batch", "(load_batch)"),
        ("enumerate(DataLoader)#_StatefulSingleProcessDataLoaderIter.__next__", "num_workers"),
        ("enumerate(DataPipe)#MapperIterDataPipe", "data loader (enumerate(DataPipe)"),
        ("DALIGenericIterator.__next__", "data loader (DALI"),
    ],
)
def test_a_slow_loader(program, analyse, scope, advice):
    host = program()
    for _ in range(5):
        with host.inside(scope):
            host.pause(20 * MS)
        host.launch(MS, 3).synchronise()
    result = analyse(host, "json")
    assert (result["limit"], result["graph_speedup"]) == ("input", None)
    assert result["account"]["input"] == pytest.approx(80 * MS, rel=0.001)
    assert advice in result["advice"][0]


def test_a_loader_on_another_thread_or_around_everything_is_no_cause(program, analyse, form):
    host = program(between=50 * US)
    with host.inside("train_with_dataloader"):
        host.launch(US, 100)
    host.range(0, host.now, "load_batch", tid=11)
    assert analyse(host, form)["account"]["input"] == 0


@pytest.mark.parametrize(
    ("launches", "pause", "limit"), [(200, 0, "launches"), (2, 10 * MS, "input")]
)
def test_a_thread_that_prefetches_is_a_cause_only_if_it_is_waited_for(
    program, analyse, form, launches, pause, limit
):
    host = program(between=44 * US)
    for _ in range(5):
        start = host.now
        host.launch(US, launches).pause(pause)
        host.range(start, host.now, "load_batch", tid=11)
        host.launch(US, api="cudaMemcpyAsync", kind="MEMCPY", stream=8)
        host.calls[-1] = (*host.calls[-1][:-1], 11)
    result = analyse(host, form)
    assert result["limit"] == limit
    assert result["account"][limit] > 0.95 * result["span_ns"]


def test_a_pause_is_named(program, analyse):
    host = program().launch(US)
    with host.inside("train.py(1): main", "train.py(7): tokenise", "json/decoder.py(3): decode"):
        host.pause(30 * MS)
    result = analyse(host.launch(US), "json")
    assert result["limit"] == "host_work"
    assert "mostly in train.py(7): tokenise" in result["advice"][0]
    host = program().launch(US).synchronise(30 * MS, api="cudaGraphInstantiate").launch(US)
    assert "mostly in cudaGraphInstantiate." in analyse(host)["advice"][0]


def test_remedies_are_ranked_for_each_step(program, analyse):
    host = program(between=44 * US).launch(US).pause(500 * MS)
    for step in range(10):
        with host.inside(f"ProfilerStep#{step}"):
            host.launch(2 * US, 50).pause(10 * MS).launch(2 * US, 50).synchronise()
    result = analyse(host, "json")
    assert (result["steps"]["name"], result["steps"]["count"]) == ("ProfilerStep", 10)
    assert [each["cause"] for each in result["remedies"]] == ["host_work", "launches"]
    savings = [each["saves_per_step_ns"] for each in result["remedies"]]
    assert savings == pytest.approx([10 * MS, 100 * 48 * US], rel=0.02)
    assert result["account"]["waits"] > 0  # It saves under 1%, and so has no remedy.


def test_a_step_that_the_span_cuts_is_not_averaged(program, analyse):
    host = program()
    for step in range(3):
        with host.inside(f"ProfilerStep#{step}"):
            with host.inside("load_batch"):
                host.pause(30 * MS)
            host.launch(10 * MS).synchronise()
    result = analyse(host, "json")
    assert result["steps"]["count"] == 3
    assert result["remedies"][0]["saves_per_step_ns"] == pytest.approx(30 * MS, rel=0.001)


def test_a_graph_is_not_advised_for_graphs(program, analyse):
    host = program(between=150 * US).launch(20 * US, 50, api="cudaGraphLaunch", kind="GRAPH_TRACE")
    result = analyse(host)
    assert (result["limit"], result["graph_speedup"]) == ("launches", None)
    assert "graphs already" in result["advice"][0]


@pytest.mark.parametrize("seed", range(20))
def test_intervals_agree_with_sets(seed):
    draw = np.random.default_rng(seed)
    starts = np.sort(draw.integers(0, 200, (2, random.Random(seed).randrange(40))))
    ends = starts + draw.integers(0, 1 + 3 * seed, starts.shape)
    a, b = map(union, starts, ends)

    def moments(time):
        return [
            t for start, end in zip(time.start, time.end, strict=True) for t in range(start, end)
        ]

    for combine in ("__and__", "__or__", "__sub__"):
        expected = getattr(set(moments(a)), combine)(set(moments(b)))
        assert moments(getattr(a, combine)(b)) == sorted(expected)
    assert a.time_at(np.arange(a.total)).tolist() == moments(a)
    assert last_open(starts[0], ends[0], np.arange(260)).tolist() == [
        max(np.flatnonzero((starts[0] <= t) & (t < ends[0])), default=-1) for t in range(260)
    ]
