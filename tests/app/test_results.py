"""From synthetic samples to the file and the console."""

import json
import socket
from pathlib import Path

import pytest

REAL_FILES = sorted((Path(__file__).parents[2] / "results").glob("*.json"))


def test_figures_of_known_samples(synthetic):
    done = synthetic.measure(".")
    assert done.status == 0
    call = done.results["latency/kernel"]["metrics"]["call"]
    assert (call["value"], call["low"], call["high"]) == (2004.5, 2001, 2008)
    assert (call["interval"], call["samples"], call["max"]) == ("95%", 30, 3009)
    assert call["p90"] == pytest.approx(3006.1)
    assert done.results.value("depth/kernel", "depth") == 37
    assert done.results.own["complete"] is True
    assert "A launch costs the host 2.00 µs." in done.stdout
    assert "37 launches fit in the queue" in done.stdout
    assert "Is it kept?" in done.stdout


def test_a_p99_needs_a_hundred_samples(synthetic):
    def call(repetitions):
        done = synthetic.measure("^latency/kernel$", f"--benchmark_repetitions={repetitions}")
        return done.results["latency/kernel"]["metrics"]["call"]

    assert (call(33)["p99"], call(33).get("quantiles")) == (None, None)
    assert call(34)["p99"] == pytest.approx(3031.99)
    assert call(34)["quantiles"][::50] == [1000, 2016.5, 3033]


def test_conclusions_families_and_axes_are_in_the_file(synthetic):
    results = synthetic.measure(".", "--seed=7", env={"SYNTHETIC_CPU_PERCENT": "45"}).results
    texts = [each.pop("text") for each in results.document["findings"]]
    assert results.document["findings"] == [
        {"code": "launch_cost", "figures": {"call_ns": 2004.5}},
        {"code": "queue_size", "figures": {"depth": 37, "at_least": False}},
    ]
    assert texts[0] == "A launch costs the host 2.00 µs."
    assert {"code": "busy_host", "figures": {"cpu_share": 0.45}} in results.own["warning_codes"]
    assert len(results.own["warning_codes"]) == len(results.own["warnings"])
    titles = [family["title"] for family in results.document["families"]]
    assert titles == ["One call", "In a child", "Queue depth", "gap", "semantics"]
    assert results["latency/spin/kernel_ns:1000"]["axes"] == {"kernel_ns": 1000}
    assert results["depth/kernel"]["metrics"]["depth"]["headline"] is True
    assert results.own["seed"] == 7


def test_a_users_rows_get_no_sentence_about_the_empty_kernel(synthetic):
    done = synthetic.measure("kernel$", env={"SYNTHETIC_USERS_PROGRAM": "1"})
    assert done.results["latency/kernel"]["own"] is True
    assert done.results.document["findings"] == []
    assert "launch" not in done.stdout


def test_few_repetitions_give_a_range_and_say_so(synthetic):
    results = synthetic.measure("^latency/kernel$", "--benchmark_repetitions=3").results
    call = results["latency/kernel"]["metrics"]["call"]
    assert (call["low"], call["high"], call["interval"]) == (2000, 2002, "range")


def test_google_benchmarks_rows(synthetic):
    rows = synthetic.measure("^latency/kernel$", "--benchmark_time_unit=us").results.rows
    single = [row for row in rows if row["run_type"] == "iteration"]
    assert [row["name"] for row in single] == ["latency/kernel"] * 10
    assert [row["real_time"] for row in single] == pytest.approx([2 + i / 1000 for i in range(10)])
    assert "latency/kernel_median" in [row["name"] for row in rows]
    rows = synthetic.measure("^latency/kernel$", "--benchmark_report_aggregates_only").results.rows
    assert {row["run_type"] for row in rows} == {"aggregate"}


def test_json_on_standard_output_keeps_the_users_text(synthetic):
    label = 'a "b" \\ \x01 é=1'
    done = synthetic.run("--benchmark_format=json", f"--benchmark_context=rack=7,label={label}")
    context = synthetic.parse(done.stdout).context
    assert (context["rack"], context["label"]) == ("7", label)


def test_bytes_that_are_not_utf8_do_not_lose_the_run(synthetic):
    done = synthetic.measure("^latency/kernel$", b"--benchmark_context=label=\xff")
    assert done.results.context["label"] == "\ufffd"


def test_only_variables_that_affect_launches_are_recorded(synthetic):
    env = {"CUDA_SCALE_LAUNCH_QUEUES": "3x", "CUDA_TOKEN": "private"}
    done = synthetic.measure("^latency/kernel$", env=env)
    assert done.results.own["cuda"]["environment"]["CUDA_SCALE_LAUNCH_QUEUES"] == "3x"
    assert "private" not in synthetic.out.read_text()
    assert "CUDA_SCALE_LAUNCH_QUEUES=3x is invalid" in done.stderr


def test_anonymize(synthetic):
    private = [f'"{socket.gethostname()}"', "GPU-synthetic", "/synthetic/secret"]
    private += [str(synthetic.folder), str(synthetic.path.parent)]
    synthetic.measure(".")
    assert all(text in synthetic.out.read_text() for text in private)
    results = synthetic.measure(".", "--anonymize", f"--benchmark_context=d={private[-1]}").results
    assert [text for text in private if text in synthetic.out.read_text()] == []
    assert results.own["command"][:2] == ["synthetic_bench", "--benchmark_filter=."]


@pytest.mark.parametrize(
    "label", ["/home/secret/filter", "ckpt:/secret", "secret/z", "/a b/secret"]
)
def test_anonymize_takes_paths_out_of_labels(synthetic, label):
    flags = [
        "--anonymize",
        "--benchmark_context",
        f"a={label}",
        f"--benchmark_context=b={label},c=1",
    ]
    results = synthetic.measure("^depth/kernel$", *flags).results
    assert "secret" not in synthetic.out.read_text()
    assert results.context["c"] == "1"
    assert "--benchmark_filter=^depth/kernel$" in results.own["command"]


def test_contention_is_recorded_with_advice(synthetic):
    env = {"SYNTHETIC_CPU_PERCENT": "45", "SYNTHETIC_NEIGHBOURS": "2"}
    done = synthetic.measure("^latency", env=env)
    assert done.results["latency/kernel"]["metrics"]["call"]["unstable"] is True
    assert "unstable" not in done.results["latency/spin/kernel_ns:1000"]["metrics"]["run"]
    assert done.results.own["contention"]["other_gpu_processes"] == 2
    assert "Stop the other work" in done.stderr
    assert "Another process is using the GPU" in done.stderr


@pytest.mark.parametrize("arguments", [[], ["--anonymize", "--brief"]])
def test_every_kind_of_row_fits_the_schema(synthetic, validate, arguments):
    results = synthetic.measure("-waits", *arguments, env={"SYNTHETIC_MISBEHAVE": "1"}).results
    assert {each["status"] for each in results.by_name.values()} == {"ok", "skipped", "failed"}
    validate(results.document)


@pytest.mark.parametrize("path", REAL_FILES, ids=lambda path: path.name)
def test_real_files_fit_the_schema(validate, path):
    document = json.loads(path.read_text())
    validate(document)
    own = document["context"]["launchbench"]
    assert (own["anonymized"], own["complete"], own["profiled"]) == (True, True, False)
