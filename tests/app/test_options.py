"""The command line, with no GPU."""

import os
import pty
import re

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def listed(program, *arguments, **options):
    done = program.run("--benchmark_list_tests", *arguments, **options)
    assert done.status == 0, done.stderr
    return done.stdout.splitlines()


def test_help_and_version_need_no_gpu(launchbench):
    assert "--benchmark_filter" in launchbench.run("--help", env=NO_GPU).stdout
    version = launchbench.run("--version", env=NO_GPU)
    assert version.status == 0
    assert re.fullmatch(r"launchbench \d+\.\d+\.\d+\n", version.stdout)


def test_released_names_stay(launchbench, folders):
    names = listed(launchbench, env=NO_GPU)
    for path in (folders[0] / "results").glob("*.json"):
        rows = launchbench.read(path).by_name
        assert {name for name, row in rows.items() if not row.get("own")} <= set(names)
    assert all(re.fullmatch(r"[a-z]+(/[a-z_]+){0,2}(/[a-z_]+:[\w.]+)*", name) for name in names)


def test_quick_is_the_headlines(launchbench):
    headlines = ["latency/kernel", "depth/kernel", "gap/stream", "gap/graph", "gap/dependent"]
    assert listed(launchbench, "--quick") == headlines


def test_quick_leaves_out_only_the_bursts_of_a_users_program(synthetic):
    env = {"SYNTHETIC_USERS_PROGRAM": "1"}
    everything, quick = listed(synthetic, env=env), listed(synthetic, "--quick", env=env)
    assert quick == [name for name in everything if not name.startswith("burst/")]
    assert "burst/scale/factor:0.5/launches:16" in everything
    assert {"latency/scale/factor:1e-07", "compare/fused/candidate:y"} <= set(quick)


def test_filters(launchbench):
    everything = listed(launchbench)
    assert listed(launchbench, "--benchmark_filter=^depth/kernel$") == ["depth/kernel"]
    assert listed(launchbench, env={"BENCHMARK_FILTER": "^depth/kernel$"}) == ["depth/kernel"]
    assert listed(launchbench, "--benchmark_filter=all") == everything
    assert listed(launchbench, "--benchmark_filter=", "--anonymize") == everything
    others = [name for name in everything if not name.startswith("latency")]
    assert listed(launchbench, "--benchmark_filter=-^latency") == others


def test_the_dry_run_variable_is_the_flag(synthetic):
    for value, repetitions in (("true", 1), ("false", 10)):
        done = synthetic.measure("^latency/kernel$", env={"BENCHMARK_DRY_RUN": value})
        assert done.results["latency/kernel"]["metrics"]["call"]["repetitions"] == repetitions


def test_without_a_gpu_nothing_is_written(launchbench):
    done = launchbench.measure(".", env=NO_GPU)
    assert done.status == 3
    assert re.search("no usable GPU: no (driver|device)", done.stderr)
    assert done.stdout == ""
    assert list(launchbench.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--benchmark_filter=nothing_at_all", "no measurement matches"),
        ("--benchmark_filter=(", "not a regular expression"),
        pytest.param("--benchmark_filter=" + "(" * 50_000, "longer than", id="long filter"),
        ("--benchmark_repetitions=0", "benchmark_repetitions"),
        ("--benchmark_repetitions=many", "benchmark_repetitions"),
        ("--benchmark_format=csv", "launchplot export"),
        ("--benchmark_out_format=console", "does not apply"),
        ("--benchmark_time_unit=days", "benchmark_time_unit"),
        ("--benchmark_context=novalue", "key=value"),
        ("--benchmark_context=launchbench=1", "can't replace"),
        ("--benchmark_out=/dev/null/out.json", "Not a directory"),
        ("--benchmark_out=.", "Is a directory"),
        ("--benchmark_out={node}.json", "unknown placeholder"),
        ("--device=-1", "index or 'all'"),
        ("--device=1", "no GPU 1"),
        ("--frobnicate", "frobnicate"),
    ],
)
def test_wrong_usage_names_its_cause(synthetic, argument, cause):
    done = synthetic.run(argument)
    assert done.status == 2
    assert cause in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("name", ["latency/kernel", "no_family", "a/b\nc"])
def test_a_bad_or_repeated_name_is_refused(synthetic, name):
    done = synthetic.run(env={"SYNTHETIC_NAME": name})
    assert done.status == 2
    assert name in done.stderr


@pytest.mark.parametrize(
    "flag", ["--benchmark_min_time=2s", "--benchmark_perf_counters=CYCLES", "--v=2"]
)
def test_a_flag_that_cannot_apply_says_so(synthetic, flag):
    done = synthetic.measure("^latency/kernel$", flag)
    assert done.status == 0
    assert f"{flag.partition('=')[0]} does not apply" in done.stderr


def test_progress_shows_on_a_terminal_only(synthetic):
    assert "[1/10]" not in synthetic.measure("^latency/kernel$").stderr
    ours, theirs = pty.openpty()
    synthetic.measure("^latency/kernel$", stderr=theirs)
    assert b"[1/10] latency/kernel" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_each_part_of_the_manuals_filters_selects_something(launchbench, folders):
    names = listed(launchbench)
    filters = re.findall(r"^`(.+)`$", (folders[0] / "docs/gpus.md").read_text(), re.MULTILINE)
    assert len(filters) > 15
    for part in (part for each in filters for part in re.split(r"\|(?![^(]*\))", each)):
        assert any(re.search(part, name) for name in names), part
