"""Traces in the layout that JAX's profiler writes. All are synthetic."""

import gzip
import json

import pytest

HOST, THREAD = 701, 1507995387


class Xla:
    """Times are in µs."""

    def __init__(self, gpus=1):
        names = {1 + gpu: f"/device:GPU:{gpu}" for gpu in range(gpus)} | {HOST: "/host:CPU"}
        self.events = [
            {"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}}
            for pid, name in names.items()
        ]

    def add(self, name, ts, dur, pid=HOST, tid=THREAD, **args):
        event = {"ph": "X", "pid": pid, "tid": tid, "ts": ts, "dur": dur, "name": name}
        self.events.append(event | ({"args": args} if args else {}))

    def queue(self, name, ts, dur, gpu=0, **details):
        id = str(len(self.events))
        self.add(name, ts - 1, 6)  # XLA's own mark around the call
        self.add(name, ts, 4, correlation_id=id, device_id=str(gpu))
        self.add(name, ts + 6, dur, 1 + gpu, 14, correlation_id=id, **details)

    def save(self, path):
        document = {"displayTimeUnit": "ns", "traceEvents": [*self.events, {}]}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(document).encode()))
        return path


@pytest.fixture
def steps():
    """Five steps of one 1 ms kernel, a wait, and 1 ms of Python."""
    trace = Xla()
    for step in range(5):
        at = 100 + 2000 * step
        trace.add("train", at, 1990, step_num=str(step))
        trace.add("$fit.py:12 step", at + 1, 1980)
        trace.add("PjitFunction(loss)", at + 2, 20)
        trace.add("[0] GpuExecutable::ExecuteThunks", at + 4, 15, _src="gpu_executable.cc")
        trace.queue("gemm_fusion", at + 10, 1000, kernel_details="regs:16")
        trace.add("jit_loss", at + 16, 1000, 1, 3735928560, run_id="1")  # The line "XLA Modules"
        trace.add("$api.py:2479 block_until_ready", at + 30, 990)
    return trace


def test_steps_waits_and_places(steps, analyse, tmp_path):
    result = analyse(steps.save(tmp_path / "perfetto_trace.json.gz"))
    assert (result["format"], result["limit"]) == ("JAX profiler", "waits")
    assert (result["kernels"], result["device_busy_ns"]) == (5, 5_000_000)
    assert (result["steps"]["count"], any(result["left_out"].values())) == (5, False)
    (site,) = result["wait_sites"]
    assert (site["call"], site["frame"]) == ("jax.block_until_ready", "fit.py(12): step")
    assert {row["name"] for row in result["by_range"]} == {"train", "ProfilerStep"}
    assert {row["name"] for row in result["places"]["operators"]} == {"PjitFunction(loss)", None}
    assert "torch" not in " ".join(result["advice"] + result["notes"]).lower()


def test_a_wait_that_jax_does_not_record(steps, analyse, tmp_path):
    steps.events = [event for event in steps.events if "block_until" not in event["name"]]
    result = analyse(steps.save(tmp_path / "a.json.gz"))
    assert "waits that this tracer does not record" in result["headline"]
    assert "jax.block_until_ready(x)" in " ".join(result["notes"])


def test_a_while_loop_reads_its_condition_back(analyse, tmp_path):
    trace = Xla()
    trace.add("PjitFunction(solve)", 1, 2000)
    for turn in range(50):
        trace.queue("compare", 10 + 30 * turn, 1, kernel_details="regs:16")
        trace.queue(
            "MemcpyD2H", 17 + 30 * turn, 2, memcpy_details="kind_src:device kind_dst:pinned"
        )
    result = analyse(trace.save(tmp_path / "a.json.gz"))
    assert (result["kernels"], result["copies"], result["sync_calls"]) == (50, 50, 49)
    advice = " ".join(result["advice"])
    assert ("lax.scan" in advice, "jax.jit" in advice, "torch" in advice) == (True, False, False)


def test_graphs_memsets_and_two_gpus(analyse, tmp_path):
    trace = Xla(gpus=2)
    trace.add("cuGraphLaunch (CudaGraph:2)", 10, 5, correlation_id="900", cuda_graph_id="2")
    for node in range(3):
        trace.add("fusion", 20 + 10 * node, 9, 1, 13, correlation_id="900", kernel_details="")
    trace.queue("Memset", 30, 5, gpu=1, memset_details="kind:device")
    result = analyse(trace.save(tmp_path / "a.json.gz"))
    assert (result["graph_launches"], result["kernels"], result["memsets"]) == (1, 3, 1)
    assert [(row["device"], row["busy_ns"]) for row in result["devices"]] == [
        (0, 27_000),
        (1, 5000),
    ]


def test_the_folder_that_jax_was_given(steps, analyse, tmp_path):
    Xla().save(tmp_path / "plugins/profile/2026_01_01_09_00_00/host.trace.json.gz")
    latest = tmp_path / "plugins/profile/2026_01_01_10_00_00"
    for name in ("host.trace.json.gz", "perfetto_trace.json.gz", "host.xplane.pb"):
        steps.save(latest / name)
    assert [row["operations"] for row in analyse(tmp_path)["ranks"]] == [5]


def test_a_trace_of_the_cpu_alone(refusal, tmp_path):
    trace = Xla(gpus=0)
    trace.add("PjitFunction(loss)", 2, 20)
    message = refusal(trace.save(tmp_path / "a.json.gz"))
    assert ("JAX's CUDA plugin" in message, "ProfilerActivity" in message) == (True, False)
