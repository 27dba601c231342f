"""Under NVIDIA's tools."""

import json
import os
import subprocess

import pytest


@pytest.fixture
def profile(folders, tool, launchbench):
    """Runs scripts/profile, and gives the run's results and the analysis of its trace."""
    root, build = folders
    tool(os.environ.get("NSYS", "nsys"))

    def run(*arguments):
        subprocess.run([root / "scripts/profile", *arguments], check=True, timeout=300)
        analyse = [build / "launchplot", "timeline", build / "profile/trace.sqlite", "--json"]
        trace = json.loads(subprocess.check_output(analyse))
        return launchbench.read(build / "profile/run.json"), trace

    return run


def test_the_trace_agrees_with_the_results(profile, depth):
    results, trace = profile("--benchmark_filter=^depth/kernel$|^latency/spin/kernel_ns:100000$")
    assert results.own["profiler"] == "Nsight Systems"
    ranges = {each["name"]: each for each in trace["by_range"]}
    assert results.value("depth/kernel", "depth") == depth
    assert ranges["depth/kernel"]["peak_outstanding"] == depth + 1
    assert {"warm-up", "gate shut", "drain"} <= ranges.keys()
    (spin,) = (each for each in trace["by_kernel"] if "spin_kernel" in each["name"])
    run = results.value("latency/spin/kernel_ns:100000", "run")
    assert spin["run"]["median_ns"] == pytest.approx(run, rel=0.02)


@pytest.mark.untimed
@pytest.mark.xdist_group("scripts")
def test_capturing_one_measurement(profile):
    name = "latency/spin/kernel_ns:1000"
    results, trace = profile(f"--nvtx-capture={name}", f"--benchmark_filter=^{name}$|^gap/stream$")
    assert results.with_status("ok").keys() == {name, "gap/stream"}
    ranges = {each["name"] for each in trace["by_range"]}
    assert "gated events" in ranges
    assert not ranges & {"gap/stream", "calibration"}


def test_nsight_compute_gets_reasoned_skips(launchbench, tool):
    prefix = [tool("ncu"), "--clock-control", "none", "--metrics", "gpu__time_duration.sum"]
    results = launchbench.measure(".", prefix=prefix).results
    assert results.own["profiled"] is True
    assert results.with_status("skipped").keys() == results.by_name.keys()
    assert "Nsight Compute" in results["latency/kernel"]["reason"]


@pytest.mark.untimed
@pytest.mark.xdist_group("sanitizer")
def test_compute_sanitizer_finds_no_bad_access(launchbench, tool):
    # One launch is invalid on purpose, so API errors are not what is looked for.
    prefix = [tool("compute-sanitizer"), "--target-processes=all", "--report-api-errors=no"]
    repeats = "-^cold|launches:(2048|8192)|sync:no|queue_scale|max_conn|^depth/.*:|^blocks/memcpy"
    repeats += "|law|full_gpu|other_launches|streams_used|after:|wide|fork_join|graph/if|wait:no"
    done = launchbench.measure(repeats, "--brief", prefix=prefix)
    assert "ERROR SUMMARY: 0 errors" in done.stdout
    assert done.results.with_status("failed") == {}
    assert done.results["depth/kernel"]["status"] == "ok"
