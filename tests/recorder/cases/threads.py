"""Other threads and other processes."""

import ctypes
import multiprocessing
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import mockcuda as cuda
import pytest

import launchbench


@pytest.fixture
def pool():
    with ThreadPoolExecutor(1, "loader", cuda.use) as executor:
        yield executor


def test_another_threads_wait_names_the_thread_and_its_own_line(pool, source):
    def load():
        return cuda.item()

    (wait,) = launchbench.find_waits(lambda: pool.submit(load).result(), calls=3)
    assert (wait.thread, source(wait)) == ("loader_0", "return cuda.item()")


def test_a_thread_that_begins_and_ends_in_the_block_is_named():
    thread = threading.Thread(target=lambda: (cuda.use(), cuda.item()), name="brief")
    with pytest.raises(AssertionError, match="in the thread brief"), launchbench.no_waits():
        thread.start()
        thread.join()


def test_threads_that_launch_at_once_and_more_threads_than_buffers_are_counted():
    def work():
        cuda.use()
        for _ in range(20):
            cuda.launch()

    with launchbench.expect() as counted:
        for _ in range(30):
            threads = [threading.Thread(target=work) for _ in range(10)]
            for each in threads:
                each.start()
            for each in threads:
                each.join()
    assert counted.launches == 30 * 10 * 20


def test_a_native_threads_wait_belongs_to_the_line_that_waits_for_the_thread(source):
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    stream = cuda.new_stream()

    def backward():
        libc.pthread_create(ctypes.byref(thread), None, wait, stream) or libc.pthread_join(
            thread, None
        )

    def step():
        cuda.launch()
        backward()

    wait = cuda.driver.cuStreamSynchronize
    (found,) = launchbench.find_waits(step, calls=3)
    assert source(found).startswith("libc.pthread_create(")
    assert found.thread == "MainThread"


def test_another_threads_capture_survives(pool):
    stream = cuda.new_stream()
    capture = cuda.capture(stream)
    graph = pool.submit(capture.__enter__).result()
    with launchbench.no_waits() as counted:
        for _ in range(300):
            cuda.launch()
            pool.submit(cuda.launch, 0, stream).result()
    assert launchbench.find_waits(cuda.launch, calls=5) == []
    pool.submit(capture.__exit__, None, None, None).result()
    graph.launch()
    assert counted.launches == 300


def test_a_stream_that_joins_another_threads_capture_is_not_held(pool):
    stream, event = cuda.new_stream(), cuda.Event()
    capture = cuda.capture(stream)
    pool.submit(capture.__enter__).result()

    def join():
        side = cuda.new_stream()
        event.record(stream).hold_up(side)
        event.record(side).hold_up(stream)

    def step():
        cuda.launch(20_000)
        pool.submit(join).result()

    assert launchbench.measure(step, calls=20).device.value == pytest.approx(20_000, rel=0.05)
    pool.submit(capture.__exit__, None, None, None).result()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_that_are_forked_in_the_block_run():
    with launchbench.no_waits() as counted:
        cuda.launch()
        with multiprocessing.get_context("fork").Pool(2) as workers:
            assert workers.map(abs, [-1, -2, -3]) == [1, 2, 3]
        assert subprocess.check_output(["echo", "ran"]) == b"ran\n"
        cuda.launch()
    assert counted.launches == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_leave_the_block_and_gets_the_drivers_own_error():
    child, status = None, 1
    try:
        with launchbench.expect():
            cuda.launch()
            if (child := os.fork()) == 0:
                error = cuda.driver.cuCtxSynchronize()
        status = error if child == 0 else None
    finally:
        if child == 0:
            os._exit(status)
    not_initialised = 3
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == not_initialised
