"""What depends on the order in which a process does things, and so needs a fresh one."""

import shutil

import pytest

BEFORE_THE_IMPORT = """
        import ctypes, os, sys, threading
        import mockcuda as cuda
"""
START = f"""
        import launchbench{BEFORE_THE_IMPORT}"""


@pytest.mark.parametrize("is_first", [True, False])
def test_a_real_static_runtime_holds_only_wrappers(script, way_in, is_first):
    source = f"""{BEFORE_THE_IMPORT}
        runtime = ctypes.CDLL("libreal_runtime.so")
        runtime.count_pointers_to.argtypes = [ctypes.c_void_p]
        cuda.driver.mock_cuda_address.restype = ctypes.c_void_p
        if {is_first}:
            runtime.start_runtime()
        import launchbench
        with launchbench.expect():
            runtime.start_runtime()
        assert cuda.calls("cuGetProcAddress") > 400
        for name in "cuLaunchKernel cuLaunchKernel_ptsz cuMemcpyDtoHAsync_v2 cuMemFree_v2".split():
            bare = cuda.driver.mock_cuda_address(name.encode())
            wrapper = ctypes.cast(cuda.driver[name], ctypes.c_void_p).value
            print(runtime.count_pointers_to(bare), runtime.count_pointers_to(wrapper) > 0)
    """
    assert script(source, env=way_in) == "0 True\n" * 4


def test_pointers_that_ctypes_already_holds_are_seen(script):
    source = f"""{BEFORE_THE_IMPORT}
        cuda.start()
        wait = cuda.look_up("cuStreamSynchronize")
        cuda.item()
        import launchbench
        with launchbench.expect() as counted:
            cuda.item()
            wait(None)
        print(counted.waits)
    """
    assert script(source) == "2\n"


@pytest.mark.parametrize("holder", ["this thread", "another thread"])
@pytest.mark.parametrize("is_before_the_import", [True, False])
def test_a_call_through_the_heap_is_seen_or_warned_of(script, way_in, holder, is_before_the_import):
    source = f"""{BEFORE_THE_IMPORT if is_before_the_import else START}
        malloc = ctypes.CDLL(None).malloc
        malloc.restype = ctypes.POINTER(ctypes.c_void_p)
        tables = []

        def make_a_table():
            table = malloc(64)
            table[3] = ctypes.cast(cuda.look_up("cuStreamSynchronize"), ctypes.c_void_p)
            tables.append((table, table[3]))

        cuda.start()
        thread = threading.Thread(target=make_a_table)
        make_a_table() if sys.argv[1] == "this thread" else (thread.start(), thread.join())
        import launchbench

        [(table, address)] = tables
        wait = lambda: ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(table[3])(None)
        os.dup2(1, 2)
        print(len(launchbench.find_waits(wait, calls=1)), launchbench.measure(wait, calls=4).waits)
        assert table[3] == address
    """
    output = script(source, holder, env=way_in)
    if is_before_the_import and not way_in:
        assert "RuntimeWarning: launchbench may miss calls" in output
        assert output.count("the address of cuStreamSynchronize") == 1
    else:
        assert output == "1 1\n"


def test_a_library_that_arrives_in_the_block_is_seen(script, way_in):
    source = f"""{START}
        cuda.start()
        with launchbench.expect() as counted:
            ctypes.CDLL("libcuda_library.so").wait_in_every_way()
        print(counted.waits)
    """
    assert script(source, env=way_in) == "5\n"


def test_a_second_driver_means_that_the_check_could_not_be_made(script, way_in, mock, tmp_path):
    shutil.copy(mock / "libcuda.so.1", tmp_path / "libcuda.so.2")
    source = f"""{START}
        try:
            with launchbench.no_waits():
                ctypes.CDLL("./libcuda.so.2").cuCtxSynchronize()
        except launchbench.MeasurementError as error:
            print(error)
    """
    assert "could not be made: a second copy of the driver" in script(source, env=way_in)


def test_a_later_drivers_new_signature_is_not_read_as_the_old_one(script):
    source = f"""{START}
        cuda.start()
        try:
            with launchbench.expect():
                cuda.check(cuda.look_up("cuLaunchKernel", 99000)(cuda.kernel(), None))
        except launchbench.MeasurementError as error:
            print(error)
        with launchbench.expect() as counted:
            cuda.look_up("cuStreamSynchronize", 99000)(None)
        print(counted.waits)
    """
    output = script(source, env={"MOCK_CUDA_VERSION": "99000"})
    assert "could not be made: the program called cuLaunchKernel" in output
    assert output.endswith("\n1\n")


def test_a_capture_that_was_open_before_the_import(script, way_in):
    source = f"""{BEFORE_THE_IMPORT}
        cuda.start()
        stream = cuda.new_stream()
        with cuda.capture(stream) as graph:
            import launchbench
            with launchbench.expect() as counted:
                cuda.launch(0, stream)
        graph.launch()
        print(counted.launches)
    """
    assert script(source, env=way_in) == "0\n"


def test_children_that_are_forked_before_cuda_starts_count_their_own(script, way_in):
    source = f"""{START}
        import multiprocessing

        def work(waits):
            cuda.start()
            with launchbench.expect() as counted:
                for _ in range(waits):
                    cuda.item()
            return counted.waits

        cuda.driver.cuInit
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, [1, 2, 3]))
    """
    assert script(source, env=way_in) == "[1, 2, 3]\n"


@pytest.mark.parametrize("ending", ["sys.exit(7)", "os.execlp('sh', 'sh', '-c', 'exit 7')"])
def test_the_program_may_end_in_a_block_while_threads_launch(script, way_in, ending):
    source = f"""{START}
        def launch_for_ever():
            cuda.use()
            while True:
                cuda.launch(10_000)
                is_running.set()

        cuda.start()
        is_running = threading.Event()
        block = launchbench.expect()
        block.__enter__()
        threading.Thread(target=launch_for_ever, daemon=True).start()
        is_running.wait()
        {ending}
    """
    script(source, env=way_in, status=7)


def test_ranks_make_the_same_calls_however_long_theirs_take(script):
    source = f"""{START}
        cuda.start()
        made = []

        def step(name):
            return lambda: (made.append(name), cuda.launch(int(sys.argv[1])))

        launchbench.measure(step("m"))
        launchbench.compare(step("a"), step("b"))
        launchbench.find_waits(step("f"))
        print("".join(made))
    """
    ranks = [
        script(source, str(ns), env={"LOCAL_RANK": str(rank), "WORLD_SIZE": "2"})
        for rank, ns in enumerate([1000, 100_000])
    ]
    assert ranks[0] == ranks[1]
    assert set(ranks[0].strip()) == set("mabf")
