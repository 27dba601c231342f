"""The Python package on real callables. Accuracy is for the benchmarks in tools/."""

import itertools
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import launchbench

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(scope="module")
def workloads(torch, cupy):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(TOOLS)
        return __import__("workloads")


@pytest.fixture(scope="module")
def spin(workloads):
    return workloads.spin


@pytest.fixture
def x(torch):
    return torch.rand(1024, device="cuda")


def said(result, words):
    return any(words in note for note in result.notes)


def python(source, **env):
    command = [sys.executable, "-c", source]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=90)


def test_the_slower_side_limits(spin):
    slow_host, slow_device = launchbench.measure(spin(10, 300)), launchbench.measure(spin(300))
    assert (slow_host.limit, slow_device.limit) == ("host", "device")
    assert 10_000 < slow_host.device.value < 20_000 < 300_000 < slow_host.call.value
    assert slow_host.events_net.value < slow_host.device.value
    assert slow_host.speedup_at_most > 15
    assert "The host limits it" in str(slow_host)
    assert "<table>" in slow_host._repr_html_()


def test_the_example(torch, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(TOOLS.parent / "examples/step.py"))
    printed = capsys.readouterr().out
    assert "The host limits it" in printed
    assert "waits once: if y.isnan().any():" in printed
    assert "B's call is" in printed
    assert (tmp_path / "step.json").exists()


def test_a_training_step_with_a_wait(workloads):
    step = workloads.resnet_step(2)
    result = launchbench.measure(lambda: step().item(), budget=1)
    assert (result.limit, result.events_net) == ("host", None)
    assert said(result, "waits for the device once in each call")
    assert (result.waits, result.allocations) == (1, 0)
    assert result.as_graph.value < result.device.value < result.pace.value


def test_a_large_step_that_the_device_limits(torch, spin):
    kernel = spin(50)
    result = launchbench.measure(
        lambda: ([kernel() for _ in range(4000)], torch.cuda.synchronize()), budget=0.1
    )
    assert result.limit == "device"
    assert said(result, "waits for the device once in each call")
    assert said(result, "more than the queue holds")


def test_threads_may_measure_and_launch(spin):
    kernel = spin(100)
    with ThreadPoolExecutor(2) as pool:
        result = pool.submit(launchbench.measure, lambda: pool.submit(kernel).result()).result()
    assert 100_000 < result.device.value < 120_000


def test_the_current_stream_is_found_and_left_as_it_was(torch, cupy, spin, x):
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        in_torch = launchbench.measure(lambda: x + x)
        assert torch.cuda.current_stream() == side
    with cupy.cuda.Stream(non_blocking=True) as stream:
        results = [launchbench.measure(spin(10), stream=s) for s in (None, stream, stream.ptr)]
    for result in (in_torch, *results):
        assert result.device.value > 0
        assert not said(result, "stream")


def test_side_streams_and_jax_are_timed(cupy, spin):
    side, kernel = cupy.cuda.Stream(non_blocking=True), spin(100)

    def elsewhere():
        with side:
            kernel()

    result = launchbench.measure(elsewhere)
    assert 100_000 < result.device.value < 120_000
    assert result.complete.value > 100_000
    jax = pytest.importorskip("jax")
    matrix, square = jax.numpy.ones((4096, 4096)), jax.jit(lambda a: a @ a)
    in_jax = launchbench.measure(lambda: square(matrix))
    assert in_jax.limit == "device"
    assert said(in_jax, "timed across all streams")
    blocking = launchbench.measure(lambda: square(matrix).block_until_ready())
    assert in_jax.device.value == pytest.approx(blocking.device.value, rel=0.2)


def test_the_first_measurement_of_a_process_is_like_any_other():
    done = python(
        "import cupy, launchbench; x = cupy.zeros(1)\n"
        "print(launchbench.measure(lambda: cupy.add(x, 1, out=x)))"
    )
    assert "The host limits it" in done.stdout
    assert "stream" not in done.stdout


def test_a_stream_that_is_not_the_callables_is_not_waited_for(cupy, spin):
    launchbench.measure(spin(1))
    with cupy.cuda.Stream(non_blocking=True) as busy:
        spin(900_000)()
    with cupy.cuda.Stream(non_blocking=True):
        assert launchbench.measure(spin(1)).launches == 1
    assert not busy.done
    busy.synchronize()


@pytest.mark.untimed
@pytest.mark.xdist_group("compiling")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compiling_is_left_out_of_the_counts(torch, x, mode):
    compiled = torch.compile(lambda tensor: (tensor * 3).cos(), mode=mode)
    result = launchbench.measure(lambda: compiled(x), calls=40)
    assert (result.waits, result.allocations) == (0, 0)
    assert 1 <= result.launches <= 2  # A graph's input is copied by a kernel.


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_compiled_function_is_not_compiled_again(torch, x, mode):
    compiled = torch.compile(lambda tensor: (tensor * 3).cos(), mode=mode)
    assert launchbench.measure(lambda: compiled(x)).device.value > 0
    with torch.compiler.set_stance("fail_on_recompile"):
        assert launchbench.measure(lambda: compiled(x)).limit == "host"
        assert launchbench.find_waits(lambda: compiled(x)) == []


def test_set_up_is_untimed_and_a_cold_cache_is_slower(torch, spin):
    assert launchbench.measure(spin(10), set_up=spin(200, 200)).complete.value < 100_000
    values = torch.rand(4 << 20, device="cuda")
    warm, cold = (launchbench.measure(values.neg_, cold_l2=each) for each in (False, True))
    assert cold.events_net.low > warm.events_net.high


def test_a_callable_that_queues_nothing_is_told_so():
    result = launchbench.measure(lambda: sum(range(100)))
    assert (result.device.value, result.speedup_at_most) == (0, None)
    assert "queued no work" in str(result)


def test_running_out_of_data_at_any_call_is_told_and_leaves_no_gate_shut(torch, x):
    for failing in (1, 3, 140, 400, 1000, *range(1300, 1400, 9), 2000):
        calls = iter(range(failing))
        with pytest.raises(launchbench.OutOfDataError, match=f"after {failing} calls"):
            launchbench.measure(lambda calls=calls: (x + x, next(calls)), calls=2100)
        began = time.monotonic()
        torch.cuda.synchronize()
        assert time.monotonic() - began < 0.5  # A shut gate would hold it for a second.


@pytest.mark.parametrize("kernel_us", [1, 900_000])
def test_ctrl_c_passes_through(torch, spin, record_property, kernel_us):
    handler = signal.getsignal(signal.SIGINT)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        launchbench.measure(spin(kernel_us), budget=60)
    record_property("seconds_to_end", time.monotonic() - began - 0.3)
    assert signal.getsignal(signal.SIGINT) is handler
    torch.cuda.synchronize()


def test_a_call_that_blocks_with_the_gil_held(spin):
    import ctypes

    driver, kernel = ctypes.PyDLL("libcuda.so.1"), spin(50)

    def blocks():
        kernel()
        driver.cuCtxSynchronize()

    assert 50_000 < launchbench.measure(blocks).device.value < 60_000
    assert [wait.line for wait in launchbench.find_waits(blocks)] == [
        blocks.__code__.co_firstlineno + 2
    ]


def test_a_capture_is_refused_and_survives(torch, x):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = x * 2
        with pytest.raises(launchbench.MeasurementError, match="capture"):
            launchbench.measure(lambda: x + x)
    assert launchbench.measure(graph.replay).device.value > 0
    assert torch.equal(doubled, x * 2)


@pytest.mark.untimed
def test_blocking_launches_are_refused():
    done = python("import launchbench; launchbench.measure(int)", CUDA_LAUNCH_BLOCKING="1")
    assert "MeasurementError" in done.stderr
    assert "CUDA_LAUNCH_BLOCKING" in done.stderr


def test_a_profiler_and_a_neighbour_are_noted(torch, x, program, tmp_path):
    neighbour = program("launchbench").start(
        "--benchmark_filter=launches:8192/kernel_ns:50000", "--benchmark_repetitions=100"
    )
    try:
        time.sleep(1.5)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]):
            result = launchbench.measure(lambda: x + x)
    finally:
        neighbour.terminate()
        neighbour.communicate()
    assert said(result, "PyTorch's profiler")
    assert said(result, "Another process")
    assert not said(result, "stream")
    launchbench.save(result, tmp_path / "shared.json")
    (row,) = json.loads((tmp_path / "shared.json").read_text())["measurements"]
    assert row["disturbed"] == ["neighbour"]


def test_uneven_calls_are_means_over_whole_cycles(spin):
    usual, long, turns = spin(100), spin(4000), itertools.cycle(range(8))
    result = launchbench.measure(lambda: (usual(), next(turns) or long()), budget=0.3)
    assert (result.launches, result.waits, result.limit) == (9 / 8, 0, "device")
    assert 600_000 < result.device.value < 630_000
    assert said(result, "repeat every 8 calls")


def test_a_removed_wait_shows_in_the_pace(torch, spin):
    step = spin(400, 400)
    compared = launchbench.compare(lambda: (step(), torch.cuda.synchronize()), step, budget=0.3)
    assert (compared.pace.verdict, compared.pace.value < 0.7) == ("better", True)


def test_a_graph_does_not_beat_the_largest_gain(workloads):
    step = workloads.small_kernels(300)
    plain, graphed = (launchbench.measure(each) for each in (step, workloads.as_graph(step)))
    assert (plain.launches, graphed.launches, graphed.as_graph) == (300, 1, None)
    assert plain.pace.value / graphed.pace.value < plain.speedup_at_most


@pytest.mark.parametrize("layers", [1, 2])
def test_nor_does_that_of_an_lstm_which_uses_several_streams(torch, workloads, layers):
    model = torch.nn.LSTM(256, 256, layers, device="cuda").requires_grad_(False)
    sequence = torch.rand(20, 8, 256, device="cuda")
    steps = (lambda: model(sequence), workloads.as_graph(lambda: model(sequence)))
    plain, graphed = (launchbench.measure(each) for each in steps)
    assert plain.pace.value / graphed.pace.value < plain.speedup_at_most


def test_another_threads_capture_survives(workloads):
    step = workloads.small_kernels(10)
    step()
    with workloads.capture_in_another_thread():
        assert launchbench.measure(step).launches == 10
        assert launchbench.find_waits(step) == []


def test_a_saved_file_is_an_ordinary_one(spin, tmp_path, folders):
    sweep = launchbench.sweep(lambda us: spin(us, 30), {"us": [0.5, 100]}, "spin", budget=0.05)
    compared = launchbench.compare(spin(50), {"short": spin(25), "long": spin(60)}, budget=0.1)
    assert [each.limit for each in sweep] == ["host", "device"]
    assert [each.device.verdict for each in compared.values()] == ["better", "worse"]
    assert "shorter" in str(compared["short"])
    path = tmp_path / "step.json"
    launchbench.save([sweep, compared], path)
    rows = json.loads(path.read_text())["measurements"]
    assert [row["axes"] for row in rows[:2]] == [{"us": 0.5}, {"us": 100}]
    launchplot = folders[1] / "launchplot"
    for arguments in (["report", path, "-o", tmp_path], ["compare", path, path], ["export", path]):
        subprocess.run([launchplot, *arguments], check=True, capture_output=True)
