"""Which calls count as what."""

import ctypes
import time
from ctypes import c_size_t, c_void_p

import mockcuda as cuda
import pytest
from mockcuda import driver

import launchbench

MEMORY = {"device": cuda.malloc, "pinned": cuda.pinned, "pageable": cuda.pageable}
LONG = 20e6  # ns


@pytest.mark.parametrize(
    ("to", "origin", "size", "waits", "synchronous_waits"),
    [
        ("device", "device", 8, 0, 0),
        ("device", "pinned", 4 << 20, 0, 1),
        ("device", "pageable", 1 << 20, 0, 1),
        ("device", "pageable", 4 << 20, 1, 1),
        ("pinned", "device", 8, 0, 1),
        ("pageable", "device", 8, 1, 1),
    ],
)
def test_copies(counts, to, origin, size, waits, synchronous_waits):
    ends = MEMORY[to](size), MEMORY[origin](size)
    letters = {"device": "D", "pinned": "H", "pageable": "H"}
    way = f"{letters[origin]}to{letters[to]}"
    arrays = [(c_void_p * 1)(ctypes.cast(each, c_void_p)) for each in ends]
    plain = (*ends, c_size_t(size), None)
    batch = (*arrays, (c_size_t * 1)(size), c_size_t(1), None, None, c_size_t(0), None)
    for symbol, arguments, expected in [
        ("cuMemcpyAsync", plain, waits),
        ("cuMemcpyAsync_ptsz", plain, waits),
        (f"cuMemcpy{way}Async_v2", plain, waits),
        ("cuMemcpyBatchAsync_v2", batch, waits),
        ("cuMemcpy", plain, synchronous_waits),
        (f"cuMemcpy{way}_v2_ptds", plain, synchronous_waits),
    ]:
        counted = counts(driver[symbol], *arguments)
        assert (symbol, counted.copies, counted.waits) == (symbol, 1, expected)
    cuda.synchronize()


def test_a_wait_counts_although_the_device_is_idle(counts):
    event, stream = cuda.Event().record(), cuda.new_stream()
    cuda.synchronize()
    for wait in (cuda.synchronize, event.synchronize, lambda: cuda.synchronize(stream)):
        assert counts(wait).waits == 1


def test_a_copy_and_its_synchronisation_are_one_wait(counts):
    assert counts(cuda.item) == launchbench.Counted(copies=1, waits=1)
    assert counts(lambda: cuda.item() + cuda.item()).waits == 2


def test_a_copy_and_a_synchronisation_with_work_between_are_two(counts):
    def step():
        cuda.copy(cuda.pageable(), cuda.zeros)
        cuda.launch()
        cuda.synchronize()

    assert counts(step).waits == 2


def test_allocations_and_frees(counts):
    assert counts(lambda: cuda.free(cuda.malloc())) == launchbench.Counted(waits=1, allocations=1)
    assert counts(cuda.pinned) == launchbench.Counted(allocations=1)
    assert counts(cuda.free, None) == launchbench.Counted()

    def in_stream_order():
        memory = cuda.handle_from(driver.cuMemAllocAsync, c_size_t(8), None)
        cuda.check(driver.cuMemFreeAsync(memory, None))

    assert counts(in_stream_order) == launchbench.Counted(allocations=1)


def test_order_between_streams_and_a_slow_host_are_no_waits(counts):
    side, batch = cuda.new_stream(), cuda.pinned()

    def step():
        cuda.copy(cuda.zeros, batch, stream=side)
        cuda.Event().record(side).hold_up()
        time.sleep(0.03)
        cuda.launch()

    ctypes.memset(batch, 0, 8)
    assert counts(step) == launchbench.Counted(launches=1, copies=1)


def test_a_full_queue_is_no_wait(counts):
    def step():
        cuda.launch(LONG)
        for _ in range(1500):
            cuda.launch()

    assert counts(step) == launchbench.Counted(launches=1501)


@pytest.mark.parametrize("ns", [0, LONG])
@pytest.mark.parametrize("pause", [0, 0.002])
def test_polling_is_one_wait(counts, ns, pause):
    def poll_event():
        cuda.launch(ns)
        event = cuda.Event().record()
        while not event.query():
            time.sleep(pause)

    def poll_stream():
        cuda.launch(ns)
        while not cuda.query():
            time.sleep(pause)

    assert (counts(poll_event).waits, counts(poll_stream).waits) == (1, 1)


def test_a_look_at_an_event_is_no_wait(counts):
    def step():
        cuda.launch(LONG)
        event = cuda.Event().record()
        for _ in range(5):
            event.query()
            cuda.launch()

    assert counts(step).waits == 0


def test_captured_work_is_not_counted_and_a_replay_is_one_launch(counts):
    stream = cuda.new_stream()
    with launchbench.expect(launches=0, waits=0), cuda.capture(stream) as graph:
        for _ in range(20):
            cuda.launch(1000, stream)
        cuda.copy(cuda.zeros, cuda.zeros, stream=stream)
    assert counts(graph.launch) == launchbench.Counted(launches=1)


def test_a_block_inside_a_capture_leaves_it_whole(counts):
    stream = cuda.new_stream(blocking=True)
    with cuda.capture(stream) as graph:
        assert counts(cuda.launch, 0, stream).launches == 0
    graph.launch()


def test_a_call_that_fails_gives_its_error_and_is_not_counted():
    with launchbench.expect() as counted, pytest.raises(cuda.CudaError, match=r"error 400$"):
        cuda.launch(stream=c_void_p(4096))
    assert counted == launchbench.Counted()


def test_pointers_from_look_ups_are_seen_in_each_version_and_variant(counts):
    for per_thread in (False, True):
        assert counts(cuda.look_up("cuStreamSynchronize", 12000, per_thread), None).waits == 1
    before = cuda.calls("cuCtxSynchronize_v2")
    assert counts(cuda.look_up("cuCtxSynchronize", 12000)).waits == 1
    assert counts(cuda.look_up("cuCtxSynchronize", 13000), None).waits == 1
    assert cuda.calls("cuCtxSynchronize_v2") == before + 1
    assert cuda.look_up("cuLaunchNothing") is None


def test_an_entry_point_that_the_table_lacks_is_never_passed_in_silence(counts):
    for launch in (driver.cuLaunchInANewWay, cuda.look_up("cuLaunchInANewWay")):
        with pytest.raises(launchbench.MeasurementError, match=r"not be made.*cuLaunchInANewWay"):
            counts(launch, cuda.kernel(), None)
    assert counts(cuda.launch).launches == 1
