"""Users' own operations."""

import signal
import time

import pytest

BRIEF = "--benchmark_repetitions=2"


@pytest.fixture(scope="module")
def awkward(program):
    return program("awkward_operations").measure(
        "-paused|launches:(256|2048)|^(depth|burst)/(waits_after|launches_|sleeps|downloads_and)",
        BRIEF,
    )


@pytest.fixture(scope="module")
def results(awkward):
    return awkward.results


def said(row, words):
    return any(words in note for note in row.get("notes", []))


@pytest.mark.parametrize(
    ("example", "name"), [("own_kernel", "scale"), ("cublas_call", "cublas_saxpy")]
)
def test_a_registered_operation_gets_latency_depth_and_bursts(program, example, name):
    built = program(example)
    if not built.path.exists() and example == "cublas_call":
        pytest.skip("needs cuBLAS")
    results = built.measure(".", BRIEF).results
    assert len(results.with_status("ok")) == len(results.by_name) == 6
    assert results.value(f"latency/{name}", "events_gated") > 0
    assert results.value(f"depth/{name}", "depth") > 0
    assert {"device", "call_ratio", "complete_ratio"} <= results[f"latency/{name}"][
        "metrics"
    ].keys()


def test_plain_functions_give_the_same_depth(program, depth):
    done = program("own_main").run()
    assert done.status == 0, done.stderr
    assert f"depth: {depth} calls" in done.stdout


def test_the_example_of_a_borrowed_stream(program):
    done = program("own_stream").run()
    assert done.status == 0, done.stderr
    assert float(done.stdout.split()[-1]) > 2


def test_only_the_operations_that_fail_lose_rows(awkward, results):
    failed = results.with_status("failed")
    assert failed["depth/throws"] == "no such luck"
    assert "cudaErrorInvalid" in failed["latency/bad_launch"]
    assert "first repetition" in failed["own/fails_once"]
    assert "gate timed out" in failed["own/outstays_gate"]
    culprits = {name.split("/")[1] for name in failed}
    assert culprits == {"throws", "bad_launch", "fails_once", "outstays_gate"}
    assert (awkward.status, results.own["complete"]) == (1, True)
    timed = [name for name in results.with_status("ok") if name.startswith("latency/")]
    assert [name for name in timed if "device" not in results[name]["metrics"]] == []
    assert "empty kernel" not in awkward.stdout


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("synchronises", "waits for the device once in each call"),
        ("every_37th", "waits for the device once in every 37 calls"),
        ("polls", "waits for the device once in each call"),
        ("downloads", "waits for the device once in each call"),
        ("downloads_and_goes_on", "waits for the device once in each call"),
        ("frees", "waits for the device"),
        ("waits_after_1021", "waits for the device once in each call"),
        ("waits_after_1025", "waits for the device once in each call"),
        ("waits_after_long_kernels", "waits for the device once in each call"),
        ("long_kernels", "more than the queue holds"),
        ("launches_2500", "more than the queue holds"),
        ("sleeps", "The host is slow"),
        ("nothing", "queued no work"),
    ],
)
def test_what_holds_up_the_host_is_named(results, name, words):
    row = results[f"latency/{name}"]
    assert said(row, words), row["notes"]
    assert said(row, "The operation waits for the device") == ("waits" in words)
    assert (row["metrics"]["waits"]["value"] > 0) == ("waits" in words)
    assert said(row, "stream other than") == (name == "frees")  # A new array is zeroed there.


@pytest.mark.parametrize(
    "name", ["sleeps", "polls", "downloads", "frees", "mostly_default_stream", "only_joins"]
)
def test_a_kernel_of_100_us_is_in_the_devices_time(results, name):
    device = results[f"latency/{name}"]["metrics"]["device"]
    doubt = device.get("uncertainty", 0)
    assert 100_000 - doubt < device["value"] < 120_000 + doubt
    assert results.value(f"latency/{name}", "complete") > 100_000


def test_depths(results, depth):
    assert results.value("depth/plain", "depth") == depth
    assert results.value("depth/synchronises", "depth") == 0
    assert "events_gated" not in results["latency/synchronises"]["metrics"]


@pytest.mark.parametrize(
    "name",
    [
        "ignores_stream",
        "mostly_default_stream",
        "partly_default_stream",
        "only_joins",
        "forks_and_joins",
    ],
)
def test_work_that_leaves_the_stream_is_noted_in_every_row(results, name):
    for row in (f"latency/{name}", f"depth/{name}", f"burst/{name}/launches:16"):
        assert "stream other than" in results[row]["notes"][0]


@pytest.mark.parametrize("name", ["plain", "tunes_first"])
def test_work_that_stays_in_the_stream_has_no_note(results, name):
    assert "notes" not in results[f"latency/{name}"]


def test_a_shared_gpu_is_not_taken_for_another_stream(program):
    flags = ["--benchmark_filter=launches:8192/kernel_ns:50000", "--benchmark_repetitions=100"]
    neighbour = program("launchbench").start(*flags)
    try:
        time.sleep(1)
        selection = "^latency/(plain|reads|mostly_default_stream)$"
        shared = program("awkward_operations").measure(selection, BRIEF).results
    finally:
        neighbour.terminate()
        neighbour.communicate()
    noted = [name for name, row in shared.by_name.items() if said(row, "stream")]
    notes = {name: row.get("notes") for name, row in shared.by_name.items()}
    assert noted == ["latency/mostly_default_stream"], notes
    assert not any(said(row, "queued no work") for row in shared.by_name.values()), notes
    assert shared.own["contention"]["gpu_time_sliced"] is True


def test_a_pause_loses_no_row(program, results, depth):
    paused = program("awkward_operations")
    process = paused.start(*paused.flags("^(latency|depth)/paused"), BRIEF)
    pauses = 0
    while process.poll() is None:
        time.sleep(0.05)
        with open(f"/proc/{process.pid}/stat") as stat:  # noqa: PTH123
            if stat.read().rpartition(") ")[2].startswith("T"):
                pauses += 1
                time.sleep(1.1)  # Longer than a gate lasts.
                process.send_signal(signal.SIGCONT)
    done = paused.finish(process)
    assert (done.status, pauses) == (0, 3)
    plain = results["latency/plain"]["metrics"]
    for name, row in done.results.by_name.items():
        if name.startswith("depth/"):
            assert row["metrics"]["depth"]["medians"] == [depth] * 3
        else:
            # That one is given only past a threshold, which an empty kernel lies close to.
            assert row["metrics"].keys() ^ plain.keys() <= {"device_cold"}, name
            assert row["metrics"]["device"]["max"] < 10 * plain["device"]["value"]


def test_a_borrowed_stream_is_waited_for_alone(results):
    assert results.value("own/borrowed_stream", "still_busy") == 1


def test_a_cold_cache_slows_reads(program, results):
    cold = program("awkward_operations").measure("^latency/reads$", BRIEF, "--cold-l2").results
    assert cold.value("latency/reads", "device") > 1.3 * results.value("latency/reads", "device")
    assert cold.own["cold_l2"] is True


def test_a_comparison_says_which_is_faster(program):
    done = program("awkward_operations").measure("^compare/")
    shorter, longer = (row["metrics"]["device_ratio"] for row in done.results.by_name.values())
    assert (shorter["verdict"], longer["verdict"], longer["candidates"]) == ("better", "worse", 2)
    assert "B's time on the device is" in done.stdout


def test_misuse_is_caught(results):
    assert "did not write" in results["misuse/stale_stamp"]["verdict"]["evidence"]
    assert "at least one launch" in results["misuse/empty_burst"]["verdict"]["evidence"]
    assert "did not stay full" in results.with_status("skipped")["misuse/queue_that_drains"]


def test_a_dead_context_saves_what_was_measured(program, may_fault):
    selection = "latency/plain|kills_context|own/last"
    done = program("awkward_operations").measure(selection, BRIEF, "--allow-device-fault")
    assert (done.status, done.results.own["complete"]) == (1, False)
    assert [each["status"] for each in done.results.by_name.values()] == ["ok", "failed", "skipped"]
