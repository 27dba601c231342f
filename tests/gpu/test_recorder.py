"""The recorder on the real driver, under real frameworks."""

import json
import os
import subprocess
import sys
import time

import pytest

import launchbench

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
pytestmark = [pytest.mark.untimed, pytest.mark.xdist_group("recorder")]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def x(torch):
    values = torch.rand(1024, device="cuda")
    (values + values).sum().item()
    return values


def test_waits_have_their_line_count_and_stack(x):
    def inner():
        return x.sum().item()

    def outer():
        time.sleep(0.02)
        return [inner() for _ in range(3)]

    (wait,) = launchbench.find_waits(outer, calls=3)
    assert (wait.file, wait.line, wait.count) == (__file__, inner.__code__.co_firstlineno + 1, 3)
    assert wait.stack[-1].name == "inner"
    assert "outer" in [frame.name for frame in wait.stack]


def test_no_waits_names_the_line(x):
    complaint = pytest.raises(AssertionError, match=r"test_recorder.py:\d+ waits once: x.cpu\(\)")
    with complaint, launchbench.no_waits():
        x.cpu()
    with launchbench.no_waits():
        x + x
        time.sleep(0.05)


def test_a_wait_in_a_backward_pass_is_at_the_line_that_began_it(torch, x):
    weights = x.clone().requires_grad_()

    def step():
        loss = weights.prod()  # Its gradient asks whether any factor is zero.
        loss.backward()

    (wait,) = launchbench.find_waits(step, calls=2)
    assert (wait.file, wait.line) == (__file__, step.__code__.co_firstlineno + 2)


def test_allow_lets_a_scalers_wait_through(torch, x):
    weights = x.clone().requires_grad_()
    scaler, optimiser = torch.amp.GradScaler(), torch.optim.SGD([weights], lr=0.1)

    def step():
        scaler.scale(weights.sum()).backward()
        scaler.step(optimiser)
        scaler.update()

    (wait,) = launchbench.find_waits(step, calls=2)
    assert [each.file.endswith("grad_scaler.py") for each in wait.origins] == [True]
    with launchbench.no_waits(allow=["grad_scaler.py"]):
        step()


def test_counts_equal_the_profilers(torch, x, tmp_path):
    layer = torch.nn.TransformerEncoderLayer(64, 4, 128).cuda()
    batch = torch.rand(8, 2, 64, device="cuda")
    layer(batch).sum().backward()
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        with launchbench.expect(waits=0) as counted:
            layer(batch).sum().backward()
        torch.cuda.synchronize()
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert counted.launches == sum(each.get("cat") == "kernel" for each in events) > 20


def test_a_block_may_capture_a_graph(torch, x):
    graph = torch.cuda.CUDAGraph()
    with launchbench.expect(), torch.cuda.graph(graph):
        doubled = x + x
    with launchbench.expect(waits=0) as counted:
        graph.replay()
    assert (counted.launches, torch.equal(doubled, x + x)) == (1, True)


def test_an_import_after_cuda_and_the_profiler_have_run(torch):
    source = """
import torch
x = torch.rand(64, 64, device="cuda")
with torch.profiler.profile():
    (x @ x).sum().item()
import launchbench
with launchbench.expect() as counted:
    (x @ x).sum().item()
print(counted.launches >= 2, counted.waits)
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "True 1\n"


def test_the_import_does_not_start_cuda():
    source = """
import ctypes, os, launchbench
start = ctypes.CDLL("libcuda.so.1").cuInit
if os.fork() == 0:
    os._exit(start(0))
os.environ["CUDA_VISIBLE_DEVICES"] = ""
print(os.wait()[1], start(0))
"""
    no_device = 100
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == f"0 {no_device}\n"


def test_jaxs_waits_are_found():
    jax = pytest.importorskip("jax")
    values = jax.numpy.ones(8)
    assert launchbench.find_waits(lambda: values + 1, calls=3) == []
    for wait in (lambda: (values + 1).block_until_ready(), lambda: float((values + 1).sum())):
        assert [each.count for each in launchbench.find_waits(wait, calls=3)] == [1]
