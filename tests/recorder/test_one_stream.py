"""Kernels in a second stream would widen the gaps between a program's own, for good."""

import pytest

START = """
        import launchbench
        import mockcuda as cuda
        import ctypes, itertools, sys, threading, time
        from concurrent.futures import ThreadPoolExecutor
        cuda.start()
        main, side, event = cuda.new_stream({blocking}), cuda.new_stream(), cuda.Event()
        memory, pinned = cuda.malloc(), cuda.pinned()
        callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("getpid", ctypes.CDLL(None)))
        cuda.launch(1000, main)
        with cuda.capture(side) as graph:
            for _ in range(20):
                cuda.launch(5000, side)

        def kernel(): cuda.launch(50_000, main)
        def replay(): graph.launch(side)
        def upload(): cuda.copy(memory, pinned, stream=side)
        def download(): cuda.copy(pinned, memory, stream=side)
        def read_in_the_legacy_stream(): cuda.item()
        def to_side(): event.record(main).hold_up(side)
        def to_main(): event.record(side).hold_up(main)
        def call_back(): cuda.check(cuda.driver.cuLaunchHostFunc(side, callback, None))
        def destroy_main(): cuda.check(cuda.driver.cuStreamDestroy_v2(main))

        def replay_and_in_call(at, extra):
            numbers = itertools.count()
            return lambda: (replay(), next(numbers) == at and extra())

        def step():
            for part in {parts},:
                part()
"""
STEPS = [
    "kernel, to_side, call_back",
    "upload, to_main, kernel, to_side, download",
    "kernel, read_in_the_legacy_stream",
    "replay",
    "download",
]


@pytest.mark.parametrize("parts", STEPS)
def test_all_kernels_stay_in_the_programs_stream(script, parts):
    source = f"""{START.format(parts=parts, blocking="legacy" in parts)}
        measured = launchbench.measure(step, calls=40)
        launchbench.measure(step, calls=8, cold_l2=True)
        launchbench.compare(step, step, calls=20)
        with launchbench.watch():
            for _ in range(400):
                step()
                cuda.synchronize()
        print(cuda.streams_with_kernels(), measured.device.value > 0)
    """
    assert script(source) == "1 True\n"


def test_a_busy_stream_is_left_alone(script):
    source = f"""{START.format(parts="replay", blocking=False)}
        launchbench.measure(kernel, calls=4)  # which waits for the whole device
        cuda.launch(1e9, main)
        event.record(main)
        device = launchbench.measure(step, calls=20).device.value
        print(round(device, -3), event.query())
    """
    assert script(source) == "104000.0 False\n"


def test_a_stream_that_becomes_busy_is_left_alone(script):
    source = f"""{START.format(parts="replay", blocking=False)}
        def launch_unseen():  # so that it does not count as the function's
            cuda.driver.mock_cuda_address.restype = ctypes.c_void_p
            bare = ctypes.CFUNCTYPE(ctypes.c_int)(cuda.driver.mock_cuda_address(b"cuLaunchKernel"))
            cuda.check(bare(cuda.kernel(), *[1] * 6, 0, main, cuda.parameters(3e9), None))

        launchbench.measure(kernel, calls=4)  # which waits for the whole device
        launchbench.measure(replay_and_in_call(5, launch_unseen), budget=0.1)
        assert not cuda.query(main)
    """
    script(source)


def test_a_destroyed_stream_is_left_alone(script):
    source = f"""{START.format(parts="replay", blocking=False)}
        launchbench.measure(kernel, calls=4)
        destroy_main()
        print(round(launchbench.measure(step, calls=20).device.value, -3))
    """
    assert script(source) == "104000.0\n"


@pytest.mark.parametrize("at", range(120, 130))  # Some of these calls lie between gated events.
def test_a_stream_that_is_destroyed_meanwhile_is_left_alone(script, at):
    source = f"""{START.format(parts="replay", blocking=False)}
        assert launchbench.measure(replay_and_in_call({at}, destroy_main), calls=200).launches == 1
    """
    script(source)


def test_streams_past_those_that_there_are_graphs_for_are_held_too(script):
    source = f"""{START.format(parts="kernel", blocking=False)}
        streams = [cuda.new_stream() for _ in range(60)]
        def spread():
            for stream in streams:
                graph.launch(stream)
        print(round(launchbench.measure(spread, calls=8).device.value, -4))
    """
    assert script(source) == "100000.0\n"


def test_captures_that_another_thread_begins_meanwhile_are_unharmed(script):
    source = f"""{START.format(parts="replay", blocking=False)}
        for _ in range(14):
            cuda.launch()  # A launch in the legacy stream would spoil those captures.
        blocking, may_begin, must_end = cuda.new_stream(True), threading.Event(), threading.Event()

        def capture_again_and_again():
            cuda.use()
            may_begin.wait()
            for captures in itertools.count(1):
                with cuda.capture(blocking, cuda.THREAD_LOCAL):
                    cuda.launch(1000, blocking)
                    time.sleep(0.0003)
                if must_end.wait(0.0003):
                    return captures

        with ThreadPoolExecutor() as pool:
            captures = pool.submit(capture_again_and_again)
            try:
                launchbench.measure(replay_and_in_call(200, may_begin.set), budget=0.6)
            finally:
                must_end.set()
                may_begin.set()
            print(captures.result() > 10)
    """
    assert script(source) == "True\n"
